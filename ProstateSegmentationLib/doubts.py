"""What the library says of a result that it doubts, or of input that it refuses.

Code steers by a doubt's ``code``. People read its cause and its remedy, which each interface words for its
own controls. Free of heavy imports, for ``--help`` and Slicer's start.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Remedy(StrEnum):
    """What a user does differently in the panel, the command and a program."""

    SPACING = "spacing"
    SLICE_STEP = "slice-step"
    ORIENTATION = "orientation"
    CLICK = "click"
    CHECK = "check"
    PLANE = "plane"
    METHOD_2D = "method-2d"
    MODEL = "model"
    PRESET = "preset"
    GLAND = "gland"


Words = Mapping[Remedy, str]
PLAIN_WORDS: Words = {
    Remedy.SPACING: "check the pixel spacing, and give the true one",
    Remedy.SLICE_STEP: "check the slice spacing, and give the true step",
    Remedy.ORIENTATION: "check the orientation, and give the true one",
    Remedy.CLICK: "click the centre of the prostate",
    Remedy.CHECK: "check the outline, and click on the true boundary where it is wrong",
    Remedy.PLANE: "say which picture is axial and which sagittal",
    Remedy.METHOD_2D: "use the 2D method",
    Remedy.MODEL: "choose another model",
    Remedy.PRESET: "use the model's default method",
    Remedy.GLAND: "say which of them make up the gland",
}


@dataclass(frozen=True)
class Doubt:
    """code: lower-case words joined by hyphens, the same in every release.

    cause: a sentence without its full stop, which names no option and no control.
    remedy: a ``Remedy``, or advice that holds in every interface, or nothing.
    """

    code: str
    cause: str
    remedy: Remedy | str = ""

    def __post_init__(self) -> None:
        if self.remedy in PLAIN_WORDS:  # as a stored one comes back
            object.__setattr__(self, "remedy", Remedy(self.remedy))

    def worded(self, words: Words = PLAIN_WORDS) -> str:
        """One line, with an interface's own words for the remedies that it lists."""
        remedy = {**PLAIN_WORDS, **words}[self.remedy] if isinstance(self.remedy, Remedy) else self.remedy
        return " ".join((f"{self.cause}: {remedy}." if remedy else f"{self.cause}.").split())

    def __str__(self) -> str:
        return self.worded()

    def refusal(self) -> "Refusal":
        return Refusal(self.code, self.cause, self.remedy)


class Refusal(Exception):
    """Input that cannot be used. Its text is one line that names the cause and the remedy."""

    def __init__(self, code: str, cause: str, remedy: Remedy | str = "") -> None:
        super().__init__(code, cause, remedy)
        self.doubt = Doubt(code, cause, remedy)
        self.remedy = self.doubt.remedy

    def __str__(self) -> str:
        return str(self.doubt)


BLANK = Doubt("blank", "The image is blank, or has no echoes there", "choose a scan that shows the prostate")
OUTSIDE_FAN = Doubt("outside-fan", "The centre is outside the ultrasound fan", Remedy.CLICK)
NOT_ULTRASOUND = Doubt(
    "not-ultrasound",
    "This does not look like a transrectal ultrasound of a prostate",
    "check that the right image is chosen",
)
WRONG_AXES = Doubt(
    "wrong-axes",
    "The probe does not seem to lie behind the gland, so the fit may be wrong",
    Remedy.ORIENTATION,
)
OFF_GLAND = Doubt("off-gland", "The click seems to lie outside the gland", Remedy.CLICK)
NO_GLAND = Doubt("no-gland", "No prostate was found with certainty", Remedy.CLICK)
ABSENT = Doubt("absent", "No prostate is seen in this frame")
UNCLEAR = Doubt("unclear", "The boundary is unclear in this scan", Remedy.CHECK)
MISSED_POINTS = Doubt(
    "missed-points", "The boundary cannot pass through all the boundary points", "remove those that disagree"
)
AT_EDGE = Doubt(
    "out-of-view",
    "The gland reaches the edge of the image, so part of it may lie outside the field of view",
    "check that the whole study was scanned and copied",
)
FAR_POINT = Doubt(
    "far-point",
    "A boundary point lies far from any likely boundary",
    "check that each is on the gland's edge",
)
OFF_PLANE = Doubt(
    "off-plane", "Boundary points in other slices than the contour's were left out", "place them in its slice"
)
TURNED = Doubt("turned", "The probe lies at the side of this picture, so it was turned", Remedy.ORIENTATION)
OF_POINTS = (MISSED_POINTS.code, FAR_POINT.code)


def out_of_view(share: float) -> Doubt:
    """For a gland of which that share, from 0 to 1, lies beyond the field of view."""
    return Doubt(
        "out-of-view",
        f"About {share:.0%} of the gland seems to lie outside the field of view, so its size is a guess",
        "scan again with the whole gland in view",
    )


def unusual_size(size: str) -> Doubt:
    """For a size such as "310 mL"."""
    return Doubt(
        "unusual-size", f"A gland of {size} is very unusual, so the scale may be wrong", Remedy.SPACING
    )
