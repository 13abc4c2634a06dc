"""The gland through time: a whole cine, or a live stream whose frames arrive one by one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import numpy as np

from .. import doubts
from ..arrays import Point
from ..card import Model
from ..doubts import Doubt, Refusal
from ..io.model_file import running
from ..options import check_choices
from ..result import Result
from ..scan import Scan
from .plane import begun_in, corrected, frame_result, with_curves
from .plane_fit import Fitter, PlaneFit
from .planes import Planes
from .request import Request, checked_request
from .screen import ScreenView
from .tracking import Tracker

State = TypeVar("State")
Found = TypeVar("Found")


def walk(
    state: State, step: Callable[[State, int], Found], count: int, first: int
) -> Iterator[tuple[int, Found]]:
    """Step through the clicked frame, those after it, then those before, each way from its state."""
    yield first, step(state, first)
    for numbers in (range(first + 1, count), range(first - 1, -1, -1)):
        own = copy(state)
        for number in numbers:
            yield number, step(own, number)


def _fits(request: Request, fitter: Fitter, planes: Planes) -> dict[int, PlaneFit]:
    """The frames that show the gland, the clicked one first."""
    tracker = Tracker(fitter, request.center_lps)
    steps = walk(tracker, lambda own, number: own.step(planes.scan, number), len(planes), request.frame or 0)
    fits = {number: fit for number, fit in steps if fit is not None}
    if not fits and not any(planes.picture(n).frame.levels.any() for n in range(len(planes))):
        raise doubts.BLANK.refusal()
    return fits


def track_frames(request: Request) -> list[Result]:
    fitter, planes = Fitter.of(request), Planes.of(request.scan)
    fits = _fits(request, fitter, planes)
    return [frame_result(request, fitter, planes, number, fits.get(number)) for number in range(len(planes))]


def segment_cine(request: Request) -> Result:
    """Every frame's mask. The contour, the figures and the boundary points are the clicked frame's."""
    fitter, planes = Fitter.of(request), Planes.of(request.scan)
    fits = _fits(request, fitter, planes)
    frames_of: dict[Doubt, list[int]] = defaultdict(list)
    bent = [
        corrected(fitter, fit, request.boundary_lps[: 0 if n else None])
        for n, fit in enumerate(fits.values())
    ]
    for fit, _, estimate in bent:
        for doubt in dict.fromkeys(estimate.doubts):
            frames_of[doubt].append(fit.number)
    if len(fits) < len(planes):
        frames_of[doubts.ABSENT] = [number for number in range(len(planes)) if number not in fits]
    found = tuple(replace(doubt, cause=f"{_frames(ns)}: {doubt.cause}") for doubt, ns in frames_of.items())
    if not bent:
        empty = frame_result(request, fitter, planes, 0, None)
        return with_curves(replace(empty, doubts=(*planes.scan.notes, *found)), planes, {})
    first, curve, estimate = bent[0]
    curves = {fit.number: first.planes.locate(fit.planes.lps(each, fit.number))[0] for fit, each, _ in bent}
    confidence = float(np.mean([fit.verdict.merit for fit in fits.values()]))
    result = replace(begun_in(request, fitter, first, curve), confidence=confidence)
    return with_curves(result, first.planes, curves, estimate._replace(doubts=found))


def _frames(numbers: list[int]) -> str:
    """Such as "Frames 0-3, 8", counted from zero as everywhere else."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:6])
    return f"Frame{'s' * (len(numbers) > 1)} {listed}{' and others' * (len(runs) > 6)}"


class Follower:
    """Segments a live stream. It starts from a click in the first frame or, without one, finds the gland.

    The arguments are ``segment``'s. A copy follows on by itself from where the original is.

    >>> follower = Follower()
    >>> areas_mm2 = [follower.step(scan).area_mm2 for scan in frames]
    """

    def __init__(
        self,
        center_lps: Point | None = None,
        *,
        model: str | Path | Model | None = None,
        preset: str | None = None,
        plane: str | None = None,
    ) -> None:
        check_choices("aam", preset or "default", plane)
        self._center_lps, self._options = center_lps, (model, preset, None, plane)
        self._started: tuple[Request, Fitter, Tracker] | None = None

    def __copy__(self) -> "Follower":
        other = Follower(self._center_lps)
        other._options = self._options
        other._started = self._started and (*self._started[:2], copy(self._started[2]))
        return other

    def step(self, scan: Scan) -> Result:
        """The gland in the next frame. If it is absent or lost, the mask is empty and a warning says so."""
        if scan.kind != "image":
            raise Refusal(
                "not-a-frame", f"A stream is followed frame by frame, and this is a {scan.kind}", "use track"
            )
        view = ScreenView.clicked(scan, self._center_lps if len(scan.regions) > 1 else None)
        if self._started is None:
            request = checked_request(view.scan, self._center_lps, None, "aam", *self._options)
            fitter = Fitter.of(request)
            self._started = request, fitter, Tracker(fitter, request.center_lps)
        request, fitter, tracker = self._started
        with running(request.model):
            return view.on_screen(
                frame_result(request, fitter, Planes.of(view.scan), 0, tracker.step(view.scan))
            )
