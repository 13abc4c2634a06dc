"""The 2D method's entry points: an image, a cine, a volume's slice, or its stack of slices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from .. import doubts
from ..arrays import Array
from ..doubts import Refusal
from ..result import Result
from ..shape.contour import area
from ..shape.pull import TOLERANCE_MM
from .assemble import Reporter, curve_of, landmarks_of
from .contour_points import misses_mm, through
from .plane_doubts import ABSENT, OFF_PLANE, plane_doubts
from .plane_fit import Fitter, PlaneFit
from .planes import Planes
from .request import Request
from .tracking import whole_cine


def segment_planes(request: Request, stack: bool) -> Result:
    """See ``api.segment``. A cine's contour and measurements are those of the clicked frame."""
    fitter = Fitter.of(request)
    reporter = Reporter(fitter, request.center_lps, request.boundary_lps)
    if stack:
        return _stack(reporter, request)
    if request.scan.kind == "cine":
        return _cine(reporter, Planes.of(request.scan), request.frame or 0)
    fit, curve, warnings = _corrected(fitter, _one_plane(fitter, request), request.boundary_lps)
    return reporter.of_curves(fit.planes, {fit.number: curve}, fit.verdict.merit, warnings)


def track_planes(request: Request) -> list[Result]:
    """See ``api.track``. A volume's results follow the index of its axial axis."""
    fitter = Fitter.of(request)
    reporter = Reporter(fitter, request.center_lps, request.boundary_lps)
    if request.scan.kind == "volume":
        slices, _ = _slices(fitter, request)
        planes, fits = slices[0].planes, {fit.number: fit for fit in slices}
    else:
        planes = Planes.of(request.scan)
        fits = whole_cine(fitter, planes, request.center_lps, request.frame or 0)
    return [reporter.of_frame(planes, number, fits.get(number)) for number in range(len(planes))]


def mean_gland(request: Request) -> Result:
    """The baseline that ignores the image: the model's mean contour at the click, or mid-picture."""
    fitter, scan = Fitter.of(request), request.scan
    planes = Planes.of(scan)
    click, number = planes.locate(
        scan.lps((scan.size - 1) / 2) if request.center_lps is None else request.center_lps
    )
    numbers = range(len(planes)) if scan.kind == "cine" else [int(number)]
    curves = dict.fromkeys(numbers, curve_of(click + fitter.search.shapes.mean))
    return Reporter(fitter, request.center_lps, request.boundary_lps).of_curves(planes, curves, 0.0, [])


def _one_plane(fitter: Fitter, request: Request) -> PlaneFit:
    """An image's fit, or that of a volume's slice with what help the 3D model can give."""
    if request.scan.kind == "volume" and fitter.preset != "paper":
        from .stack import guide_for, held_by_volume, oriented_by

        try:
            guide = guide_for(request)
        except Refusal:  # such as a slab of a few slices, which may still hold a contour
            pass
        else:
            planes = Planes.of(oriented_by(guide, request.scan))
            return held_by_volume(fitter, fitter.asked_for(planes, request.center_lps), guide)
    return fitter.asked_for(_planes(request), request.center_lps)


def _planes(request: Request) -> Planes:
    """One slice cannot show that a volume's header is wrong about its axes, but the 3D model can."""
    scan = request.scan
    if scan.kind == "volume" and scan.to_patient is None:
        from .orientation import patient_axes

        to_patient, notes = patient_axes(scan, request.center_lps)
        scan = replace(scan, to_patient=to_patient, notes=(*scan.notes, *notes))
    return Planes.of(scan)


def _corrected(fitter: Fitter, fit: PlaneFit, boundary_lps: Array) -> tuple[PlaneFit, Array, list[str]]:
    """The fit bent through the user's points, its curve, and all that is doubtful about it."""
    (curve,), warnings = _through_points([fit], boundary_lps)
    if len(boundary_lps):
        fit = fitter.rejudged(fit, landmarks_of(curve))
    return fit, curve, plane_doubts(fit) + warnings


def _through_points(fits: Sequence[PlaneFit], boundary_lps: Array) -> tuple[Array, list[str]]:
    """The curves of consecutive planes, each through the points that lie in it."""
    planes, curves = fits[0].planes, curve_of(np.stack([fit.contour for fit in fits]))
    points, numbers = planes.locate(boundary_lps)
    rows = numbers - fits[0].number if planes.scan.kind == "volume" else np.zeros_like(numbers)
    here = (rows >= 0) & (rows < len(fits))
    warnings = [] if here.all() else [OFF_PLANE]
    if here.any():
        curves = through(curves, np.arange(len(fits)) * planes.spacing_mm[2], points[here], rows[here])
        if misses_mm(curves[rows[here]], points[here]).max() > TOLERANCE_MM:
            warnings.append(doubts.MISSED_POINTS)
    return curves, warnings


def _slices(fitter: Fitter, request: Request) -> tuple[list[PlaneFit], float]:
    """A volume's fits from end to end, and the 3D model's confidence. Its warnings join the scan's notes."""
    from .stack import guide_for, whole_gland

    guide = guide_for(request)
    scan = replace(request.scan, to_patient=guide.to_patient, notes=tuple(guide.warnings))
    return whole_gland(fitter, Planes.of(scan), guide), guide.confidence


def _stack(reporter: Reporter, request: Request) -> Result:
    fits, confidence = _slices(reporter.fitter, request)
    planes, widest = fits[0].planes, max(fits, key=lambda fit: area(fit.contour))
    curves, warnings = _through_points(fits, request.boundary_lps)
    if planes.scan.notes == tuple(request.scan.notes):  # the 3D model has not said it already
        warnings += plane_doubts(widest)
    by_number = {fit.number: curve for fit, curve in zip(fits, curves, strict=True)}
    return reporter.of_stack(planes, by_number, min(confidence, widest.verdict.merit), warnings)


def _cine(reporter: Reporter, planes: Planes, clicked: int) -> Result:
    fits = whole_cine(reporter.fitter, planes, reporter.center_lps, clicked)
    shown = next((fit.planes for fit in fits.values()), planes)
    curves: dict[int, Array] = {}
    frames_of = defaultdict(list)
    for number, fit in fits.items():
        points_lps = reporter.boundary_lps[:0] if curves else reporter.boundary_lps
        fit, curve, warnings = _corrected(reporter.fitter, fit, points_lps)
        curves[number] = shown.locate(fit.planes.lps(curve, number))[0]
        for warning in warnings:
            frames_of[warning].append(number)
    if len(fits) < len(planes):
        frames_of[ABSENT] = [number for number in range(len(planes)) if number not in fits]
    warnings = [f"{_frames(numbers)}: {warning}" for warning, numbers in frames_of.items()]
    confidence = float(np.mean([fit.verdict.merit for fit in fits.values()] or 0))
    return reporter.of_curves(shown, curves, confidence, warnings)


def _frames(numbers: list[int]) -> str:
    """Such as "Frames 0-3, 8", counted from zero as everywhere else."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:6])
    return f"Frame{'s' * (len(numbers) > 1)} {listed}{' and others' * (len(runs) > 6)}"
