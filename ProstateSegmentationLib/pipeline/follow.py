"""Segment a live stream, whose frames arrive one at a time."""

from pathlib import Path

from ..arrays import Point
from ..doubts import Refusal
from ..io.model_file import Model
from ..options import check_choices
from ..result import Result
from ..scan import Scan
from .assemble import Reporter
from .plane_fit import Fitter
from .planes import Planes
from .request import Request, checked_point, checked_points
from .tracking import Tracker


class Follower:
    """Starts from a click in the first frame or, without one, finds the gland. Later frames follow on."""

    def __init__(
        self,
        center_lps: Point | None = None,
        *,
        model: str | Path | Model | None = None,
        preset: str | None = None,
    ) -> None:
        self._center_lps, self._model, self._preset = center_lps, model, preset or "default"
        check_choices("aam", self._preset)
        self._started: tuple[Tracker, Reporter] | None = None

    def step(self, scan: Scan) -> Result:
        """The gland in the next frame. If it is absent or lost, the mask is empty and a warning says so."""
        if scan.kind != "image":
            raise Refusal(f"A stream is followed frame by frame, and this is a {scan.kind}: use track.")
        if self._started is None:
            click = None if self._center_lps is None else checked_point(scan, self._center_lps, "centre")
            request = Request(scan, click, checked_points(scan, None), self._model, self._preset)
            fitter = Fitter.of(request)
            self._started = Tracker(fitter, click), Reporter(fitter, click, request.boundary_lps)
        tracker, reporter = self._started
        return reporter.of_frame(Planes.of(scan), 0, tracker.step(scan))
