"""From a request to a result, in 3D."""

import zlib
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from .. import doubts, measure
from ..arrays import Array
from ..deformable import correction, trust
from ..deformable.fit import fit
from ..deformable.model import DeformableModel
from ..doubts import Refusal
from ..result import Result, Surface
from ..scan import Scan
from ..shape.pull import TOLERANCE_MM
from ..shape.raster import rasterize
from ..shape.star import Star
from .orientation import in_patient, judges_of, patient_axes, seen_frame, take_bearings
from .request import Request

_THINNEST_MM = 12.0  # about half the smallest gland


@dataclass(frozen=True, eq=False)
class _Gland:
    """A fit in the patient's axes, before any correction."""

    star: Star
    to_patient: Array
    confidence: float
    warnings: tuple[str, ...]


# Each scan's last fit, so that dragging a boundary point does not search the image again.
_last_fits: WeakKeyDictionary[Scan, tuple[tuple[object, ...], _Gland]] = WeakKeyDictionary()


def segment_volume(request: Request) -> Result:
    scan = request.scan
    if (scan.size * scan.spacing_mm).min() < _THINNEST_MM:
        raise Refusal(
            f"This volume is under {_THINNEST_MM:.0f} mm thick, too thin to hold a prostate: check the scale "
            "(--spacing), or segment one slice with --method aam.",
            "spacing",
        )
    model = request.model_of(DeformableModel)
    preset = model.preset_for(request.preset)
    key = (model, preset, _fingerprint(request))
    known, gland = _last_fits.get(scan, (None, None))
    if gland is None or known != key or not len(request.boundary_lps):
        gland = _search(request, model, preset)
        _last_fits[scan] = key, gland
    return _result(request, gland, preset, model)


def mean_gland(request: Request) -> Result:
    """The model's mean shape at the click, the image ignored: the baseline that any method must beat."""
    if request.center_lps is None:
        raise Refusal("The mean shape needs a centre to be placed at: give one.", "click")
    model = request.model_of(DeformableModel)
    to_patient, _ = patient_axes(request.scan, request.center_lps)
    star = model.prior.mean_star(to_patient @ request.center_lps)
    return _result(request, _Gland(star, to_patient, 0.0, ()), "mean shape", model)


def _fingerprint(request: Request) -> tuple[object, ...]:
    """Changes with the click, and with a scan's arrays, which a live source overwrites in place."""
    scan = request.scan
    small = (scan.index_to_lps, scan.to_patient, request.center_lps)
    pixels = zlib.crc32(np.ascontiguousarray(scan.pixels[:, ::3]).data)
    return pixels, *(None if array is None else array.tobytes() for array in small)


def _search(request: Request, model: DeformableModel, preset: str) -> _Gland:
    stages = model.stages(preset)
    detector, judges = judges_of(model)
    in_file = seen_frame(request.scan, request.center_lps)
    if request.center_lps is not None and not trust.is_in_fan(in_file, request.center_lps):
        raise doubts.OUTSIDE_FAN.refusal()
    bearings = take_bearings(request.scan, in_file, request.center_lps, detector)

    def search(to_patient: Array) -> _Gland:
        frame = in_patient(in_file, to_patient)
        click = None if request.center_lps is None else to_patient @ request.center_lps
        star = fit(frame, to_patient @ bearings.center_lps, model.prior, stages)
        found = trust.image_doubts(frame, star, click, detector)
        confidence = 0.0 if doubts.NOT_ULTRASOUND in found else trust.expected_dice(frame, star, judges)
        if confidence < trust.TRUSTED_DICE and not found:
            found.append(doubts.UNCLEAR)
        return _Gland(star, to_patient, confidence, (*bearings.notes, *found))

    return max(map(search, bearings.axes), key=lambda gland: gland.confidence)


def _result(request: Request, gland: _Gland, preset: str, model: DeformableModel) -> Result:
    scan, to_patient = request.scan, gland.to_patient
    warnings = [*scan.notes, *gland.warnings]
    star = gland.star.subdivided()
    if len(request.boundary_lps):
        points = request.boundary_lps @ to_patient.T
        star = correction.through(star, points)
        if correction.misses_mm(star, points).max() > TOLERANCE_MM:
            warnings.append(doubts.MISSED_POINTS)
    indices = _within_grid(scan, star.center @ to_patient, star.vertices @ to_patient)
    vertices = scan.lps(indices)
    triangles = star.sphere.triangles[:, :: int(np.sign(np.linalg.det(to_patient)))].copy()
    mask = rasterize(indices, triangles, scan.pixels.shape)
    return Result(
        mask=mask,
        surface=Surface(vertices, triangles),
        index_to_lps=scan.index_to_lps,
        to_patient=to_patient,
        volume_ml=measure.volume_ml(mask, scan.index_to_lps),
        area_mm2=None,
        calipers_lps=measure.calipers(vertices, to_patient, 3),
        confidence=gland.confidence,
        doubts=tuple(warnings),
        center_lps=gland.star.centroid @ to_patient if request.center_lps is None else request.center_lps,
        boundary_lps=request.boundary_lps,
        method=model.method,
        preset=preset,
        model=model.card.name,
    )


def _within_grid(scan: Scan, center_lps: Array, vertices_lps: Array) -> Array:
    """Vertices as indices, drawn back along their rays into the scan, so that surface and mask agree."""
    center = scan.ijk(center_lps)
    rays = scan.ijk(vertices_lps) - center
    center = np.clip(center, 0, scan.size - 1)
    room = np.where(rays > 0, scan.size - 0.5 - center, center + 0.5)
    return center + rays / np.maximum((abs(rays) / room).max(axis=1, keepdims=True), 1)
