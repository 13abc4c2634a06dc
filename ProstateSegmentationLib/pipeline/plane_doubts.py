"""Why a 2D fit is not to be trusted, apart from a wide range, which ``uncertainty`` warns of."""

from dataclasses import dataclass, replace

import numpy as np

from .. import doubts
from ..aam.learned.quality import Content, hidden_share
from ..doubts import Doubt, Remedy
from ..shape.contour import area, contains, normals
from .plane_fit import PlaneFit

AXIAL_ONLY = Doubt("axial-only", "This is a sagittal view, and the model knows axial ones only", Remedy.MODEL)
AT_EDGE = replace(doubts.AT_EDGE, remedy="check that the whole gland is in view")
NOT_HERE = Doubt("not-here", "No prostate is seen at the click", Remedy.CLICK)


@dataclass(frozen=True)
class Limits:
    """Beyond these, the user is warned."""

    gland: float = 0.5  # the likelier content decides
    sure: float = 0.7  # of a gland
    rim: float = 0.8  # of the way out: a fit stretches to take in a click just beside the gland
    hidden: float = 0.1  # a fan often clips the corners, which costs less than this
    edge_mm: float = 3.0  # a fit of a gland that is cut off stops within this of the cut
    at_edge: float = 2.5  # landmarks, some 12 mm of the contour
    misscaled: float = 0.3  # chance; no real picture at its true scale comes near it
    largest_mm2: float = 4500.0  # the widest section of a 200 mL gland


_LIMITS = Limits()


def plane_doubts(fit: PlaneFit) -> list[Doubt]:
    """At most one doubt each of the scale, of what the picture shows, and of how much is in view."""
    verdict, found = fit.verdict, []
    views = verdict.views
    view = Content(int(np.argmax(views[:2]) if verdict.gland >= _LIMITS.gland else 2 + np.argmax(views[2:])))
    if view == Content.NOT_ULTRASOUND:
        return [doubts.NOT_ULTRASOUND]
    if verdict.misscaled > _LIMITS.misscaled or area(fit.contour) > _LIMITS.largest_mm2:
        size = f"{np.ptp(fit.contour.real):.0f} x {np.ptp(fit.contour.imag):.0f} mm"
        found.append(doubts.unusual_size(size))
    centre = fit.contour.mean()
    if fit.click is not None and not contains(_LIMITS.rim * (fit.contour - centre), fit.click - centre):
        found.append(doubts.OFF_GLAND)
    elif view == Content.TURNED or (view == Content.SAGITTAL and fit.plane == "axial"):
        found.append(doubts.WRONG_AXES)
    elif view == Content.SAGITTAL and verdict.axial_only:
        found.append(AXIAL_ONLY)
    elif verdict.gland < _LIMITS.sure:
        found.append(doubts.NO_GLAND if fit.click is None else NOT_HERE)
    # A fit may cross the edge of the view, or stop short of it, which only the verdict can tell.
    known = view == Content.AXIAL or (view == Content.SAGITTAL and not verdict.axial_only)
    hidden = max(hidden_share(fit.picture, fit.contour), verdict.hidden * known)
    if hidden > _LIMITS.hidden:
        found.append(doubts.out_of_view(hidden))
    elif _landmarks_at_edge(fit) > _LIMITS.at_edge:
        found.append(AT_EDGE)
    return found


def _landmarks_at_edge(fit: PlaneFit) -> float:
    """On the flanks alone: a whole gland often meets the probe behind, and the picture's end in front."""
    outward = normals(fit.contour)
    unseen = 1 - fit.picture.sample(fit.contour + _LIMITS.edge_mm * outward)[1]
    return float(unseen @ ((outward.imag > -0.8) & (outward.imag < 0.45)))
