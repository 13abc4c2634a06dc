"""The working frame: all that fitting code ever sees of a scan.

Pixel size, axis order and intensity range end here. A frame is a crop of the scan, resampled along the
scan's own axes to one step in mm, and sampled by position in the patient's axes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from .arrays import Array, homogeneous, transform

_CHUNK_VOXELS = 1 << 19  # converted to float at a time: fits the cache, and bounds the memory
_BLIND_MM = 1.6  # a patch of surround is at least this wide; narrower ones are dark speckle


@dataclass(frozen=True, eq=False)
class Frame:
    """A 2D or 3D working image.

    levels: uint8, indexed (..., j, i). 0 is outside the field of view; 1 to 255 span the echoes in it.
    mm_to_index: homogeneous, from a position in mm to (i, j) or (i, j, k).
    """

    levels: Array
    mm_to_index: Array

    def moved(self, new_to_old: Array) -> "Frame":
        """The same image, addressed by positions that the homogeneous ``new_to_old`` takes to today's."""
        frame = replace(self, mm_to_index=self.mm_to_index @ new_to_old)
        frame.__dict__["_padded"] = self._padded
        return frame

    @cached_property
    def _padded(self) -> Array:
        """With an unseen border, so that sampling needs no test for the edge."""
        return np.pad(self.levels, [(1, 2)] * self.levels.ndim)

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        """Echo from 0 to 1, and how much of it is in the field of view, at (..., dimensions) positions.

        Interpolation is linear among the seen neighbours only, so the fan's rim is not a dark edge.
        """
        padded = self._padded
        affine = self.mm_to_index.astype(np.float32)
        points = points_mm.reshape(-1, padded.ndim).astype(np.float32, copy=False)
        index = affine[:-1, :-1] @ points.T + (affine[:-1, -1:] + 1)
        np.clip(index, 0, np.array(padded.shape[::-1], np.float32)[:, None] - 2, out=index)
        corner = np.floor(index)
        index -= corner
        strides = np.cumprod([1, *padded.shape[:0:-1]])
        flat = (strides @ corner).astype(np.intp)
        offsets = np.indices((2,) * padded.ndim).reshape(padded.ndim, -1).T @ strides
        corners = padded.ravel().take(offsets[:, None] + flat)
        both = np.empty((len(corners), 2, len(flat)), np.float32)
        both[:, 0] = corners
        both[:, 1] = corners > 0
        for fraction in index:
            low, high = both[: len(both) // 2], both[len(both) // 2 :]
            high -= low
            high *= fraction
            low += high
            both = low
        echo, seen = both[0].reshape(2, *points_mm.shape[:-1])
        return echo / (255 * np.maximum(seen, 1e-3)), seen

    def seen_points_mm(self, every: int = 1) -> Array:
        """Positions of every so many voxels, along each axis, of those in the field of view."""
        index = np.argwhere(self.levels[(slice(None, None, every),) * self.levels.ndim])[:, ::-1] * every
        return transform(np.linalg.inv(self.mm_to_index), index)


def working_frame(
    pixels: Array, index_to_mm: Array, step_mm: float, center_mm: Array | None = None, reach_mm: float = 0.0
) -> Frame:
    """Resample 2D or 3D pixels to ``step_mm``: all of them, or those within ``reach_mm`` of a centre.

    ``index_to_mm`` is homogeneous and takes (i, j) or (i, j, k). The new grid is centred on the old one,
    so a flipped or transposed copy of a scan gives the same samples.
    """
    spacing = np.linalg.norm(index_to_mm[:-1, :-1], axis=0)
    size = np.array(pixels.shape[::-1])
    stride = step_mm / spacing
    count = np.floor((size - 1) / stride + 1e-3).astype(int) + 1
    positions = [
        (n - 1) / 2 + (np.arange(c) - (c - 1) / 2) * s for n, c, s in zip(size, count, stride, strict=True)
    ]
    if center_mm is not None:
        center = np.clip(transform(np.linalg.inv(index_to_mm), center_mm), 0, size - 1)
        positions = [
            p[abs(p - c) <= reach_mm / s] for p, c, s in zip(positions, center, spacing, strict=True)
        ]
    filters = [_tent_filter(p, s, n) for p, s, n in zip(positions, stride, size, strict=True)][::-1]
    crop = pixels[tuple(window for window, _ in filters)]
    image = _filtered(crop, [weights for _, weights in filters])
    new_to_old = homogeneous(np.diag(stride), [p[0] for p in positions])
    return Frame(_levels(image, step_mm), np.linalg.inv(index_to_mm @ new_to_old))


def _tent_filter(positions: Array, stride: float, size: int) -> tuple[slice, Array]:
    """The pixels that one axis needs, and weights that average finer ones and interpolate coarser ones."""
    radius = max(stride, 1.0)
    first, last = max(int(positions[0] - radius), 0), min(int(positions[-1] + radius) + 1, size - 1)
    weights = np.maximum(1 - abs(np.arange(first, last + 1) - positions[:, None]) / radius, 0)
    return slice(first, last + 1), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _filtered(pixels: Array, weights: list[Array]) -> Array:
    """Apply one matrix along each axis, a few slices at a time."""
    *deep, rows, columns = weights
    if not deep:
        return rows @ pixels.astype(np.float32) @ columns.T
    chunk = max(_CHUNK_VOXELS // pixels[0].size, 1)
    planes = np.concatenate(
        [rows @ pixels[k : k + chunk].astype(np.float32) @ columns.T for k in range(0, len(pixels), chunk)]
    )
    return np.tensordot(deep[0], planes, axes=1)


def _levels(image: Array, step_mm: float) -> Array:
    """Find the field of view, and stretch the echoes in it over 1 to 255."""
    seen = _field_of_view(image, step_mm)
    echoes = image[seen]
    if not echoes.size:
        return np.zeros(image.shape, np.uint8)
    low, high = np.percentile(echoes[:: 7 if echoes.size > 100_000 else 1], [0.5, 99.5])
    scaled = np.clip((image - np.float32(low)) * np.float32(254 / max(high - low, 1e-30)), 0, 254)
    return (scaled + 1.5).astype(np.uint8) * seen


def _field_of_view(image: Array, step_mm: float) -> Array:
    """Everything but the surround: the wide, perfectly flat patches that a scanner pads its fan with."""
    faces = np.concatenate([image.take([0, -1], axis).ravel() for axis in range(image.ndim)])
    low, high = float(image.min()), float(image.max())
    tolerance = (high - low) / 1000  # a quarter of an 8-bit level, and well above rounding in the filter
    if tolerance <= 1e-8 * max(abs(low), abs(high)):
        return np.zeros(image.shape, bool)
    common = np.bincount(((faces - low) / tolerance).astype(np.intp), minlength=900)[:900].argmax()
    surround = low + (common + 0.5) * tolerance  # not above 90 %: that is saturated tissue
    width = 2 * round(_BLIND_MM / step_mm / 2) + 1
    flat = ndimage.minimum_filter(abs(image - np.float32(surround)) <= tolerance, width)
    # One voxel more, because resampling has mixed the surround into the fan's outermost voxels.
    return ~ndimage.maximum_filter(flat, width + 2)
