"""What goes in: grey pixels, and where they lie in millimetres."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from .arrays import Array, Point, transform
from .doubts import Doubt, Refusal, Remedy

Kind = Literal["image", "volume", "cine"]


@dataclass(frozen=True, eq=False)
class Region:
    """One calibrated view on a scanner's screen: its pixels, and the whole screen's geometry at its scale."""

    columns: range
    rows: range
    index_to_lps: Array

    @property
    def window(self) -> tuple[slice, slice]:
        """Its rows and columns, to index an array with."""
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)

    def holds(self, ijk: Point) -> bool:
        """Whether that pixel is one of this view's."""
        return round(float(ijk[0])) in self.columns and round(float(ijk[1])) in self.rows


@dataclass(frozen=True, eq=False)
class Scan:
    """An ultrasound image, volume or cine.

    pixels: finite, grey, brighter for more echo, of any numeric type and range. Indexed as SimpleITK
        does: (j, i) for an image, (k, j, i) for a volume, (frame, j, i) for a cine.
    index_to_lps: 4x4, from (i, j, k) to the file's own LPS frame, with the true spacing. An image, and
        every frame of a cine, lies at k = 0.
    to_patient: 3x3 and orthogonal, from the file's frame to the patient's true left, posterior and
        superior, where that is settled (by the user, or by a vendor's convention). With None, the
        header is trusted unless the image contradicts it.
    notes: what reading had to decide, passed on in the result's doubts.
    sources: the files it was read from, which no output may replace.
    regions: the calibrated views of a DICOM screen, the largest first. ``index_to_lps`` is the first's.
    file_axes: which of i (0), j (1) and k (2) each axis of the file is, so that labels are written on
        the very same grid. With None, as few axes as place the scan.
    step_stated: the distance between slices is the user's own figure, and so no placeholder.
    patient_id: DICOM's PatientID, or a hash of it, to tell two patients apart. No output holds it.
    """

    pixels: Array
    index_to_lps: Array
    kind: Kind
    to_patient: Array | None = None
    notes: tuple[Doubt, ...] = ()
    sources: tuple[Path, ...] = ()
    regions: tuple[Region, ...] = ()
    file_axes: tuple[int, ...] | None = None
    step_stated: bool = False
    patient_id: str | None = field(default=None, repr=False)

    @property
    def spacing_mm(self) -> Array:
        """Step along i, j and k."""
        return np.linalg.norm(self.index_to_lps[:3, :3], axis=0)

    @property
    def size(self) -> Array:
        """Count of voxels along i, j and k. Time is not space: a cine has one k."""
        depth = len(self.pixels) if self.kind == "volume" else 1
        return np.array([self.pixels.shape[-1], self.pixels.shape[-2], depth])

    def lps(self, ijk: Point) -> Array:
        """Positions of (..., 3) continuous indices. One pixel of a split screen is at its view's scale."""
        scan = self.region_at(ijk) if len(self.regions) > 1 and np.ndim(ijk) == 1 else self
        return transform(scan.index_to_lps, ijk)

    def ijk(self, lps: Point) -> Array:
        """Continuous indices of (..., 3) positions."""
        return transform(np.linalg.inv(self.index_to_lps), lps)

    def region_at(self, ijk: Point) -> "Scan":
        """The same pixels, with only the view that holds that one, and at that view's scale."""
        if not self.regions:
            return self
        for region in reversed(self.regions):  # the smallest first: an inset covers the view behind it
            if region.holds(ijk):
                return replace(self, index_to_lps=region.index_to_lps, regions=(region,))
        raise Refusal("outside-screen", "The click is outside the screen's ultrasound picture", Remedy.CLICK)
