"""Follow the gland through time, and up and down through a volume."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import logit

from ..arrays import Array
from ..scan import Scan
from ..shape.contour import area
from .fit import Fit, Fitter
from .planes import Planes

# Chances of a gland. Keeping hold takes less than taking hold, so that a contour does not flicker.
_KEEP, _TAKE = 0.35, 0.7
_JOLT = 0.15  # a fall in merit from one frame to the next that calls for a fresh search

_FARTHEST_MM = 70.0  # from the click to the end of the longest gland
_GIVE_UP_MM = 10.0  # of slices without a gland
_INDEPENDENT_MM = 4.0  # slices closer than this repeat each other's evidence
_ELONGATION = (1.0, 0.15)  # length over the diameter of the widest slice, and its spread, in simulated glands
_SMOOTH_MM = 1.5  # between slices: below the beam's thickness


class Tracker:
    """Fits each frame from the last. It lets go when the gland is gone, and looks for it again."""

    def __init__(self, fitter: Fitter, click_lps: Array | None) -> None:
        self._fitter, self._click_lps = fitter, click_lps
        self._last: Fit | None = None
        self._planes: Planes | None = None
        self._upright = False

    def step(self, scan: Scan, number: int = 0) -> Fit | None:
        """The next frame's fit, or None where there is no gland. The click belongs to the first frame."""
        if self._planes is None or not _same_picture(self._planes.scan, scan):
            self._planes, self._last, self._upright = Planes.of(scan), None, scan.to_patient is not None
        planes, last, click_lps = replace(self._planes, scan=scan), self._last, self._click_lps
        fit = None if last is None else self._fitter.following(last, planes, number)
        if fit is not None and (fit.verdict.gland < _KEEP or not fit.picture.frame.levels.any()):
            fit = None
        if fit is None or last is None or fit.verdict.merit < last.verdict.merit - _JOLT:
            fresh = self._fitter.first(planes, number, click_lps, self._upright)
            if fresh is not None and (click_lps is not None or fresh.verdict.gland >= _TAKE):
                fit = fresh if fit is None or fresh.verdict.merit > fit.verdict.merit else fit
        self._click_lps, self._last = None, fit
        if fit is not None:
            self._planes = fit.planes
            self._upright |= fit.verdict.merit >= _TAKE
        return fit


def whole_cine(fitter: Fitter, planes: Planes, click_lps: Array | None, clicked: int) -> dict[int, Fit]:
    """The frames that show the gland: the clicked one first, then those after it, then those before."""
    forwards = Tracker(fitter, click_lps)
    fits = [forwards.step(planes.scan, clicked)]
    backwards = copy(forwards)
    fits += [forwards.step(planes.scan, number) for number in range(clicked + 1, len(planes))]
    fits += [backwards.step(planes.scan, number) for number in reversed(range(clicked))]
    return {fit.number: fit for fit in fits if fit is not None}


def _same_picture(first: Scan, second: Scan) -> bool:
    """A tracked probe's pose changes with every frame; only a new size or scale is a new picture."""
    return bool(
        (first.size == second.size).all() and np.allclose(first.spacing_mm[:2], second.spacing_mm[:2], 0.01)
    )


def whole_gland(fitter: Fitter, start: Fit, including: Sequence[int] = ()) -> list[Fit]:
    """One fit for each slice from apex to base, in the planes' order, with at least those slices' numbers."""
    planes, thickness_mm = start.planes, start.planes.spacing_mm[2]
    first, last = min([start.number, *including]), max([start.number, *including])
    fits = [*_onwards(fitter, start, -1, first)[::-1], start, *_onwards(fitter, start, 1, last)]
    contours = np.stack([fit.contour for fit in fits])
    chances = np.clip([fit.verdict.gland for fit in fits], 0.02, 0.98)
    low, high = _extent(
        logit(chances), area(contours), thickness_mm, first - fits[0].number, last - fits[0].number
    )
    smooth = ndimage.gaussian_filter1d(
        contours[low:high], _SMOOTH_MM / planes.spacing_mm[2], axis=0, mode="nearest"
    )
    return [replace(fit, contour=contour) for fit, contour in zip(fits[low:high], smooth, strict=True)]


def _onwards(fitter: Fitter, start: Fit, direction: int, at_least: int) -> list[Fit]:
    planes, fits, empty_mm = start.planes, [start], 0.0
    for number in range(start.number + direction, len(planes) if direction > 0 else -1, direction):
        too_far = abs(number - start.number) * planes.spacing_mm[2] > _FARTHEST_MM
        if (too_far or empty_mm >= _GIVE_UP_MM) and (number - at_least) * direction > 0:
            break
        fits.append(fitter.following(fits[-1], planes, number))
        empty_mm = 0.0 if fits[-1].verdict.gland > 0.5 else empty_mm + planes.spacing_mm[2]
    return fits[1:]


def _extent(log_odds: Array, areas_mm2: Array, thickness_mm: float, first: int, last: int) -> tuple[int, int]:
    """The likeliest run of slices that holds ``first`` to ``last``, by each slice's evidence and its length.

    One slice seldom shows whether it is the last, but glands are about as long as they are wide.
    """
    evidence = np.append(0, np.cumsum(log_odds)) * min(thickness_mm / _INDEPENDENT_MM, 1)
    low, high = np.arange(first + 1)[:, None], np.arange(last + 1, len(evidence))
    diameter_mm = 2 * np.sqrt(np.max(areas_mm2[log_odds >= np.median(log_odds)]) / np.pi)
    surprise = np.log((high - low) * thickness_mm / diameter_mm / _ELONGATION[0]) / _ELONGATION[1]
    score = evidence[high] - evidence[low] - surprise**2 / 2
    row, column = np.unravel_index(score.argmax(), score.shape)
    return int(low[row, 0]), int(high[column])
