"""Between the panel's user and the library: doubts in the panel's own words, and typed numbers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy

WORDS = {
    Remedy.SPACING: _("check the scale, and set it if it is wrong"),
    Remedy.SLICE_STEP: _("check the distance between the slices, and set it if it is wrong"),
    Remedy.ORIENTATION: _("check the outline, and set the orientation if it is wrong"),
    Remedy.CLICK: _("click the centre of the prostate"),
    Remedy.CHECK: _("check the outline, and click on the true boundary where it is wrong"),
    Remedy.PLANE: _("check the picture's Plane, in step 1"),
    Remedy.METHOD_2D: _("choose a 2D Model, in step 1"),
    Remedy.MODEL: _("choose another model file"),
    Remedy.PRESET: _("choose a recommended Model, in step 1"),
    Remedy.GLAND: _("choose the segments that make up the gland"),
}

# The library's own speaks to someone who has typed coordinates.
_OUTSIDE = Doubt("outside-image", _("That point is outside the image"), _("place it inside"))


class Notice(NamedTuple):
    """A ``calm`` one is news, and not a warning. Its button is what a section offers for one of ``keys``."""

    text: str
    keys: tuple[str, ...] = ()
    calm: bool = False


def noticeOf(doubts: Iterable[Doubt], calm: bool = False) -> Notice:
    """One line for each, with the button of the first that has one."""
    doubts = [_OUTSIDE if doubt.code == _OUTSIDE.code else doubt for doubt in doubts]
    keys = tuple(key for doubt in doubts for key in (doubt.code, doubt.remedy))
    return Notice("\n".join(doubt.worded(WORDS) for doubt in doubts), keys, calm)


def typedNumber(text: str) -> float | None:
    """A number with a decimal point or comma; None if nothing was typed.

    A spin box would drop the mark that its locale does not use, and read 6,5 as 65.
    """
    text = text.strip()
    if not text:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        cause = _('"{text}" can be read in two ways').format(text=text)
        raise Refusal("ambiguous-number", cause, _("use a decimal point, or no mark"))
    if not re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", text):
        cause = _('"{text}" is not a number').format(text=text)
        raise Refusal("not-a-number", cause, _("type one such as 6.5"))
    return float(text.replace(",", "."))
