"""The pictures of a report: planes through the gland, upright, with outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..arrays import Array
from ..measure import axial_axis
from ..scan import Scan

Outline = tuple[Array, tuple[int, int, int]]
"""A mask shaped as the scan's pixels, and its colour."""

_SHOWN_MM = 10.0  # round the gland. Scanners burn the patient's name in farther out, and it is left out.
_FADE_MM = 3.0
_LEFT, _POSTERIOR, _SUPERIOR = np.eye(3)
_VIEWS = (
    ("Axial", (_LEFT, _POSTERIOR), "RLAP"),
    ("Sagittal", (-_SUPERIOR, _POSTERIOR), "SIAP"),
    ("Coronal", (_LEFT, -_SUPERIOR), "RLSI"),
)


class Panel(NamedTuple):
    """A square picture, its side in mm, and the patient's directions at its left, right, top and bottom."""

    title: str
    picture: Image.Image
    side_mm: float
    letters: str


class _Plane(NamedTuple):
    title: str
    frames: slice
    across_down: Array
    letters: str


def outlined_panels(scan: Scan, outlines: Sequence[Outline], to_patient: Array, side: int) -> list[Panel]:
    """Three planes of a volume, three frames of a cine, or the one plane that the first mask lies in.

    They pass through the middle of the first mask, which is drawn on top. If it is empty there are none.
    """
    pixels = scan.pixels.reshape(-1, *scan.pixels.shape[-2:])
    masks = [mask.reshape(pixels.shape) for mask, _ in outlines]
    if not masks[0].any():
        return []
    planes = _planes(scan, masks[0], to_patient)
    boxes = [
        [scan.lps(_corners(mask[plane.frames])) for mask in masks if mask[plane.frames].any()]
        for plane in planes
    ]
    centers = [box[0].mean(axis=0) for box in boxes]
    reach_mm = _SHOWN_MM + max(
        abs((np.concatenate(box) - center) @ plane.across_down.T).max()
        for box, center, plane in zip(boxes, centers, planes, strict=True)
    )
    step_mm = 2 * reach_mm / side
    offsets_mm = (np.indices((side, side)).T - (side - 1) / 2) * step_mm
    panels = []
    for center, plane in zip(centers, planes, strict=True):
        kji = np.moveaxis(scan.ijk(center + offsets_mm @ plane.across_down), -1, 0)[::-1]
        drawn = [(mask[plane.frames], colour) for mask, (_, colour) in zip(masks, outlines, strict=True)]
        picture = _picture(pixels[plane.frames], drawn, kji, step_mm, scan.spacing_mm[:2].min())
        panels.append(Panel(plane.title, picture, 2 * reach_mm, plane.letters))
    return panels


def _planes(scan: Scan, mask: Array, to_patient: Array) -> list[_Plane]:
    axis = axial_axis(scan.index_to_lps, to_patient) if scan.kind == "volume" else 2
    if scan.kind == "volume" and np.ptp(_corners(mask)[:, axis]):
        return [_Plane(name, slice(None), np.array(axes) @ to_patient, ends) for name, axes, ends in _VIEWS]
    # The patient's left and posterior, brought into the plane of the acquired slices.
    basis = np.linalg.qr(np.delete(scan.index_to_lps[:3, :3], axis, axis=1))[0]
    left, _, right = np.linalg.svd(to_patient[:2] @ basis)
    axial = left @ right @ basis.T
    if scan.kind != "cine":
        return [_Plane("Axial", slice(None), axial, "RLAP" if scan.kind == "volume" else "  AP")]
    found = np.flatnonzero(mask.any(axis=(1, 2)))
    shown = np.unique(found[np.linspace(0, len(found) - 1, 3).round().astype(int)])
    return [_Plane(f"Frame {n}", slice(n, n + 1), axial, "  AP") for n in shown]


def _corners(mask: Array) -> Array:
    """The eight corners (i, j, k) of the box of voxel centres that holds the mask."""
    ends = [np.flatnonzero(mask.any(axis=others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))]
    return np.stack(np.meshgrid(*ends), axis=-1).reshape(-1, 3)


def _picture(
    pixels: Array, outlines: list[Outline], kji: Array, step_mm: float, voxel_mm: float
) -> Image.Image:
    """The echoes at those (3, rows, columns) indices, near the outlines only."""

    def sampled(array: Array) -> Array:
        array = array.astype(np.float32) if array.dtype == np.float16 else array
        return ndimage.map_coordinates(array, kji, np.float32, order=1, mode="nearest")

    seen = ((kji >= -0.5) & (kji <= np.reshape(pixels.shape, (3, 1, 1)) - 0.5)).all(axis=0)
    blur = 0.7 * voxel_mm / step_mm  # hides the voxels' staircase
    insides = [(ndimage.gaussian_filter(sampled(mask), blur) >= 0.5) & seen for mask, _ in outlines]
    if not np.any(insides):
        return Image.new("RGB", seen.shape)
    beyond_mm = ndimage.distance_transform_edt(~np.any(insides, axis=0)) * step_mm
    weight = np.clip((_SHOWN_MM - beyond_mm) / _FADE_MM, 0, 1) * seen
    echo = sampled(pixels)
    low, high = np.percentile(echo[weight > 0], [0.5, 99.8])
    grey = np.clip((echo - low) / max(high - low, 1e-30), 0, 1) * weight
    colours = np.repeat((255 * grey).astype(np.uint8)[..., None], 3, axis=-1)
    for inside, (_, colour) in zip(insides[::-1], outlines[::-1], strict=True):
        colours[ndimage.binary_dilation(inside) & ~ndimage.binary_erosion(inside)] = colour
    return Image.fromarray(colours)
