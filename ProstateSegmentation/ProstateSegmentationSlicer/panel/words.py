"""Between the panel's user and the library: messages without command-line options, and typed numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from ..scans import Misread


class Notice(NamedTuple):
    """``remedy`` names the button that goes with the text. A ``calm`` one is news, and not a warning."""

    text: str
    remedy: str | None = None
    calm: bool = False


def noticeOf(sentences: Sequence[str], remedy: str | None = None) -> Notice:
    """The library words a remedy as an option of the command. Here a control takes its place."""
    lines = []
    for sentence in sentences:
        if worded := re.fullmatch(r"(?P<cause>.+)[:;] [^:;]*?[ (]--(?P<option>\w+)[^:;]*", sentence):
            option = worded["option"]
            remedy = remedy or (option if option in ("spacing", "orientation") else None)
            sentence = f"{worded['cause']}. {_advice(option)}".strip()
        lines.append(sentence)
    return Notice("\n".join(lines), remedy)


def _advice(option: str) -> str:
    if option == "preset":
        return _('Untick "Published method only", under Model file.')
    return _("Choose another Model, in step 1.") if option in ("method", "stack") else ""


def refusalNotice(refusal: Refusal) -> Notice:
    return noticeOf([str(refusal)], "reload" if isinstance(refusal, Misread) else refusal.remedy)


def typedNumber(text: str) -> float | None:
    """A number with a decimal point or comma; None if nothing was typed.

    A spin box would drop the mark that its locale does not use, and read 6,5 as 65.
    """
    text = text.strip()
    if not text:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise Refusal(
            _('"{text}" can be read in two ways: use a decimal point, or no mark.').format(text=text)
        )
    if not re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", text):
        raise Refusal(_('"{text}" is not a number: type one such as 6.5.').format(text=text))
    return float(text.replace(",", "."))
