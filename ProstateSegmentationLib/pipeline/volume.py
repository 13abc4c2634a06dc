"""A volume through the 3D method."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from .. import doubts, measure
from ..arrays import Array, handedness
from ..deformable import trust
from ..deformable.fit import fit
from ..deformable.model import DeformableModel
from ..doubts import Doubt, Refusal, Remedy
from ..frame import without_padding
from ..result import Result, Surface
from ..scan import Scan
from ..shape.raster import rasterize
from ..shape.star import Star
from .assemble import begun, names_of, with_gland
from .orientation import in_patient, seen_frame, take_bearings, with_networks
from .request import Request
from .uncertainty import SURFACE, Boundary

_THINNEST_MM = 12.0  # about half the smallest gland
_CENTRAL_MM = 5.0  # a click in a slice farther than this from the gland's middle misleads the fit
_PLAUSIBLE_LENGTH = (0.68, 1.35)  # over the mean of width and height, which holds for 65 real glands


@dataclass(frozen=True, eq=False)
class VolumeFit:
    """A fit in the patient's axes, before any correction."""

    star: Star
    to_patient: Array
    assessment: trust.Assessment
    doubts: tuple[Doubt, ...]

    @cached_property
    def boundary(self) -> Boundary:
        star = self.star.subdivided()
        spreads_mm, in_view = (star.sphere.spread(each) for each in self.assessment[1:])
        rays = star.sphere.directions * star.radii.astype(float)[:, None]
        return Boundary(rays, star.sphere.triangles, spreads_mm, SURFACE, in_view > 0.9)


# Each scan's last fit, so that dragging a boundary point does not search the image again.
_last_fits: WeakKeyDictionary[Scan, tuple[tuple[object, ...], VolumeFit]] = WeakKeyDictionary()


def segment_volume(request: Request, stack: bool = False) -> Result:
    """For a ``stack``, the click is the centre of one slice, which may lie near an end of the gland."""
    scan = request.scan
    if (scan.size * scan.spacing_mm).min() < _THINNEST_MM:
        cause = f"This volume is under {_THINNEST_MM:.0f} mm thick, too thin to hold a prostate"
        raise Refusal("too-thin", cause, Remedy.SPACING)
    model = request.model_of(DeformableModel)
    preset = model.preset_for(request.preset)
    key = (model, preset, stack, _fingerprint(request))
    known, gland = _last_fits.get(scan, (None, None))
    if gland is None or known != key or not len(request.boundary_lps):
        gland = search(request, model, preset)
        if stack:
            gland = _from_the_middle(request, gland, model, preset)
        _last_fits[scan] = key, gland
    return _result(request, gland, preset, names_of(model, with_networks(model)), stack)


def _fingerprint(request: Request) -> tuple[object, ...]:
    """Changes with the click, and with a scan's arrays, which a live source overwrites in place."""
    scan = request.scan
    small = (scan.index_to_lps, scan.to_patient, request.center_lps)
    pixels = zlib.crc32(np.ascontiguousarray(scan.pixels[:, :: max(scan.pixels.shape[1] // 12, 1)]).data)
    return pixels, *(None if array is None else array.tobytes() for array in small)


def search(request: Request, model: DeformableModel, preset: str) -> VolumeFit:
    """The best fit among the ways in which the patient may lie."""
    stages, networks = model.stages(preset), with_networks(model)
    assert networks.detector
    detector, scan = networks.detector, request.scan
    in_file = seen_frame(scan, request.center_lps)
    if request.center_lps is not None and not trust.is_in_fan(in_file, request.center_lps):
        raise doubts.OUTSIDE_FAN.refusal()
    bearings = take_bearings(scan, in_file, request.center_lps, detector)

    def fitted(to_patient: Array) -> VolumeFit:
        frame = in_patient(in_file, to_patient)
        click = None if request.center_lps is None else to_patient @ request.center_lps
        star, evidence = fit(frame, to_patient @ bearings.center_lps, model.prior, stages)
        if preset == "paper":
            evidence = [(star.center, cue(frame, star)) for cue in networks.profiles]
        assessment = trust.assess(frame, star, evidence)
        found = trust.image_doubts(frame, star, assessment.spreads_mm, click, detector)
        if doubts.NOT_ULTRASOUND in found:
            assessment = assessment._replace(confidence=0.0)
        return VolumeFit(star, to_patient, assessment, (*bearings.notes, *found))

    return max(map(fitted, bearings.axes), key=lambda gland: gland.assessment.confidence)


def _from_the_middle(request: Request, gland: VolumeFit, model: DeformableModel, preset: str) -> VolumeFit:
    """The gland that is found without the click, if that holds the click and is the surer one."""
    if request.center_lps is None:
        return gland
    if abs((gland.to_patient @ request.center_lps - gland.star.centroid)[2]) <= _CENTRAL_MM:
        return gland
    other = search(replace(request, center_lps=None), model, preset)
    holds = other.star.relative_radius(other.to_patient @ request.center_lps) < 1
    return other if holds and other.assessment.confidence > gland.assessment.confidence else gland


def _result(request: Request, gland: VolumeFit, preset: str, models: str, stack: bool) -> Result:
    scan, to_patient, boundary, center = request.scan, gland.to_patient, gland.boundary, gland.star.center
    estimate = boundary.given(request.boundary_lps @ to_patient.T - center, np.eye(3)[2] if stack else None)
    vertices = (center + boundary.rays * estimate.growth[:, None]) @ to_patient
    if request.center_lps is None:
        request = replace(request, center_lps=gland.star.centroid @ to_patient)
    result = begun(
        request, to_patient, "deformable", preset, models, gland.assessment.confidence, gland.doubts
    )
    result = with_gland(
        result, *solid_on_grid(scan, center @ to_patient, vertices, boundary.faces, to_patient), estimate
    )
    return replace(result, stack=stack, doubts=(*result.doubts, *_doubted_step(scan, result)))


def solid_on_grid(
    scan: Scan, center_lps: Array, vertices_lps: Array, triangles: Array, to_patient: Array
) -> tuple[Array, Surface]:
    """Mask and surface. Vertices are drawn back along their rays to where there is an image."""
    center = scan.ijk(center_lps)
    rays = scan.ijk(vertices_lps) - center
    first, last = np.array([(side.start, side.stop - 1) for side in without_padding(scan.pixels)[::-1]]).T
    center = np.clip(center, first, last)
    room = np.where(rays > 0, last - center, center - first) + 0.5
    indices = center + rays / np.maximum((abs(rays) / room).max(axis=1, keepdims=True), 1)
    triangles = triangles[:, :: handedness(to_patient)].copy()
    return rasterize(indices, triangles, scan.pixels.shape), Surface(scan.lps(indices), triangles)


def _doubted_step(scan: Scan, result: Result) -> list[Doubt]:
    """A step of exactly 1 mm is what many programs write when they do not know it."""
    ones = np.flatnonzero(abs(scan.spacing_mm - 1) < 1e-5).tolist()
    if scan.step_stated or ones != [measure.axial_axis(scan.index_to_lps, result.to_patient)]:
        return []
    extents = np.ptp(result.surface.vertices @ result.to_patient.T, axis=0)
    if _PLAUSIBLE_LENGTH[0] < extents[2] / extents[:2].mean() < _PLAUSIBLE_LENGTH[1]:
        return []
    cause = (
        f"The gland comes out {extents[2]:.0f} mm long and {extents[0]:.0f} mm wide, so the slice spacing of "
        "exactly 1 mm may be a placeholder"
    )
    return [Doubt("placeholder-step", cause, Remedy.SPACING)]
