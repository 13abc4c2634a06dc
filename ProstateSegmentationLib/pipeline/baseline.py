"""The mean gland at the click, the image ignored: what any method must beat."""

from ..aam.model import AamModel
from ..deformable.model import DeformableModel
from ..result import Result
from .assemble import begun, with_gland
from .orientation import patient_axes
from .plane import curve_of, with_curves
from .plane_fit import Fitter
from .planes import Planes
from .request import Request
from .volume import solid_on_grid

_PRESET = "mean shape"


def mean_gland(request: Request, method: str) -> Result:
    """Without a click, it lies in the middle of the scan."""
    scan = request.scan
    center = scan.lps((scan.size - 1) / 2) if request.center_lps is None else request.center_lps
    if method == AamModel.method:
        fitter, planes = Fitter.of(request), Planes.of(scan)
        click, number = planes.locate(center)
        numbers = range(len(planes)) if scan.kind == "cine" else [int(number)]
        result = begun(request, planes.to_patient, method, _PRESET, fitter.model.card.name, 0.0)
        return with_curves(
            result, planes, dict.fromkeys(numbers, curve_of(click + fitter.search.shapes.mean))
        )
    model, (to_patient, _) = request.model_of(DeformableModel), patient_axes(scan, center)
    star = model.prior.mean_star(to_patient @ center).subdivided()
    gland = solid_on_grid(scan, center, star.vertices @ to_patient, star.sphere.triangles, to_patient)
    return with_gland(begun(request, to_patient, method, _PRESET, model.card.name, 0.0), *gland, None)
