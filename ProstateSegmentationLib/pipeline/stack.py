"""Follow the gland up and down through a volume, from one slice's contour to the next.

One slice seldom shows whether it is the last: past the base and the apex, bladder wall and sphincter look
like more gland. So the 3D model says where the gland ends and how it tapers, and the 2D search says where
the boundary is, the more so the wider the slice.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .. import doubts
from ..aam.learned.quality import Content, Verdict
from ..aam.shapes import LANDMARKS
from ..arrays import Array
from ..deformable.trust import TRUSTED_DICE
from ..result import Result
from ..scan import Scan
from ..shape.contour import area, landmarks, outline
from .orientation import REORIENTED
from .plane_fit import Fitter, PlaneFit
from .planes import Planes
from .request import Request
from .volume import segment_volume

_CENTRAL_MM = 5.0  # a click in a slice farther than this from the gland's middle misleads the 3D fit
_MID_GLAND = 0.8  # of the widest section, above which a slice needs no help
_SMOOTH_MM = 1.5  # between slices: below the beam's thickness


def guide_for(request: Request) -> Result:
    """The bundled 3D model's gland, with its warnings and the patient's axes."""
    request = replace(request, model=None, preset="default")
    guide = segment_volume(request)
    middle_lps = guide.surface.vertices.mean(axis=0)
    if abs(guide.to_patient[2] @ (middle_lps - guide.center_lps)) <= _CENTRAL_MM:
        return guide
    other = segment_volume(replace(request, scan=oriented_by(guide, request.scan), center_lps=None))
    i, j, k = np.rint(request.scan.ijk(guide.center_lps)).clip(0, request.scan.size - 1).astype(int)
    return other if other.mask[k, j, i] and other.confidence > guide.confidence else guide


def oriented_by(guide: Result, scan: Scan) -> Scan:
    """The scan with the guide's axes, and the note if they overrule its header."""
    notes = [each for each in guide.warnings if each.startswith(REORIENTED) and each not in scan.notes]
    return replace(scan, to_patient=guide.to_patient, notes=(*scan.notes, *notes))


def held_by_volume(fitter: Fitter, fit: PlaneFit, guide: Result) -> PlaneFit:
    """One slice's fit or, towards an end of a gland that the 3D model is sure of, that slice of a stack."""
    if doubts.WRONG_AXES in guide.doubts:  # which a whole volume shows better than one slice
        return replace(
            fit, verdict=fit.verdict._replace(views=np.eye(len(Content))[Content.TURNED]), held=True
        )
    masks = fit.planes.arranged(guide.mask)
    sizes = np.count_nonzero(masks, axis=(1, 2))
    share = sizes[fit.number] / max(sizes.max(), 1)
    # The slice's own checks cover the click and the points. Any other doubt is of the guide itself.
    doubted = set(guide.warnings) - set(
        map(str, (*fit.planes.scan.notes, doubts.OFF_GLAND, doubts.MISSED_POINTS))
    )
    if doubted or guide.confidence < TRUSTED_DICE or share >= _MID_GLAND:
        return fit
    views = np.eye(len(Content))[Content.AXIAL if share else Content.NO_GLAND]
    if not share:
        return replace(fit, verdict=fit.verdict._replace(views=views), held=True)
    section = _section(masks[fit.number], fit.planes)
    contour = section + share**2 * (fitter.search.from_contour(fit.picture, section) - section)
    # An error of so many mm costs a disc two thirds of the Dice that it costs a ball of the same radius.
    dice = max(1 - 2 / 3 * (1 - guide.confidence) / share**0.5, 0)
    return replace(fit, contour=contour, verdict=Verdict(views, dice, hidden=0.0), held=True)


def _section(mask: Array, planes: Planes) -> Array:
    return landmarks(outline(mask, planes.spacing_mm[:2]), LANDMARKS)


def whole_gland(fitter: Fitter, planes: Planes, guide: Result) -> list[PlaneFit]:
    """One fit for each slice of the guide, in the planes' order."""
    masks = planes.arranged(guide.mask)
    sizes = np.count_nonzero(masks, axis=(1, 2))
    if not sizes.any():
        raise doubts.NO_GLAND.refusal()
    runs, _ = ndimage.label(sizes)  # a thin tip can miss every voxel of one slice and not of the next
    numbers = np.flatnonzero(runs == runs[sizes.argmax()]).tolist()
    sections = np.stack([_section(masks[n], planes) for n in numbers])
    pictures = [planes.picture(number, complex(sections.mean())) for number in numbers]
    trust = (area(sections) / area(sections).max()) ** 2
    changes: Array = np.zeros_like(sections)

    def follow(row: int, last: int) -> None:
        found = fitter.search.from_contour(pictures[row], sections[row] + changes[last])
        changes[row] = trust[row] * (found - sections[row])

    first = int(np.abs(numbers - planes.locate(guide.center_lps)[1]).argmin())
    for row in range(first, len(numbers)):
        follow(row, max(row - 1, first))
    for row in reversed(range(first)):
        follow(row, row + 1)
    sigma = _SMOOTH_MM / planes.spacing_mm[2]
    contours = sections + ndimage.gaussian_filter1d(changes, sigma, axis=0, mode="nearest")
    return [
        PlaneFit(planes, number, picture, contour, fitter.model.quality(picture, contour))
        for number, picture, contour in zip(numbers, pictures, contours, strict=True)
    ]
