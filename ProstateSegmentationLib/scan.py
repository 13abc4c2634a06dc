"""What goes in: grey pixels, and where they lie in millimetres."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from .arrays import Array, Point, transform

Kind = Literal["image", "volume", "cine"]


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
    notes: what reading had to decide, passed on in the result's warnings.
    sources: the files it was read from, which no output may replace.
    """

    pixels: Array
    index_to_lps: Array
    kind: Kind
    to_patient: Array | None = None
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()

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
        """Positions of (..., 3) continuous indices."""
        return transform(self.index_to_lps, ijk)

    def ijk(self, lps: Point) -> Array:
        """Continuous indices of (..., 3) positions."""
        return transform(np.linalg.inv(self.index_to_lps), lps)
