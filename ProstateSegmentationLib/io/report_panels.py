"""The pictures of a report: planes through the gland, upright, with its outline."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..arrays import Array, transform, unit
from ..measure import axial_axis
from ..result import Result
from ..scan import Scan

OUTLINE = (255, 214, 0)
_SHOWN_MM = 10.0  # round the gland. Scanners burn the patient's name in farther out, and it is left out.
_FADE_MM = 3.0
_LEFT, _POSTERIOR, _SUPERIOR = np.eye(3)


class Panel(NamedTuple):
    """A square picture, its side in mm, and the patient's directions at its left, right, top and bottom."""

    title: str
    picture: Image.Image
    side_mm: float
    letters: str


class _Plane(NamedTuple):
    title: str
    pixels: Array
    mask: Array
    across_down: Array
    letters: str


def panels(result: Result, scan: Scan, side: int) -> list[Panel]:
    """Three planes of a volume, three frames of a cine, or the one plane; none where there is no gland."""
    if not result.mask.any():
        return []
    pixels, mask = (array.reshape(-1, *array.shape[-2:]) for array in (scan.pixels, result.mask))
    axial = _axial_directions(result, scan)
    if scan.kind == "cine":
        found = np.flatnonzero(mask.any(axis=(1, 2)))
        shown = np.unique(found[np.linspace(0, len(found) - 1, 3).round().astype(int)])
        planes = [_Plane(f"Frame {n}", pixels[n : n + 1], mask[n : n + 1], axial, "  AP") for n in shown]
    elif result.volume_ml is None:
        planes = [_Plane("Axial", pixels, mask, axial, "RLAP" if scan.kind == "volume" else "  AP")]
    else:
        views = (
            ("Axial", [_LEFT, _POSTERIOR], "RLAP"),
            ("Sagittal", [-_SUPERIOR, _POSTERIOR], "SIAP"),
            ("Coronal", [_LEFT, -_SUPERIOR], "RLSI"),
        )
        planes = [_Plane(name, pixels, mask, axes @ result.to_patient, ends) for name, axes, ends in views]
    boxes = [_box_lps(plane.mask, result.index_to_lps) for plane in planes]
    side_mm = 2 * _SHOWN_MM + max(
        np.ptp(box @ plane.across_down.T, axis=0).max() for box, plane in zip(boxes, planes, strict=True)
    )
    return [
        Panel(
            plane.title,
            _picture(plane, result.index_to_lps, box.mean(axis=0), side_mm, side),
            side_mm,
            plane.letters,
        )
        for box, plane in zip(boxes, planes, strict=True)
    ]


def _axial_directions(result: Result, scan: Scan) -> Array:
    """The patient's left and posterior, brought into the plane of the acquired slices."""
    axis = axial_axis(result.index_to_lps, result.to_patient) if scan.kind == "volume" else 2
    basis = np.linalg.qr(np.delete(result.index_to_lps[:3, :3], axis, axis=1))[0]
    left, _, right = np.linalg.svd(result.to_patient[:2] @ basis)
    return unit(left @ right @ basis.T)


def _box_lps(mask: Array, index_to_lps: Array) -> Array:
    """The eight corners of the box of voxel centres that holds the mask."""
    ends = [np.flatnonzero(mask.any(axis=others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))]
    return transform(index_to_lps, np.stack(np.meshgrid(*ends), axis=-1).reshape(-1, 3))


def _picture(plane: _Plane, index_to_lps: Array, center_lps: Array, side_mm: float, side: int) -> Image.Image:
    step_mm = side_mm / side
    offsets = (np.indices((side, side))[::-1].transpose(1, 2, 0) - (side - 1) / 2) * step_mm
    kji = (
        transform(np.linalg.inv(index_to_lps), center_lps + offsets @ plane.across_down)
        .T[::-1]
        .swapaxes(1, 2)
    )
    seen = ((kji >= -0.5) & (kji <= np.reshape(plane.pixels.shape, (3, 1, 1)) - 0.5)).all(axis=0)
    pixels = plane.pixels.astype(np.float32) if plane.pixels.dtype == np.float16 else plane.pixels
    echo, share = (
        ndimage.map_coordinates(array, kji, np.float32, order=1, mode="nearest")
        for array in (pixels, plane.mask)
    )
    voxel_mm = np.linalg.norm(index_to_lps[:3, :2], axis=0).min()
    inside = (ndimage.gaussian_filter(share, 0.6 * voxel_mm / step_mm) >= 0.5) & seen  # hides the staircase
    if not inside.any():
        return Image.new("RGB", (side, side))
    beyond_mm = ndimage.distance_transform_edt(~inside) * step_mm
    weight = np.clip((_SHOWN_MM - beyond_mm) / _FADE_MM, 0, 1) * seen
    low, high = np.percentile(echo[weight > 0], [0.5, 99.8])
    grey = np.clip((echo - low) / max(high - low, 1e-30), 0, 1) * weight
    colours = np.repeat((255 * grey).astype(np.uint8)[..., None], 3, axis=-1)
    colours[ndimage.binary_dilation(inside) & ~ndimage.binary_erosion(inside)] = OUTLINE
    return Image.fromarray(colours)
