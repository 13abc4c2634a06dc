"""A scan as a pile of upright 2D planes: the only place in the 2D method that knows its axes and pixels."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from ..aam.picture import REACH_MM, STEP_MM, Picture
from ..arrays import Array, homogeneous, nearest_rotation, transform, unit
from ..frame import Frame, working_frame
from ..measure import axial_axis
from ..scan import Scan
from ..shape.contour import as_contour, as_points, filled

_FINEST_MM = 0.25  # no probe resolves less, so pixels between are skipped and size costs no time
_FRAGMENT = 0.15  # a patch this much smaller than the fan is text, a ruler or a grey scale


@dataclass(frozen=True, eq=False)
class Planes:
    """Slices of the scan's own grid, never resampled obliquely, so that a contour lies on an acquired one.

    axes: which of i (0), j (1) and k (2) runs across each plane, down it, and through the pile.
    flips: whether across and down run against their index.
    A position in a plane is complex: mm across, plus i times mm down, from its top left pixel.
    """

    scan: Scan
    axes: tuple[int, int, int]
    flips: tuple[bool, bool]

    @classmethod
    def of(cls, scan: Scan) -> "Planes":
        """The axial planes, with left to the right and posterior down, as far as the scan says."""
        to_patient = np.eye(3) if scan.to_patient is None else scan.to_patient
        through = axial_axis(scan.index_to_lps, to_patient) if scan.kind == "volume" else 2
        directions = unit((to_patient @ scan.index_to_lps[:3, :3]).T)
        across, down = max(
            permutations(axis for axis in range(3) if axis != through),
            key=lambda pair: abs(directions[pair[0], 0]) + abs(directions[pair[1], 1]),
        )
        flips = bool(directions[across, 0] < 0), bool(directions[down, 1] < 0)
        return cls(scan, (across, down, through), flips)

    def turned(self, quarters: int) -> "Planes":
        """With down where it is after so many quarter turns towards the left of the picture."""
        (across, down, through), (flip_across, flip_down) = self.axes, self.flips
        if quarters % 2 == 0:
            return replace(self, flips=(flip_across, flip_down != (quarters == 2)))
        return Planes(self.scan, (down, across, through), (flip_down, flip_across != (quarters == 1)))

    def arranged(self, array: Array) -> Array:
        """A view (plane, down, across) of an array shaped as the scan's pixels."""
        pile = (array[None] if array.ndim == 2 else array).transpose([2 - axis for axis in self.axes[::-1]])
        return pile[:, :: -1 if self.flips[1] else 1, :: -1 if self.flips[0] else 1]

    def __len__(self) -> int:
        return len(self.arranged(self.scan.pixels))

    @cached_property
    def spacing_mm(self) -> Array:
        """Step across, down and through."""
        return self.scan.spacing_mm[list(self.axes)]

    @cached_property
    def _to_lps(self) -> Array:
        """From mm across, mm down and the plane's number."""
        to_index = homogeneous(np.eye(3)[:, self.axes] / [*self.spacing_mm[:2], 1])
        for column, (axis, flip) in enumerate(zip(self.axes, self.flips, strict=False)):
            if flip:
                to_index[axis, [column, 3]] = -to_index[axis, column], self.scan.size[axis] - 1
        return self.scan.index_to_lps @ to_index

    @cached_property
    def to_patient(self) -> Array:
        """From the file's frame to across, down and through."""
        axes = nearest_rotation(unit(self._to_lps[:3, :3].T))
        axes[2] *= np.sign(np.linalg.det(axes))
        return axes

    def lps(self, positions: Array, number: float | Array) -> Array:
        """(..., 3) in the file's frame. Time is not space: every frame of a cine lies in the first one."""
        depth = np.broadcast_to(number if self.scan.kind == "volume" else 0, np.shape(positions))
        return transform(self._to_lps, np.stack([np.real(positions), np.imag(positions), depth], axis=-1))

    def locate(self, lps: Array) -> tuple[Array, Array]:
        """Positions of (..., 3) points, and the numbers of their nearest planes."""
        local = transform(np.linalg.inv(self._to_lps), lps)
        return as_contour(local), np.clip(np.rint(local[..., 2]), 0, len(self) - 1).astype(int)

    def within(self, contour: Array) -> Array:
        """The contour, cut off where it leaves the picture, as its mask is."""
        last = self.scan.size[list(self.axes[:2])] - 0.5
        return as_contour(np.clip(as_points(contour), -0.5 * self.spacing_mm[:2], last * self.spacing_mm[:2]))

    def fill(self, contour: Array) -> Array:
        """The mask (down, across) of a contour."""
        in_pixels = as_contour(as_points(contour) / self.spacing_mm[:2])
        return filled(in_pixels, self.arranged(self.scan.pixels).shape[1:])

    def picture(self, number: int, near: complex | None = None) -> Picture:
        """One plane's working image: all of it, or what matters to a gland near that position."""
        center = None if near is None else np.array([near.real, near.imag])
        pixels = self.arranged(self.scan.pixels)[number]
        every = np.maximum(_FINEST_MM / self.spacing_mm[:2], 1).astype(int)
        first = (np.array(pixels.shape[::-1]) - 1) % every // 2
        to_mm = homogeneous(np.diag(every * self.spacing_mm[:2]), first * self.spacing_mm[:2])
        frame = working_frame(
            pixels[first[1] :: every[1], first[0] :: every[0]], to_mm, STEP_MM, center, REACH_MM
        )
        return Picture(Frame(_one_fan(frame.levels), frame.mm_to_index))


def _one_fan(levels: Array) -> Array:
    """Without small patches round the fan, and with small holes in it, which are fluid, as black echoes."""
    seen = levels > 0
    runs = np.count_nonzero(np.diff(seen, axis=0, prepend=False) & seen)
    if (
        runs
        == np.count_nonzero(seen.any(axis=0))
        == np.count_nonzero((seen[:, 1:] & seen[:, :-1]).any(axis=0)) + 1
    ):
        return levels  # one run in each column, joined to the next: nothing to mend
    from scipy import ndimage  # which takes ten times as long to import as a fit

    patches, _ = ndimage.label(levels)
    sizes = np.bincount(patches.ravel())
    small = _FRAGMENT * sizes[1:].max(initial=0)
    levels = levels * (sizes >= small).take(patches)
    gaps, _ = ndimage.label(levels == 0)
    holes = np.bincount(gaps.ravel()) < small
    holes[0] = holes[gaps[[0, -1]]] = holes[gaps[:, [0, -1]]] = False
    return levels + holes.take(gaps)
