"""Follow the gland through time."""

from dataclasses import replace

import numpy as np

from ..aam.learned.strips import BLUR_MM, standardised
from ..arrays import Array
from ..scan import Scan
from .plane_fit import Fitter, PlaneFit
from .planes import Planes

# Chances of a gland. Keeping hold takes less than taking hold, so that a contour does not flicker.
_KEEP, _TAKE = 0.35, 0.7
_JOLT = 0.15  # a fall in merit from one frame to the next that calls for a fresh search
_ALIKE = 0.7  # correlation of two frames round the contour


class Tracker:
    """Fits each frame from the last. It looks afresh when the gland is gone, or the plane has changed."""

    def __init__(self, fitter: Fitter, click_lps: Array | None) -> None:
        self._fitter, self._click_lps = fitter, click_lps
        self._last: PlaneFit | None = None
        self._planes: Planes | None = None
        self._upright = False
        self._on_trust = False  # held on the user's word, the model never having been convinced

    def step(self, scan: Scan, number: int = 0) -> PlaneFit | None:
        """The next frame's fit, or None where there is no gland. The click belongs to the first frame."""
        if self._planes is None or not _same_picture(self._planes.scan, scan):
            self._planes, self._last, self._upright = Planes.of(scan), None, scan.to_patient is not None
        planes, last, click_lps = replace(self._planes, scan=scan), self._last, self._click_lps
        fit = None if last is None else self._fitter.following(last, planes, number)
        if last is not None and fit is not None and not _holds(last, fit, self._on_trust):
            fit = None
        if (
            fit is None
            or last is None
            or fit.plane != last.plane
            or fit.verdict.merit < last.verdict.merit - _JOLT
        ):
            fresh = self._fitter.first(planes, number, click_lps, self._upright)
            if fresh is not None and (click_lps is not None or fresh.verdict.gland >= _TAKE):
                fit = fresh if fit is None or fresh.verdict.merit > fit.verdict.merit else fit
        vouched = self._on_trust or click_lps is not None
        self._on_trust = vouched and fit is not None and fit.verdict.merit < _TAKE
        self._click_lps, self._last = None, fit
        if fit is not None:
            self._planes = fit.planes
            self._upright |= fit.verdict.merit >= _TAKE
        return fit


def _holds(last: PlaneFit, fit: PlaneFit, on_trust: bool) -> bool:
    """Whether the gland is still there.

    What the user clicked, though the model sees no gland in it, may be a phantom: that is followed, with its
    warning, for as long as it looks the same.
    """
    if not fit.picture.frame.levels.any():
        return False
    if fit.verdict.gland >= _KEEP or not on_trust:
        return fit.verdict.gland >= _KEEP
    centre = last.contour.mean()
    patch = centre + np.linspace(0.2, 1.4, 7)[:, None] * (last.contour - centre)
    echoes = np.stack([each.picture.sample(patch, blur_mm=BLUR_MM) for each in (last, fit)], axis=1)
    return float(np.prod(standardised(*echoes), axis=0).mean()) > _ALIKE * float(echoes[1].mean())


def _same_picture(first: Scan, second: Scan) -> bool:
    """A tracked probe's pose changes with every frame; only a new size or scale is a new picture."""
    return bool(
        (first.size == second.size).all() and np.allclose(first.spacing_mm[:2], second.spacing_mm[:2], 0.01)
    )
