"""The named structures that a result holds, with their standard codes and colours."""

from dataclasses import dataclass
from typing import NamedTuple

from .arrays import Array

Colour = tuple[int, int, int]
_SLICER_TYPES = "Segmentation category and type - 3D Slicer General Anatomy list"
_SLICER_REGIONS = "Anatomic codes - DICOM master list"


class Code(NamedTuple):
    """A coded concept, as DICOM and Slicer's terminology give it. "SCT" is SNOMED CT."""

    scheme: str
    value: str
    meaning: str


class Term(NamedTuple):
    """What a structure is. ``role`` is what a planning system takes it for: its RT ROI Interpreted Type."""

    category: Code
    type: Code
    colour: Colour
    role: str = ""

    @property
    def slicer_entry(self) -> str:
        """As a segment's terminology tag holds it."""
        codes = ("^".join(self.category), "^".join(self.type))
        return "~".join((_SLICER_TYPES, *codes, "^^", _SLICER_REGIONS, "^^", "^^"))


def _organ(value: str, meaning: str, colour: Colour) -> Term:
    return Term(
        Code("SCT", "123037004", "Anatomical Structure"), Code("SCT", value, meaning), colour, "ORGAN"
    )


# The colours are those of Slicer's terminology, where it has one.
PROSTATE = _organ("41216001", "Prostate", (230, 158, 140))
URETHRA = _organ("13648007", "Urethra", (124, 186, 223))
MARGIN = Term(Code("DCM", "130041", "RT Target"), Code("SCT", "228793007", "PTV"), (230, 70, 70), "PTV")
TISSUE = Term(Code("SCT", "85756007", "Tissue"), Code("SCT", "85756007", "Tissue"), (128, 174, 128))
_LESION = Term(
    Code("SCT", "49755003", "Morphologically Altered Structure"),
    Code("SCT", "4147007", "Mass"),
    (144, 238, 144),
)
_BY_NAME = {
    "prostate": PROSTATE,
    "urethra": URETHRA,
    "ptv": MARGIN,
    "rectum": _organ("34402009", "Rectum", (204, 168, 143)),
    "bladder": _organ("89837001", "Bladder", (222, 154, 132)),
    "seminal vesicle": _organ("64739004", "Seminal Vesicle", (245, 172, 147)),
    "lesion": _LESION,
}


def term_of(name: str, slicer_entry: str = "") -> Term:
    """By the terminology that a user chose in Slicer, or else by a name such as "Rectum" or "lesion_2".

    Any other is just tissue, as a new segment is in Slicer.
    """
    codes = [Code(*each.split("^")) for each in slicer_entry.split("~")[1:3] if each.count("^") == 2]
    if len(codes) == 2 and codes[1].value not in ("", TISSUE.type.value):
        known = (term for term in _BY_NAME.values() if term.type[:2] == codes[1][:2])
        return next(known, Term(codes[0], codes[1], TISSUE.colour))
    return _BY_NAME.get(name.lower().replace("_", " ").strip(" 0123456789").removesuffix("s"), TISSUE)


@dataclass(frozen=True, eq=False)
class Structure:
    """Something outlined beside the gland.

    mask: uint8, shaped as the result's and on its grid.
    given_term: its codes and colour, where its name does not tell them.
    computed: whether it was made here from the gland or from points, and not drawn.

    >>> replace(result, structures=(Structure("Rectum", mask),))
    """

    name: str
    mask: Array
    given_term: Term | None = None
    computed: bool = False

    @property
    def term(self) -> Term:
        return self.given_term or term_of(self.name)
