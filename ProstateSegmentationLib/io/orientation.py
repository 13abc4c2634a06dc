"""Orientation codes: one letter for each of a file's axes, the direction in which its index increases."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, nearest_rotation, unit
from ..doubts import Refusal, Remedy

_DIRECTIONS = dict(zip("LPSRAI", np.vstack([np.eye(3), -np.eye(3)]), strict=True))


def to_patient_of(code: str, index_to_lps: Array, file_axes: Sequence[int], flat: bool) -> Array:
    """The turn from the file's frame to the patient's axes under which the code is true.

    A flat scan may leave out the letter for the axis across its plane.
    """
    letters = str(code).strip().upper()
    axes = [axis for axis in file_axes if axis != 2] if flat and len(letters) == 2 else [*file_axes, 2][:3]
    patient = np.zeros((3, 3))
    if len(letters) == len(axes) and set(letters) <= set(_DIRECTIONS):
        patient[:, axes] = np.transpose([_DIRECTIONS[letter] for letter in letters])
        if len(letters) == 2:
            patient[:, 2] = np.cross(patient[:, 0], patient[:, 1])
    if not np.linalg.det(patient):
        raise Refusal(
            "bad-orientation",
            f"{code!r} is not an orientation, which is one letter for each axis of the file, the direction "
            f"in which it runs (L or R, P or A, S or I), such as {'LP' if flat else 'LPS'}",
            Remedy.ORIENTATION,
        )
    return nearest_rotation(patient @ unit(index_to_lps[:3, :3].T))  # orthogonal on a sheared grid too
