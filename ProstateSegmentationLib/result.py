"""What comes out: a gland on the scan's own grid, with its measurements."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Array


class Surface(NamedTuple):
    """Vertices (n, 3) in the file's LPS mm, and outward-facing triangles (m, 3).

    In 2D there are no triangles, and the vertices are a closed contour whose last point repeats its
    first. Where no gland was found there are no vertices either.
    """

    vertices: Array
    triangles: Array


@dataclass(frozen=True, eq=False)
class Result:
    """One segmented gland.

    mask: uint8, 1 in the gland, shaped as the scan's pixels (from ``track``: as one frame).
    index_to_lps: 4x4, from the mask's (i, j, k) to the file's frame.
    to_patient: 3x3, from the file's frame to the patient's axes that the fit used.
    volume_ml, area_mm2: from the mask; None where they do not apply.
    calipers_lps: (2 or 3, 2, 3), the ends of the width, the height and, in 3D, the length.
    confidence: the model's own estimate of its Dice, from 0 to 1.
    warnings: plain sentences; empty when the fit can be trusted.
    center_lps: the click, or the centre that was found. boundary_lps: (n, 3), the user's points.
    model: the name on the model's card.
    """

    mask: Array
    surface: Surface
    index_to_lps: Array
    to_patient: Array
    volume_ml: float | None
    area_mm2: float | None
    calipers_lps: Array | None
    confidence: float
    warnings: list[str]
    center_lps: Array
    boundary_lps: Array
    method: str
    preset: str
    model: str

    @property
    def diameters_mm(self) -> tuple[float, ...] | None:
        """Width, height and, in 3D, length."""
        if self.calipers_lps is None:
            return None
        return tuple(np.linalg.norm(self.calipers_lps[:, 1] - self.calipers_lps[:, 0], axis=1).tolist())
