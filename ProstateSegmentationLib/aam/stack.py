"""Follow the gland up and down through a volume, from one slice's contour to the next.

One slice seldom shows whether it is the last: past the base and the apex, bladder wall and sphincter look
like more gland. So the 3D model says where the gland ends and how it tapers, and the 2D search says where
the boundary is, the more so the wider the slice.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .. import doubt
from ..arrays import Array
from ..deformable.segment import segment_volume
from ..messages import Refusal
from ..request import Request
from ..result import Result
from ..shape.contour import area, landmarks, outline
from .fit import Fit, Fitter
from .planes import Planes
from .shapes import LANDMARKS

_CENTRAL_MM = 5.0  # a click in a slice farther than this from the gland's middle misleads the 3D fit
_SMOOTH_MM = 1.5  # between slices: below the beam's thickness


def guide_for(request: Request) -> Result:
    """The bundled 3D model's gland, with its warnings and the patient's axes."""
    request = replace(request, model=None, preset="default")
    guide = segment_volume(request)
    middle_lps = guide.surface.vertices.mean(axis=0)
    if abs(guide.to_patient[2] @ (middle_lps - guide.center_lps)) <= _CENTRAL_MM:
        return guide
    other = segment_volume(replace(request, center_lps=None))
    i, j, k = np.rint(request.scan.ijk(guide.center_lps)).clip(0, request.scan.size - 1).astype(int)
    return other if other.mask[k, j, i] and other.confidence > guide.confidence else guide


def whole_gland(fitter: Fitter, planes: Planes, guide: Result) -> list[Fit]:
    """One fit for each slice of the guide, in the planes' order."""
    masks = planes.arranged(guide.mask)
    sizes = np.count_nonzero(masks, axis=(1, 2))
    if not sizes.any():
        raise Refusal(doubt.NO_GLAND, "click")
    runs, _ = ndimage.label(sizes)  # a thin tip can miss every voxel of one slice and not of the next
    numbers = np.flatnonzero(runs == runs[sizes.argmax()]).tolist()
    sections = np.stack([landmarks(outline(masks[n], planes.spacing_mm[:2]), LANDMARKS) for n in numbers])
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
        Fit(planes, number, picture, contour, fitter.model.judge(picture, contour))
        for number, picture, contour in zip(numbers, pictures, contours, strict=True)
    ]
