"""What comes out: a gland on the scan's own grid, with its measurements."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import measure
from .arrays import Array, transform
from .doubts import Doubt

if TYPE_CHECKING:
    from .structures import Structure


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
    to_patient: 3x3, from the file's frame to the patient's axes that the fit used. For one picture, in
        either plane, these are across it, down it (towards the probe) and through it.
    volume_ml, area_mm2: from the mask; None where they do not apply.
    calipers_lps: (2 or 3, 2, 3), the ends of the chords that ``diameter_names`` names.
    confidence: the model's own estimate of its Dice, from 0 to 1.
    doubts: empty when the result can be trusted.
    center_lps: the click, or the centre that was found. boundary_lps: (n, 3), the user's points.
    model: the name of every model that had a part in it, joined by " + ".
    volume_range_ml: holds the true volume 9 times in 10. None without a volume.
    area_range_mm2: the same for a contour's area, where it is known.
    plane: "axial" or "sagittal" for a 2D result.
    stack: whether the surface is a pile of contours, one on each acquired slice.
    unsure: for each vertex of the surface, whether the boundary is in doubt there. None if not known.
    next_check_lps: where a boundary point would narrow the range most. None if none is worth it.
    edited: whether the mask was changed by hand.
    psa_ng_ml: the user's, for the density.
    structures: what is saved beside the gland, on the same grid.
    views: the axial and the sagittal result that ``combine_views`` made this of. Its own grid and frame
        are then no scan's.
    patient_id: the scan's, so that two patients' pictures are never combined. It is never written.
    """

    mask: Array
    surface: Surface
    index_to_lps: Array
    to_patient: Array
    volume_ml: float | None
    area_mm2: float | None
    calipers_lps: Array | None
    confidence: float
    doubts: tuple[Doubt, ...]
    center_lps: Array
    boundary_lps: Array
    method: str
    preset: str
    model: str
    volume_range_ml: tuple[float, float] | None = None
    area_range_mm2: tuple[float, float] | None = None
    plane: str | None = None
    stack: bool = False
    unsure: Array | None = None
    next_check_lps: Array | None = None
    edited: bool = False
    psa_ng_ml: float | None = None
    structures: "tuple[Structure, ...]" = ()
    views: "tuple[Result, ...]" = ()
    patient_id: str | None = field(default=None, repr=False)

    @property
    def warnings(self) -> list[str]:
        """The doubts as plain sentences."""
        return [str(doubt) for doubt in self.doubts]

    @property
    def diameters_mm(self) -> tuple[float, ...] | None:
        """Width, height and, in 3D, length. Of a sagittal picture: length and height."""
        if self.calipers_lps is None:
            return None
        return tuple(np.linalg.norm(self.calipers_lps[:, 1] - self.calipers_lps[:, 0], axis=1).tolist())

    @property
    def diameter_names(self) -> tuple[str, ...]:
        names = ("length", "height") if self.plane == "sagittal" else ("width", "height", "length")
        return names[: len(self.diameters_mm or ())]

    @property
    def ellipsoid_volume_ml(self) -> float | None:
        return measure.ellipsoid_volume_ml(self.diameters_mm or ())

    @property
    def psa_density(self) -> float | None:
        """In ng/mL for each mL."""
        return None if self.psa_ng_ml is None or not self.volume_ml else self.psa_ng_ml / self.volume_ml

    @property
    def psa_density_range(self) -> tuple[float, float] | None:
        if self.psa_ng_ml is None or not self.volume_ml or self.volume_range_ml is None:
            return None
        low_ml, high_ml = self.volume_range_ml
        return self.psa_ng_ml / high_ml, self.psa_ng_ml / low_ml

    def moved(self, rigid: Array) -> "Result":
        """The same result in the frame to which that 4x4 matrix leads."""
        vertices, triangles = self.surface
        mirrored = np.linalg.det(rigid) < 0
        return replace(
            self,
            surface=Surface(transform(rigid, vertices), triangles[:, ::-1] if mirrored else triangles),
            index_to_lps=rigid @ self.index_to_lps,
            to_patient=self.to_patient @ rigid[:3, :3].T,
            calipers_lps=None if self.calipers_lps is None else transform(rigid, self.calipers_lps),
            center_lps=transform(rigid, self.center_lps),
            boundary_lps=transform(rigid, self.boundary_lps),
            next_check_lps=None if self.next_check_lps is None else transform(rigid, self.next_check_lps),
        )
