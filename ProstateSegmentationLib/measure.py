"""Sizes of a gland, from a fit or from a mask that a user has edited."""

import numpy as np

from .arrays import Array


def volume_ml(mask: Array, index_to_lps: Array) -> float:
    """Step planimetry: the count of voxels times the size of one."""
    return float(np.count_nonzero(mask) * abs(np.linalg.det(index_to_lps[:3, :3])) / 1000)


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
