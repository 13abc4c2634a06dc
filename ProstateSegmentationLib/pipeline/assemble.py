"""The one place where a ``Result`` is made and its figures are taken."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .. import measure
from ..arrays import Array
from ..card import Model
from ..doubts import Doubt
from ..result import Result, Surface
from .request import Request
from .uncertainty import Estimate

DRAWN = "outline"  # the method of a gland that was outlined elsewhere
NO_TRIANGLES = np.empty((0, 3), int)
NO_SURFACE = Surface(np.empty((0, 3)), NO_TRIANGLES)


def names_of(*models: Model) -> str:
    return " + ".join(dict.fromkeys(model.card.name for model in models))


def begun(
    request: Request, to_patient: Array, method: str, preset: str, model: str, confidence: float,
    doubts: Iterable[Doubt] = (), plane: str | None = None,
) -> Result:  # fmt: skip
    """A result that says how it came about, and holds no gland yet."""
    scan = request.scan
    return Result(
        mask=np.broadcast_to(np.uint8(0), scan.pixels.shape),
        surface=NO_SURFACE,
        index_to_lps=scan.index_to_lps,
        to_patient=to_patient,
        volume_ml=None,
        area_mm2=None,
        calipers_lps=None,
        confidence=confidence,
        doubts=tuple(dict.fromkeys([*scan.notes, *doubts])),
        center_lps=scan.lps((scan.size - 1) / 2) if request.center_lps is None else request.center_lps,
        boundary_lps=request.boundary_lps,
        method=method,
        preset=preset,
        model=model,
        plane=plane,
        patient_id=scan.patient_id,
    )


def with_gland(
    result: Result, mask: Array, surface: Surface, estimate: Estimate | None, area_mm2: float | None = None
) -> Result:
    """The result with that gland and its figures: a solid's or, given its area, a contour's."""
    solid = area_mm2 is None
    size = measure.volume_ml(mask, result.index_to_lps) if area_mm2 is None else float(area_mm2)
    size_range = unsure = next_check = None
    if estimate and size:
        size_range = estimate.size_range and (size * estimate.size_range[0], size * estimate.size_range[1])
        unsure = np.resize(estimate.unsure, len(surface.vertices))  # a contour repeats its first vertex
        next_check = None if estimate.next_check is None else surface.vertices[estimate.next_check]
    return replace(
        result,
        mask=mask,
        surface=surface,
        volume_ml=size if solid else None,
        volume_range_ml=size_range if solid else None,
        area_mm2=None if solid else size,
        area_range_mm2=None if solid else size_range,
        calipers_lps=measure.calipers(*surface, result.to_patient, result.plane),
        doubts=tuple(dict.fromkeys([*result.doubts, *(estimate.doubts if estimate else ())])),
        plane=None if solid else result.plane or "axial",
        unsure=unsure,
        next_check_lps=next_check,
    )
