"""A volume slice by slice.

One slice seldom shows whether it is the last: past the base and the apex, bladder wall and sphincter look
like more gland. So by default the slices are cut from the 3D fit. The 2D search runs alone where the user has
asked for the paper's method or for a 2D model.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from .. import doubts, measure
from ..arrays import Array
from ..deformable.model import DeformableModel
from ..doubts import Doubt, Refusal, Remedy
from ..io.model_file import load_model
from ..result import Result
from ..shape.contour import area, overlap
from .assemble import begun
from .edited import edited_result
from .follow import walk
from .orientation import REORIENTED, patient_axes
from .plane import alone, curve_of, frame_result, plane_result, with_curves
from .plane_fit import Fitter, PlaneFit
from .planes import Planes
from .request import Request
from .volume import segment_volume

_MID_GLAND = 0.8  # of the widest section, above which a slice needs no help
_LEAST_CHANCE = 0.35  # of a gland, below which the 2D search has left it
_LEAST_OVERLAP = 0.6  # with the slice before, below which the contour has jumped to something else
_LONGEST = 0.45  # of the gland's width, that it reaches from its widest slice towards either end
_ENDS_GUESSED = {"default": (0.65, 1.25), "paper": (0.5, 1.8)}  # a 2D stack's range, from real scans
ENDS_UNSURE = Doubt("unsure-ends", "The 2D method alone cannot tell well where the gland ends", Remedy.CHECK)


def segment_slice(request: Request) -> Result:
    """One axial slice. Towards an end of a gland that the 3D model is sure of, it is that model's."""
    fitter, whole = Fitter.of(request), None
    if not request.searches_alone:
        with suppress(Refusal):  # such as a slab of a few slices, which may still hold a contour
            whole = segment_volume(replace(request, boundary_lps=request.boundary_lps[:0]), stack=True)
    planes = _upright(request, whole)
    fit = fitter.asked_for(planes, request.center_lps)
    result = plane_result(request, fitter, fit)
    if whole is None:
        return _naming_the_detector(result)
    both = replace(result, model=f"{result.model} + {whole.model}")
    if doubts.WRONG_AXES in whole.doubts:  # which a whole volume shows better than one slice
        return replace(both, doubts=tuple(dict.fromkeys([*result.doubts, doubts.WRONG_AXES])))
    masks = planes.arranged(whole.mask)
    share = _shares(masks)[fit.number]
    if share >= _MID_GLAND or set(whole.doubts) - {*planes.scan.notes, doubts.OFF_GLAND}:
        return _naming_the_detector(result)
    if not share:
        return replace(both, confidence=0.0, doubts=(*planes.scan.notes, doubts.OFF_GLAND))
    mask = np.zeros_like(whole.mask)
    planes.arranged(mask)[fit.number] = masks[fit.number]
    here = planes.locate(request.boundary_lps)[1] == fit.number
    found = (*planes.scan.notes, *[doubts.OFF_PLANE] * (not here.all()))
    section = replace(both, doubts=found, confidence=_section_dice(whole, share), area_range_mm2=None)
    return edited_result(section, mask, request.boundary_lps[here])


def _shares(masks: Array) -> Array:
    """Each slice's area over the widest one's."""
    sizes = np.count_nonzero(masks, axis=(1, 2))
    return sizes / max(sizes.max(), 1)


def _section_dice(whole: Result, share: float) -> float:
    """An error of so many mm costs a disc two thirds of the Dice that it costs a ball of the same radius."""
    return max(1 - 2 / 3 * (1 - whole.confidence) / share**0.5, 0) if share else 0.0


def _upright(request: Request, whole: Result | None = None) -> Planes:
    """One slice cannot show that a volume's header is wrong about its axes, but the 3D model can."""
    scan = request.scan
    if whole is not None:
        to_patient, notes = whole.to_patient, tuple(each for each in whole.doubts if each == REORIENTED)
    else:
        to_patient, notes = patient_axes(scan, request.center_lps)
    return Planes.of(replace(scan, to_patient=to_patient, notes=(*scan.notes, *notes)))


def _naming_the_detector(result: Result) -> Result:
    if REORIENTED not in result.doubts:
        return result
    return replace(result, model=f"{result.model} + {load_model(DeformableModel).card.name}")


def searched_stack(request: Request) -> Result:
    """The 2D search from slice to slice, as a solid. Boundary points then bend that solid."""
    fitter, planes = Fitter.of(request), _upright(request)
    fits = _followed(fitter, fitter.asked_for(planes, request.center_lps))
    first, no_points = next(iter(fits.values())), request.boundary_lps[:0]
    result = plane_result(replace(request, boundary_lps=no_points), fitter, first)
    mask = with_curves(result, planes, {number: curve_of(fit.contour) for number, fit in fits.items()}).mask
    volume_ml = measure.volume_ml(mask, result.index_to_lps)
    low, high = _ENDS_GUESSED[fitter.preset]
    result = replace(
        result, stack=True, volume_ml=volume_ml, volume_range_ml=(low * volume_ml, high * volume_ml),
        doubts=(*result.doubts, ENDS_UNSURE),
    )  # fmt: skip
    return _naming_the_detector(edited_result(result, mask, request.boundary_lps))


def _followed(fitter: Fitter, first: PlaneFit) -> dict[int, PlaneFit]:
    """Each slice from its neighbour, both ways from the first, for as long as there is gland."""
    planes = first.planes
    reach = _LONGEST * np.ptp(first.contour.real) / planes.spacing_mm[2]

    def step(last: list[PlaneFit | None], number: int) -> PlaneFit | None:
        if last[0] is not None and number != first.number:
            fit = fitter.following(last[0], planes, number)
            holds = (
                fit.verdict.gland >= _LEAST_CHANCE and overlap(fit.contour, last[0].contour) >= _LEAST_OVERLAP
            )
            last[0] = fit if holds and abs(number - first.number) <= reach and area(fit.contour) > 0 else None
        return last[0]

    start: list[PlaneFit | None] = [first]
    return {number: fit for number, fit in walk(start, step, len(planes), first.number) if fit is not None}


def track_slices(request: Request) -> list[Result]:
    """The stack, one result for each slice, in the order of the axial axis's index."""
    if request.searches_alone:
        fitter, planes = Fitter.of(request), _upright(request)
        fits = _followed(fitter, fitter.asked_for(planes, request.center_lps))
        return [frame_result(request, fitter, planes, n, fits.get(n)) for n in range(len(planes))]
    whole = segment_volume(request, stack=True)
    planes = _upright(request, whole)
    masks = np.moveaxis(whole.mask, 2 - planes.axes[2], 0)
    results = []
    for number, (mask, share) in enumerate(zip(masks, _shares(masks), strict=True)):
        plane = alone(planes, number)
        result = begun(
            replace(request, scan=plane.scan), plane.to_patient, whole.method, whole.preset, whole.model,
            _section_dice(whole, share), whole.doubts if share else [doubts.ABSENT],
        )  # fmt: skip
        results.append(edited_result(result, mask))
    return results
