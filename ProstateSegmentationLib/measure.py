"""Sizes of a gland, from a fit or from a mask that a user has edited."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .shape.raster import cut, runs, segments_of

_CHORD_STEP_MM = 0.3


def volume_ml(mask: Array, index_to_lps: Array) -> float:
    """Step planimetry: the count of voxels times the size of one."""
    return float(np.count_nonzero(mask) * abs(np.linalg.det(index_to_lps[:3, :3])) / 1000)


def ellipsoid_volume_ml(diameters_mm: Sequence[float]) -> float | None:
    """The clinic's formula; None without all three diameters."""
    return float(np.pi / 6000 * np.prod(diameters_mm)) if len(diameters_mm) == 3 else None


def pixel_area_mm2(index_to_lps: Array, normal_axis: int = 2) -> float:
    """Area of one pixel of the slices across index axis i (0), j (1) or k (2)."""
    first, second = np.delete(index_to_lps[:3, :3], normal_axis, axis=1).T
    return float(np.linalg.norm(np.cross(first, second)))


def area_mm2(mask: Array, index_to_lps: Array, normal_axis: int = 2) -> float:
    """Of a mask that lies in one slice across that axis."""
    return float(np.count_nonzero(mask) * pixel_area_mm2(index_to_lps, normal_axis))


def axial_axis(index_to_lps: Array, to_patient: Array) -> int:
    """Which of i (0), j (1) and k (2) runs most nearly from apex to base."""
    columns = to_patient @ index_to_lps[:3, :3]
    return int(np.argmax(np.abs(columns[2]) / np.linalg.norm(columns, axis=0)))


def centroid_ijk(mask: Array) -> Array:
    """Of a 2D or 3D mask that is not empty."""
    mask = mask.reshape(-1, *mask.shape[-2:])
    counts = [np.count_nonzero(mask, axis=others) for others in ((0, 1), (0, 2), (1, 2))]
    return np.array([np.average(np.arange(len(count)), weights=count) for count in counts])


def calipers(
    vertices_lps: Array, triangles: Array, to_patient: Array, plane: str | None = None
) -> Array | None:
    """The ends (2 or 3, 2, 3) of a surface's or a contour's diameters, as PI-RADS v2.1 takes them.

    Each is a chord along one of the patient's axes, inside the gland from end to end. Width is the longest
    from right to left. Height and length are the longest in the mid-sagittal plane, so a gland that wraps
    round the rectum is not measured into its wall. Of a contour, see ``chords``.
    """
    if not len(vertices_lps):
        return None
    patient = np.ascontiguousarray(to_patient @ vertices_lps.T)
    middle = (patient.min(axis=1) + patient.max(axis=1)) / 2
    patient = patient.T - middle
    if not len(triangles):
        return (chords(patient[:-1, :2], plane) @ np.eye(3)[:2] + middle) @ to_patient
    corners = patient.take(triangles, axis=0)
    sides = patient[:, 0][triangles.T] > 0
    crossing = corners[sides.any(axis=0) & ~sides.all(axis=0)]
    section = (
        cut(crossing[..., [1, 2, 0]] * [1, 1, 1e-3])[1][..., :2] if len(crossing) else np.empty((0, 2, 2))
    )
    height, length = (_longest(section, axis, _CHORD_STEP_MM) @ np.eye(3)[1:] for axis in (0, 1))
    return (np.stack([_longest(corners, 0, 6 * _CHORD_STEP_MM), height, length]) + middle) @ to_patient


def chords(contour_mm: Array, plane: str | None) -> Array:
    """The ends (2, 2, 2) of the diameters across and down a closed (n, 2) contour.

    Each is the longest chord, but for an axial picture's height, which is taken on the midline.
    """
    middle = (contour_mm.min(axis=0) + contour_mm.max(axis=0)) / 2
    sides = segments_of(contour_mm - middle)
    apart_mm = _CHORD_STEP_MM if plane == "sagittal" else 1e3  # so far that only the midline is left
    return np.stack([_longest(sides, 0, _CHORD_STEP_MM), _longest(sides, 1, apart_mm)]) + middle


def _longest(corners: Array, axis: int, apart_mm: float) -> Array:
    """The ends (2, d) of the longest chord along that axis, among lines so far apart."""
    order = np.roll(np.arange(corners.shape[-1]), -axis)
    lines, ends = runs(corners[..., order] / apart_mm)
    chord = np.zeros((2, len(order)))
    if len(ends):
        best = np.argmax(ends[:, 1] - ends[:, 0])
        chord[:, order] = np.column_stack([ends[best], [lines[best]] * 2]) * apart_mm
    return chord


class Section(NamedTuple):
    """One slice or frame of a mask. An empty one has no width and no height."""

    area_mm2: float
    width_mm: float | None
    height_mm: float | None


def sections(mask: Array, index_to_lps: Array, to_patient: Array, axis: int) -> list[Section]:
    """The area and the whole extent of each plane of the mask across i (0), j (1) or k (2)."""
    pixel_mm2 = pixel_area_mm2(index_to_lps, axis)
    steps = np.delete(to_patient @ index_to_lps[:3, :3], axis, axis=1)[:2, ::-1]
    found = []
    planes = np.moveaxis(mask.reshape(-1, *mask.shape[-2:]), 2 - axis, 0).astype(bool, copy=False)
    for plane, held in zip(planes, np.atleast_2d(planes.any(axis=2)), strict=True):
        rows = np.flatnonzero(held)
        if not len(rows):
            found.append(Section(0.0, None, None))
            continue
        band = plane[rows]
        # The extremes in any direction are among the ends of the rows, which are far fewer than the pixels.
        ends = np.append(band.argmax(axis=1), band.shape[1] - 1 - band[:, ::-1].argmax(axis=1))
        extent = np.ptp(steps @ [np.concatenate([rows, rows]), ends], axis=1) + abs(steps).max(axis=1)
        found.append(Section(np.count_nonzero(band) * pixel_mm2, *extent.tolist()))
    return found
