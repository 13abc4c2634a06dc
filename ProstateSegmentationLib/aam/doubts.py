"""Why a 2D fit is not to be trusted."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .. import doubt
from ..frame import Frame
from ..shape.contour import as_points, contains, normals
from .fit import Fit
from .judge import View

SAGITTAL = "This looks like a sagittal view, and the 2D model knows axial ones only: turn the probe to axial."
ABSENT = "No prostate is seen in this frame."
NOT_HERE = "No prostate is seen at the click: click its centre, in an axial view."
TURNED = "The probe lies at the side of this picture, so it was turned: give --orientation if that is wrong."
OFF_PLANE = "Boundary points that lie in no segmented slice were left out: place them in the contour's slice."


@dataclass(frozen=True)
class Limits:
    """Set on simulated scans."""

    axial: float = 0.5  # the likelier view decides
    dice: float = 0.85  # expected; below it, two observers would agree better
    unseen_area: float = 0.15  # a fan often clips the corners, which costs less than this
    unseen_boundary: float = 0.4  # a fit may stop at the edge of the view instead of crossing it


_LIMITS = Limits()
_RINGS = np.sqrt(np.linspace(0.05, 0.95, 10))[:, None]  # of equal area


def doubts(fit: Fit) -> list[str]:
    """At most one sentence on what the picture shows, and one on how much of the gland is in it."""
    views, found = fit.verdict.views, []
    view = View.AXIAL if views[View.AXIAL] >= _LIMITS.axial else View(1 + int(np.argmax(views[1:])))
    if view == View.NOT_ULTRASOUND:
        return [doubt.NOT_ULTRASOUND]
    if fit.click is not None and not contains(fit.contour, fit.click):
        found.append(doubt.OFF_GLAND)
    elif view == View.SAGITTAL:
        found.append(SAGITTAL)
    elif view == View.NO_GLAND:
        found.append(doubt.NO_GLAND if fit.click is None else NOT_HERE)
    elif fit.verdict.dice < _LIMITS.dice:
        found.append(doubt.UNCLEAR)
    if share := _out_of_view(fit):
        found.append(doubt.out_of_view(share))
    return found


def _out_of_view(fit: Fit) -> float:
    """The share of the gland beyond the field of view, or zero if it is too little to matter."""
    centre, frame = fit.contour.mean(), fit.picture.frame
    points = as_points(
        np.vstack([centre + _RINGS * (fit.contour - centre), fit.contour + normals(fit.contour)])
    )

    def share(view: Frame) -> float:
        unseen = 1 - view.sample(points)[1]
        inside, boundary = float(unseen[:-1].mean()), float(unseen[-1].mean())
        cut = inside > _LIMITS.unseen_area or boundary > _LIMITS.unseen_boundary
        return max(inside, boundary / 2) if cut else 0.0

    # Fluid inside the gland is as black as the surround, yet in view.
    return share(frame) and share(Frame(ndimage.binary_fill_holes(frame.levels), frame.mm_to_index))
