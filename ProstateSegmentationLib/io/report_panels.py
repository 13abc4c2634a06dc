"""The pictures of a report: planes through the gland, upright, with outlines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..arrays import Array, bounding_box, nearest_rotation
from ..measure import axial_axis
from ..scan import Scan

Outline = tuple[Array, tuple[int, int, int]]
"""A mask shaped as the scan's pixels, and its colour."""

_SHOWN_MM = 10.0  # round the gland. Scanners burn the patient's name in farther out, and it is left out.
_FADE_MM = 3.0
_COARSEST_MM = 0.35
_LINE_WIDTH = 2.2  # pixels
_LEFT, _POSTERIOR, _SUPERIOR = np.eye(3)
_VIEWS = (
    ("Axial", (_LEFT, _POSTERIOR), "RLAP"),
    ("Sagittal", (-_SUPERIOR, _POSTERIOR), "SIAP"),
    ("Coronal", (_LEFT, -_SUPERIOR), "RLSI"),
)


class PlanePicture(NamedTuple):
    """A square picture, its side in mm, and the patient's directions at its left, right, top and bottom."""

    title: str
    picture: Image.Image
    side_mm: float
    letters: str
    center_lps: Array
    across_down: Array

    def place(self, points_lps: Array) -> tuple[Array, Array]:
        """The (n, 2) pixels over which the points lie, and how many mm each is from the plane."""
        offsets, side = points_lps - self.center_lps, self.picture.width
        pixels = offsets @ self.across_down.T * side / self.side_mm + (side - 1) / 2
        return pixels, offsets @ np.cross(*self.across_down)


class _Plane(NamedTuple):
    title: str
    frames: slice
    across_down: Array
    letters: str
    shift_lps: Array | float = 0.0  # from the gland's middle


class _Cut(NamedTuple):
    echo: Array
    weight: Array  # 1 near an outline, and 0 where nothing is to be shown
    insides: list[Array]  # 0.5 on each outline


def outlined_panels(
    scan: Scan, outlines: Sequence[Outline], to_patient: Array, side: int, through_lps: Array | None = None
) -> list[PlanePicture]:
    """Three planes of a volume, three frames of a cine, or the one plane that the first mask lies in.

    They pass through that point, or else the middle of the first mask. That mask is drawn on top, and if it
    is empty there are no pictures.
    """
    mask = _solid(outlines[0][0])
    if not mask.any():
        return []
    planes = _planes(scan, mask, to_patient)
    if through_lps is not None:
        aside = through_lps - scan.lps(_corners(mask)).mean(axis=0)
        planes = [
            each._replace(shift_lps=aside - each.across_down @ aside @ each.across_down) for each in planes
        ]
    return _panels(scan, outlines, planes, side)


def axial_panels(
    scan: Scan, outline: Outline, to_patient: Array, side: int, count: int
) -> list[PlanePicture]:
    """Evenly spread planes of a volume's gland, from apex to base, titled by their distance from the apex."""
    superior = to_patient[2]
    coarse = np.argwhere(outline[0][:, ::2, ::2])[:, ::-1] * [2, 2, 1]
    if not len(coarse):
        return []
    heights_mm = scan.lps(coarse) @ superior
    apex_mm = heights_mm.min() - scan.lps(_corners(outline[0])).mean(axis=0) @ superior
    planes = [
        _Plane(f"{depth_mm:.0f} mm", slice(None), to_patient[:2], "    ", (apex_mm + depth_mm) * superior)
        for depth_mm in np.ptp(heights_mm) * (np.arange(count) + 0.5) / count
    ]
    return _panels(scan, [outline], planes, side)


def _solid(array: Array) -> Array:
    return array.reshape(-1, *array.shape[-2:])


def _panels(scan: Scan, outlines: Sequence[Outline], planes: list[_Plane], side: int) -> list[PlanePicture]:
    """All at one scale and in one grey window, so that they can be compared."""
    masks = [_solid(mask) for mask, _ in outlines]
    boxes = {
        start: [scan.lps(_corners(mask[frames])) for mask in masks if mask[frames].any()]
        for start, frames in {plane.frames.start: plane.frames for plane in planes}.items()
    }
    centers = [boxes[plane.frames.start][0].mean(axis=0) + plane.shift_lps for plane in planes]
    reach_mm = _SHOWN_MM + max(
        abs((np.concatenate(boxes[plane.frames.start]) - center) @ plane.across_down.T).max()
        for center, plane in zip(centers, planes, strict=True)
    )
    voxel_mm = scan.spacing_mm[:2].min()
    count = min(side, round(2 * reach_mm / min(voxel_mm, _COARSEST_MM)))  # enlarging is cheaper than sampling
    step_mm = 2 * reach_mm / count
    offsets_mm = (np.arange(count) - (count - 1) / 2) * step_mm
    blur = max(voxel_mm / step_mm, 1.0)  # hides the voxels' staircase
    cuts = []
    for center, plane in zip(centers, planes, strict=True):
        middle, across, down = scan.ijk([center, *(center + plane.across_down)])[:, ::-1, None, None]
        kji = middle + (across - middle) * offsets_mm + (down - middle) * offsets_mm[:, None]
        shown = [array[plane.frames] for array in (_solid(scan.pixels), *masks)]
        cuts.append(_cut(shown[0], shown[1:], kji, step_mm, blur))
    echoes = np.concatenate([cut.echo[cut.weight > 0][::3] for cut in cuts])
    window = np.percentile(echoes, [0.5, 99.8]) if echoes.size else np.zeros(2)
    colours = [colour for _, colour in outlines]
    return [
        PlanePicture(
            plane.title,
            _picture(cut, window, colours, side),
            2 * reach_mm,
            plane.letters,
            center,
            plane.across_down,
        )
        for cut, plane, center in zip(cuts, planes, centers, strict=True)
    ]


def _planes(scan: Scan, mask: Array, to_patient: Array) -> list[_Plane]:
    axis = axial_axis(scan.index_to_lps, to_patient) if scan.kind == "volume" else 2
    if scan.kind == "volume" and np.ptp(_corners(mask)[:, axis]):
        return [_Plane(name, slice(None), np.array(axes) @ to_patient, ends) for name, axes, ends in _VIEWS]
    # The patient's left and posterior, brought into the plane of the acquired slices.
    basis = np.linalg.qr(np.delete(scan.index_to_lps[:3, :3], axis, axis=1))[0]
    axial = nearest_rotation(to_patient[:2] @ basis) @ basis.T
    if scan.kind != "cine":
        return [_Plane("Axial", slice(None), axial, "RLAP" if scan.kind == "volume" else "  AP")]
    found = np.flatnonzero(mask.any(axis=(1, 2)))
    shown = np.unique(found[np.linspace(0, len(found) - 1, 3).round().astype(int)])
    return [_Plane(f"Frame {n}", slice(n, n + 1), axial, "  AP") for n in shown]


def _corners(mask: Array) -> Array:
    """The eight corners (i, j, k) of the box of voxel centres that holds the mask."""
    box = bounding_box(mask)
    assert box
    ends = [(side.start, side.stop - 1) for side in box[::-1]]
    return np.stack(np.meshgrid(*ends), axis=-1).reshape(-1, 3)


def _cut(pixels: Array, masks: list[Array], kji: Array, step_mm: float, blur: float) -> _Cut:
    """The echoes and the masks at those (3, rows, columns) indices."""

    def sampled(array: Array) -> Array:
        array = array.astype(np.float32) if array.dtype == np.float16 else array
        return ndimage.map_coordinates(array, kji, np.float32, order=1, mode="nearest")

    seen = ((kji >= -0.5) & (kji <= np.reshape(pixels.shape, (3, 1, 1)) - 0.5)).all(axis=0)
    insides = [ndimage.gaussian_filter(sampled(mask) * seen, blur) for mask in masks]
    outside = np.max(insides, axis=0) < 0.5
    beyond_mm = np.inf if outside.all() else ndimage.distance_transform_edt(outside) * step_mm
    return _Cut(sampled(pixels), np.clip((_SHOWN_MM - beyond_mm) / _FADE_MM, 0, 1) * seen, insides)


def _picture(cut: _Cut, window: Array, colours: list[tuple[int, int, int]], side: int) -> Image.Image:
    def enlarged(array: Array) -> Image.Image:
        return Image.fromarray(array.astype(np.float32)).resize((side, side), Image.Resampling.BICUBIC)

    low, high = window
    grey = np.clip((cut.echo - low) / max(high - low, 1e-30), 0, 1) * cut.weight
    picture = enlarged(255 * grey).convert("RGB")
    for small, colour in zip(cut.insides[::-1], colours[::-1], strict=True):
        inside = np.asarray(enlarged(small))
        pixels_away = abs(inside - 0.5) / (np.hypot(*np.gradient(inside)) + 1e-6)
        cover = np.clip(_LINE_WIDTH / 2 + 0.5 - pixels_away, 0, 1)
        picture.paste(colour, mask=Image.fromarray((255 * cover).astype(np.uint8)))
    return picture
