"""Sizes of a gland, from a fit or from a mask that a user has edited."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Array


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


def axial_axis(index_to_lps: Array, to_patient: Array) -> int:
    """Which of i (0), j (1) and k (2) runs most nearly from apex to base."""
    columns = to_patient @ index_to_lps[:3, :3]
    return int(np.argmax(np.abs(columns[2]) / np.linalg.norm(columns, axis=0)))


def calipers(boundary_lps: Array, to_patient: Array, dimensions: int) -> Array:
    """Ends (dimensions, 2, 3) of the gland's extent along the patient's left, posterior and superior."""
    patient = boundary_lps @ to_patient.T
    low, high = patient.min(axis=0), patient.max(axis=0)
    half = np.diag((high - low) / 2)[:dimensions]
    return ((low + high) / 2 + np.stack([-half, half], axis=1)) @ to_patient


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
    for plane in np.moveaxis(mask.reshape(-1, *mask.shape[-2:]), 2 - axis, 0):
        rows = np.flatnonzero(plane.any(axis=1))
        if not len(rows):
            found.append(Section(0.0, None, None))
            continue
        band = plane[rows] > 0
        # The extremes in any direction are among the ends of the rows, which are far fewer than the pixels.
        ends = np.append(band.argmax(axis=1), band.shape[1] - 1 - band[:, ::-1].argmax(axis=1))
        extent = np.ptp(steps @ [np.tile(rows, 2), ends], axis=1) + abs(steps).max(axis=1)
        found.append(Section(np.count_nonzero(band) * pixel_mm2, *extent.tolist()))
    return found
