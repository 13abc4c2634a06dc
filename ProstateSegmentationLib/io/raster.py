"""An image file's numbers and geometry, as every format's reader hands them on."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..arrays import Array
from ..doubts import Doubt, Refusal
from ..scan import Kind, Region

MAX_VOXELS = 1024**3
NO_SCALE = "The file gives no pixel size"


@dataclass(frozen=True, eq=False)
class Raster:
    """What a file holds, before anything is asked of it as an ultrasound scan.

    array: (k, j, i, channels), whatever the file's dimension. Channels are colours or, in a label
        file, structures.
    index_to_lps: 4x4, with steps of 1 where the file has no scale.
    kind: what k is, if there are several; None where the file does not say whether space or time.
    colour: whether the channels are grey or red, green and blue, with or without opacity.
    unscaled: why the pixel size is unknown, if it is.
    stepless: whether the file is a volume that leaves out the distance between its slices.
    scale_note: a doubt about the pixel size, which the user's own figure settles.
    orientation: a vendor's convention, as a code.
    outline: whether the file says that it is a segmentation.
    fixed_ijk: the index that stays where it is when the user gives another scale.
    The rest is as in ``Scan``.
    """

    array: Array
    index_to_lps: Array
    kind: Kind | None
    colour: bool = False
    unscaled: str | None = None
    stepless: bool = False
    scale_note: Doubt | None = None
    orientation: str | None = None
    outline: bool = False
    fixed_ijk: tuple[float, ...] = (0, 0, 0)
    notes: tuple[Doubt, ...] = ()
    sources: tuple[Path, ...] = ()
    regions: tuple[Region, ...] = ()
    file_axes: tuple[int, ...] | None = None
    patient_id: str | None = field(default=None, repr=False)
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def scaled(self) -> bool:
        """Whether the file gives the step along every axis."""
        return self.unscaled is None and not self.stepless


def check_size(counts: Iterable[int]) -> None:
    """Refuse, from a header's counts alone, what is too large to be a scan."""
    counts = [int(count) for count in counts]
    if math.prod(counts) > MAX_VOXELS:
        shown = " x ".join(str(count) for count in counts if count != 1)
        raise Refusal(
            "too-large",
            f"The image is too large, as its {shown} voxels are beyond the size limit of 1024^3",
            "crop or resample it",
        )


def corrupt(path: Path, sign: str) -> Refusal:
    """Only where the file itself shows damage, by that sign."""
    return Refusal("corrupt", f"{path.name} is truncated or corrupt, as {sign}", "copy or export it again")


def outline_refusal(path: Path, what: str = "a segmentation") -> Refusal:
    """For an outline that was given as a scan."""
    return Refusal("is-outline", f"{path.name} is {what}, not a scan", "choose the scan that it was drawn on")


def ending_of(path: Path, known: Iterable[str]) -> str | None:
    """The longest of the known lower-case endings that the name has, in any letter case."""
    return max((ending for ending in known if path.name.lower().endswith(ending)), key=len, default=None)
