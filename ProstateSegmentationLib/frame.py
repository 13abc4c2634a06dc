"""The working frame: all that fitting code ever sees of a scan.

Pixel size, axis order and intensity range end here. A frame is a crop of the scan, resampled along the
scan's own axes to one step in mm, and sampled by position in the patient's axes.
"""

from dataclasses import dataclass, field

import numpy as np

from .arrays import Array, bounding_box, homogeneous, transform

_BAND_ROWS, _BAND_SLICES = 12, 4
_BLIND_MM = 1.6  # a patch of surround is at least this wide; narrower ones are dark speckle
_SECOND_SURROUND = 0.2  # of the rim within the first; no one level of echoes takes up so much


@dataclass(frozen=True, eq=False)
class Frame:
    """A 2D or 3D working image.

    levels: uint8, indexed (..., j, i). 0 is outside the field of view; 1 to 255 span the echoes in it.
    mm_to_index: homogeneous, from a position in mm to (i, j) or (i, j, k).
    """

    levels: Array
    mm_to_index: Array
    _layers: dict[int, Array] = field(default_factory=dict, repr=False)  # padded, by count of halvings

    def __post_init__(self) -> None:
        if not self._layers:
            # An unseen border spares sampling a test for the edge. The levels become a view, not a copy.
            padded = self._layers[0] = np.pad(self.levels, [(1, 2)] * self.levels.ndim)
            object.__setattr__(self, "levels", padded[(slice(1, -2),) * padded.ndim])

    @property
    def step_mm(self) -> float:
        return float(abs(np.linalg.det(self.mm_to_index)) ** (-1 / self.levels.ndim))

    def moved(self, new_to_old: Array) -> "Frame":
        """The same image, addressed by positions that the homogeneous ``new_to_old`` takes to today's."""
        return Frame(self.levels, self.mm_to_index @ new_to_old, self._layers)

    def coarser(self, halvings: int) -> "Frame":
        """The image down-sampled by that power of two, each voxel the mean of the seen ones in it."""
        factor = 2**halvings
        if halvings and halvings not in self._layers:
            whole = np.pad(self.levels, [(0, -side % factor) for side in self.levels.shape])
            sums = np.stack([whole, whole > 0]).astype(np.float32)
            for axis in range(1, sums.ndim):
                sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], factor), axis)
            levels = sums[0] / np.maximum(sums[1], 1) * (sums[1] >= factor**whole.ndim / 2)
            self._layers[halvings] = Frame(levels, self.mm_to_index)._layers[0]
        padded = self._layers[halvings]
        to_coarse = homogeneous(np.eye(padded.ndim) / factor, (1 / factor - 1) / 2)
        return Frame(padded[(slice(1, -2),) * padded.ndim], to_coarse @ self.mm_to_index, {0: padded})

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        """Echo from 0 to 1, and how much of it is in the field of view, at (..., dimensions) positions.

        Interpolation is linear among the seen neighbours only, so the fan's rim is not a dark edge.
        """
        padded = self._layers[0]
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

    def overruns(self, points_mm: Array) -> Array:
        """For i, j and k, whether any of those points lies beyond the box that holds the echoes."""
        box = (bounding_box(self.levels) or (slice(0, 0),) * self.levels.ndim)[::-1]
        index = transform(self.mm_to_index, points_mm) + 0.5
        return (index.min(axis=0) < [s.start for s in box]) | (index.max(axis=0) > [s.stop for s in box])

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
    span = size - np.minimum(stride, 1)  # a thick slice shows the tissue to half a step on either side
    count = np.floor(span / stride + 1e-3).astype(int) + 1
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


def without_padding(pixels: Array) -> tuple[slice, ...]:
    """The window that is left when blank slices are taken off both ends of each axis."""
    box = []
    for axis in range(pixels.ndim):
        slices = np.moveaxis(pixels, axis, 0)[:, ::3, ::3]
        first, last = (
            next((n for n, each in enumerate(order) if (each != each[0, 0]).any()), 0)
            for order in (slices, slices[::-1])
        )
        box.append(slice(first, len(slices) - last))
    return tuple(box)


def _tent_filter(positions: Array, stride: float, size: int) -> tuple[slice, Array]:
    """The pixels that one axis needs, and weights that average finer ones and interpolate coarser ones."""
    radius = max(stride, 1.0)
    first, last = max(int(positions[0] - radius), 0), min(int(positions[-1] + radius) + 1, size - 1)
    weights = np.maximum(1 - abs(np.arange(first, last + 1) - positions[:, None]) / radius, 0)
    return slice(first, last + 1), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _filtered(pixels: Array, weights: list[Array]) -> Array:
    """Apply one matrix along each axis, a few slices at a time, which keeps the work in the cache."""
    if all(len(matrix) == matrix.shape[1] and matrix.diagonal().min() > 0.999 for matrix in weights):
        return pixels.astype(np.float32, order="C")
    *deep, rows, columns = weights
    row_bands, column_bands = _bands(rows, _BAND_ROWS), _bands(columns, 2 * _BAND_ROWS)

    def in_plane(planes: Array) -> Array:
        parts = [band @ planes[..., window, :].astype(np.float32, copy=False) for window, band in row_bands]
        narrowed = np.concatenate(parts, axis=-2)
        lines = narrowed.reshape(-1, narrowed.shape[-1])
        parts = [lines[:, window] @ band.T for window, band in column_bands]
        return np.concatenate(parts, axis=1).reshape(*narrowed.shape[:-1], -1)

    if not deep:
        return in_plane(pixels)
    image = np.empty([len(matrix) for matrix in weights], np.float32)
    for number, (window, band) in enumerate(_bands(deep[0], _BAND_SLICES)):
        slab = np.tensordot(band, pixels[window].astype(np.float32, order="C"), axes=1)
        image[number * _BAND_SLICES :][: len(band)] = in_plane(slab)
    return image


def _bands(weights: Array, count: int) -> list[tuple[slice, Array]]:
    """A filter's matrix a few rows at a time, each without the columns that it does not use."""
    bands = []
    for first in range(0, len(weights), count):
        rows = weights[first : first + count]
        used = np.flatnonzero(rows.any(axis=0))
        window = slice(used[0], used[-1] + 1)
        bands.append((window, rows[:, window]))
    return bands


def _levels(image: Array, step_mm: float) -> Array:
    """Find the field of view, and stretch the echoes in it over 1 to 255. The image is used up."""
    seen = _field_of_view(image, step_mm)
    every = 7 if image.size > 200_000 else 1
    echoes = image.ravel()[::every][seen.ravel()[::every]]
    if not echoes.size:
        return np.zeros(image.shape, np.uint8)
    low, high = np.sort(echoes)[[len(echoes) // 200, -1 - len(echoes) // 200]]
    gain = np.float32(254 / max(high - low, 1e-30))
    image -= low
    image *= gain
    image += 1.5
    levels = np.clip(image, 1, 255, out=image).astype(np.uint8)
    return np.multiply(levels, seen.view(np.uint8), out=levels)


def _field_of_view(image: Array, step_mm: float) -> Array:
    """Everything but the surround: the wide, perfectly flat patches that a scanner pads its fan with."""
    low, high = float(image.min()), float(image.max())
    tolerance = (high - low) / 1000  # a quarter of an 8-bit level, and well above rounding in the filter
    if tolerance <= 1e-8 * max(abs(low), abs(high)):
        return np.zeros(image.shape, bool)
    half = max(round(_BLIND_MM / step_mm / 2), 1)

    def surround(rim: Array, least_share: float) -> Array | None:
        """The flat patches of the rim's commonest level. Not above 90 %: that is saturated tissue."""
        counts = np.bincount(((rim - low) / tolerance).astype(np.intp), minlength=900)[:900]
        if counts.max() <= least_share * len(rim):
            return None
        level = np.float32(low + (counts.argmax() + 0.5) * tolerance)
        flat = ~_grown((image > level + tolerance) | (image < level - tolerance), half)
        # One voxel more, because resampling has mixed the surround into the fan's outermost voxels.
        return _grown(flat, half + 1)

    faces = np.concatenate([image.take([0, -1], axis).ravel() for axis in range(image.ndim)])
    outer = surround(faces, 0)
    if outer is None:
        return np.ones(image.shape, bool)
    # Resampling or a screen capture pads the scanner's own surround with a second one.
    few = (slice(None, None, 3),) * image.ndim
    inner = surround(image[few][_grown(outer[few], 1) & ~outer[few]], _SECOND_SURROUND)
    return ~(outer if inner is None else outer | inner)


def _grown(mask: Array, voxels: int) -> Array:
    """Dilated by a box. Shifts of the flattened array do this many times faster than scipy's filters."""
    padded = np.zeros([side + voxels for side in mask.shape], bool)
    inside = tuple(map(slice, mask.shape))
    padded[inside] = mask
    grown = padded.ravel()
    for stride in padded.strides:
        before = grown.copy()
        for shift in range(stride, voxels * stride + 1, stride):
            grown[shift:] |= before[:-shift]
            grown[:-shift] |= before[shift:]
    return padded[inside]
