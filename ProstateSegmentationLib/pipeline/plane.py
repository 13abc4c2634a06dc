"""One picture through the 2D method: an image, a frame, or a slice of a volume."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .. import doubts, measure
from ..arrays import Array
from ..doubts import Doubt
from ..result import Result, Surface
from ..scan import Scan
from ..shape.contour import as_points, smooth_curve
from .assemble import NO_SURFACE, NO_TRIANGLES, begun, with_gland
from .plane_doubts import plane_doubts
from .plane_fit import Fitter, PlaneFit
from .planes import Planes
from .request import Request
from .uncertainty import CONTOUR, Boundary, Estimate, ring

_BETWEEN = 6  # vertices for each landmark: under 1 mm apart


def curve_of(landmarks: Array) -> Array:
    """The smooth outline through the landmarks."""
    return smooth_curve(landmarks, _BETWEEN)


def segment_image(request: Request) -> Result:
    fitter = Fitter.of(request)
    return plane_result(request, fitter, fitter.asked_for(Planes.of(request.scan), request.center_lps))


def corrected(fitter: Fitter, fit: PlaneFit, boundary_lps: Array) -> tuple[PlaneFit, Array, Estimate]:
    """The fit and its curve, bent through those of the user's points that lie in its plane."""
    curve, planes = curve_of(fit.contour), fit.planes
    center = curve.mean()
    points, numbers = planes.locate(boundary_lps)
    here = (numbers == fit.number) | (planes.scan.kind != "volume")
    spreads_mm = np.maximum(curve_of(fit.spreads_mm), fit.spreads_mm.min())
    boundary = Boundary(as_points(curve - center), ring(len(curve)), spreads_mm, CONTOUR)
    estimate = boundary.given(as_points(points[here] - center))
    if here.any():
        curve = center + (curve - center) * estimate.growth
        fit = fitter.rejudged(fit, curve[::_BETWEEN])
    found: list[Doubt] = [*plane_doubts(fit), *estimate.doubts, *[doubts.OFF_PLANE] * (not here.all())]
    if planes.axes[1] not in (1, Planes.of(planes.scan).axes[1]):
        found.append(doubts.TURNED)
    return fit, curve, estimate._replace(doubts=tuple(found))


def plane_result(request: Request, fitter: Fitter, fit: PlaneFit) -> Result:
    """On the grid of the fit's own scan."""
    fit, curve, estimate = corrected(fitter, fit, request.boundary_lps)
    return with_curves(begun_in(request, fitter, fit, curve), fit.planes, {fit.number: curve}, estimate)


def begun_in(request: Request, fitter: Fitter, fit: PlaneFit, curve: Array) -> Result:
    center = request.center_lps if fit.click is not None else fit.planes.lps(curve.mean(), fit.number)
    return begun(
        replace(request, scan=fit.planes.scan, center_lps=center), fit.planes.to_patient, fitter.model.method,
        fitter.preset, fitter.model.card.name, fit.verdict.merit, plane=fit.plane,
    )  # fmt: skip


def with_curves(
    result: Result, planes: Planes, curves: Mapping[int, Array], estimate: Estimate | None = None
) -> Result:
    """A mask with every plane's curve, and the contour and the figures of the first."""
    mask = np.zeros(planes.scan.pixels.shape, np.uint8)
    for number, curve in curves.items():
        planes.arranged(mask)[number] = planes.fill(curve)
    if not curves:
        return with_gland(result, mask, NO_SURFACE, None, 0.0)
    number, curve = next(iter(curves.items()))
    surface = Surface(planes.lps(planes.within(np.append(curve, curve[0])), number), NO_TRIANGLES)
    area_mm2 = measure.area_mm2(planes.arranged(mask)[number], result.index_to_lps, planes.axes[2])
    return with_gland(result, mask, surface, estimate, area_mm2)


def frame_result(
    request: Request, fitter: Fitter, planes: Planes, number: int, fit: PlaneFit | None
) -> Result:
    """One frame of a cine or slice of a volume, as an image of its own. Without a fit it is empty."""
    if fit is not None:
        return plane_result(request, fitter, replace(fit, planes=alone(fit.planes, number), number=0))
    planes = alone(planes, number)
    result = begun(
        replace(request, scan=planes.scan), planes.to_patient, fitter.model.method, fitter.preset,
        fitter.model.card.name, 0.0, [doubts.ABSENT],
    )  # fmt: skip
    return with_curves(result, planes, {})


def alone(planes: Planes, number: int) -> Planes:
    """One of the planes as a 2D scan that lies where it did, indexed as a slice of the scan's pixels."""
    scan, (across, down, through) = planes.scan, planes.axes
    if scan.kind == "image":
        return planes
    index_to_lps = scan.index_to_lps[:, [*sorted((across, down)), through, 3]]
    if scan.kind == "volume":
        index_to_lps[:, 3] += number * index_to_lps[:, 2]
    pixels = np.moveaxis(scan.pixels, 2 - through, 0)[number]
    image = Scan(pixels, index_to_lps, "image", scan.to_patient, scan.notes, patient_id=scan.patient_id)
    return Planes(image, (0, 1, 2) if across < down else (1, 0, 2), planes.flips)
