"""Why a 2D fit is not to be trusted."""

from dataclasses import dataclass

import numpy as np

from .. import doubts
from ..aam.learned.quality import Content, hidden_share
from ..shape.contour import contains
from .plane_fit import PlaneFit

SAGITTAL = "This looks like a sagittal view, and the 2D model knows axial ones only: turn the probe to axial."
ABSENT = "No prostate is seen in this frame."
NOT_HERE = "No prostate is seen at the click: click its centre, in an axial view."
TURNED = "The probe lies at the side of this picture, so it was turned: give --orientation if that is wrong."
OFF_PLANE = "Boundary points that lie in no segmented slice were left out: place them in the contour's slice."


@dataclass(frozen=True)
class Limits:
    """Beyond these, the user is warned."""

    axial: float = 0.5  # the likelier view decides
    sure: float = 0.7  # of an axial view; without a click, of the gland times the Dice to expect
    dice: float = 0.85  # expected; below it, two observers would agree better
    rim: float = 0.8  # of the way out: a fit stretches to take in a click just beside the gland
    hidden: float = 0.1  # a fan often clips the corners, which costs less than this


_LIMITS = Limits()


def plane_doubts(fit: PlaneFit) -> list[str]:
    """At most one sentence on what the picture shows, and one on how much of the gland is in it."""
    views, found = fit.verdict.views, []
    view = Content.AXIAL if views[Content.AXIAL] >= _LIMITS.axial else Content(1 + int(np.argmax(views[1:])))
    if view == Content.NOT_ULTRASOUND:
        return [doubts.NOT_ULTRASOUND]
    centre = fit.contour.mean()
    if fit.click is not None and not contains(_LIMITS.rim * (fit.contour - centre), fit.click - centre):
        found.append(doubts.OFF_GLAND)
    elif view == Content.SAGITTAL:
        found.append(SAGITTAL)
    elif view == Content.TURNED:
        found.append(doubts.WRONG_AXES)
    elif view == Content.NO_GLAND:
        found.append(doubts.NO_GLAND if fit.click is None else NOT_HERE)
    elif fit.verdict.dice < _LIMITS.dice or views[Content.AXIAL] < _LIMITS.sure:
        found.append(doubts.UNCLEAR)
    elif fit.click is None and fit.verdict.gland * fit.verdict.dice < _LIMITS.sure:
        found.append(doubts.NO_GLAND)  # nobody has vouched for this place
    # A fit may cross the edge of the view, or stop short of it, which only the judge can tell.
    hidden = max(hidden_share(fit.picture, fit.contour), fit.verdict.hidden * (view == Content.AXIAL))
    if hidden > _LIMITS.hidden:
        found.append(doubts.out_of_view(hidden))
    return found
