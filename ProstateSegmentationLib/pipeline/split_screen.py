"""A screen that shows an axial and a sagittal picture together."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..card import Model
from ..doubts import Refusal
from ..result import Result
from ..scan import Region, Scan
from .plane import segment_image
from .request import checked_request
from .screen import ScreenView

_CLEAR = 0.8  # the confidence, in both pictures, at which the other layout is not tried
_LEAST = 0.45  # below this, a half shows no gland
_STRADDLING = 0.15  # of a gland on either side of the parting line, which two pictures never share
_MIDDLE = 0.12  # the two pictures meet within this share of the screen from its middle


def split_screen(scan: Scan, model: str | Path | Model | None = None) -> list[tuple[Scan, Result]]:
    """The axial picture and the sagittal one: each as the screen with that one region, and its gland.

    ``segment`` takes such a scan, to correct its outline.
    """
    if scan.kind != "image":
        raise Refusal(
            "not-a-picture", f"A split screen is one picture, and this is a {scan.kind}", "give two pictures"
        )
    best: list[tuple[Scan, Result]] = []

    def sureness(pair: list[tuple[Scan, Result]]) -> float:
        return min((result.confidence for _, result in pair), default=0.0)

    for regions in _layouts(scan):
        with suppress(Refusal):  # a blank half
            pair = sorted(
                (_segmented(scan, region, model) for region in regions), key=lambda each: each[1].plane or ""
            )
            if pair[0][1].plane != pair[1][1].plane and sureness(pair) > max(sureness(best), _LEAST):
                best = pair
        if sureness(best) > _CLEAR:
            break
    if not best or (len(scan.regions) < 2 and _straddled(scan, best[0][0].regions[0], sureness(best), model)):
        cause = "This screen does not seem to show both an axial and a sagittal prostate"
        raise Refusal("no-split-screen", cause, "give the other picture too")
    return best


def _straddled(scan: Scan, half: Region, confidence: float, model: str | Path | Model | None) -> bool:
    """Whether the screen is likelier one picture, whose gland the parting line has cut in two."""
    view = ScreenView.clicked(scan, None)
    whole = view.on_screen(segment_image(checked_request(view.scan, None, None, "aam", model)))
    share = whole.mask[half.window].sum() / max(whole.mask.sum(), 1)
    return bool(whole.confidence > confidence - 0.1 and _STRADDLING < share < 1 - _STRADDLING)


def _segmented(scan: Scan, region: Region, model: str | Path | Model | None) -> tuple[Scan, Result]:
    screen = replace(scan, index_to_lps=region.index_to_lps, regions=(region,))
    view = ScreenView.clicked(screen, None)
    return screen, view.on_screen(segment_image(checked_request(view.scan, None, None, "aam", model)))


def _layouts(scan: Scan) -> list[tuple[Region, Region]]:
    """The file's own two regions or else halves, side by side and one above the other: the likelier first."""
    if len(scan.regions) > 1:
        return [(scan.regions[0], scan.regions[1])]
    rows, columns = scan.pixels.shape
    whole = scan.regions[0] if scan.regions else Region(range(columns), range(rows), scan.index_to_lps)
    pixels = scan.pixels[whole.window]
    left, right = _halves(whole.columns, pixels[::4].std(axis=0))
    top, bottom = _halves(whole.rows, pixels[:, ::4].std(axis=1))
    beside = replace(whole, columns=left), replace(whole, columns=right)
    above = replace(whole, rows=top), replace(whole, rows=bottom)
    return [beside, above] if len(whole.columns) > len(whole.rows) else [above, beside]


def _halves(span: range, busy: np.ndarray) -> tuple[range, range]:
    """Parted at the plainest line near the middle."""
    off = abs(np.linspace(-0.5, 0.5, len(span)))
    gap = int(np.argmin(np.where(off <= max(_MIDDLE, off.min()), busy + off * busy.max(), np.inf)))
    return span[:gap], span[gap:]
