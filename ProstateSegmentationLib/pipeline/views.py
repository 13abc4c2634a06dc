"""One gland from an axial and a sagittal picture."""

from dataclasses import replace

import numpy as np

from .. import measure
from ..arrays import Array, homogeneous, unit
from ..deformable.model import DeformableModel
from ..deformable.solver import Evidence
from ..doubts import Doubt, Refusal, Remedy
from ..io.model_file import load_model
from ..result import Result, Surface
from ..scan import Scan
from ..shape.contour import as_contour, as_points, centroid, radii_along
from ..shape.raster import rasterize
from ..shape.sphere import sphere
from ..shape.star import LEVEL, Star
from .assemble import DRAWN, begun, with_gland
from .request import Request
from .uncertainty import Z_90, Estimate

_UNLIKE_HEIGHTS, _IMPOSSIBLE_HEIGHTS = 1.3, 1.6  # the larger over the smaller
_GRID_MM = 1.0
_ON_PLANE = 0.09  # a ray this near a picture's plane takes its radius from the outline
_OUTLINE_MM = 0.7
_TOGETHER = 3.0  # an outline's errors run together, so its many rays say no more than a few would
_UNSEEN = 0.055  # the relative spread of the volume that two true sections leave open
_OF_AREAS = 0.7  # errors of the two outlines partly cancel in their shared height


def combine_views(axial: Result, sagittal: Result) -> Result:
    """One gland from the 2D results of an axial and a sagittal picture through its middle.

    The pictures may differ in scale, and come in either order. The result has ``volume_ml``,
    ``volume_range_ml``, three ``diameters_mm`` and a ``surface``, in the patient's axes about the gland's
    centre. As in PI-RADS, width is from the axial picture, and height and length from the sagittal one.

    >>> gland = combine_views(segment(read_scan("axial.dcm")), segment(read_scan("sagittal.dcm")))
    >>> gland.volume_ml, gland.volume_range_ml
    """
    views = _checked(axial, sagittal)
    across, along = map(_outline, views)
    found = [
        replace(d, cause=f"In the {view.plane} picture: {d.cause}") for view in views for d in view.doubts
    ]
    heights_mm = [float(radii_along(each, np.array([1j, -1j])).sum()) for each in (across, along)]
    found += _compared(*heights_mm)
    star = _surface(views).subdivided()
    vertices = star.vertices.astype(float)

    corner = np.floor(vertices.min(axis=0)) - _GRID_MM
    shape = tuple(np.ceil((vertices.max(axis=0) - corner) / _GRID_MM + 2).astype(int)[::-1])
    grid = Scan(np.zeros(shape, np.uint8), homogeneous(_GRID_MM * np.eye(3), corner), "volume")
    names = " + ".join(
        dict.fromkeys([*(view.model for view in views), load_model(DeformableModel).card.name])
    )
    request = Request(grid, np.zeros(3), np.empty((0, 3)), None, axial.preset)
    confidence = min(view.confidence for view in views)
    result = begun(request, np.eye(3), axial.method, axial.preset, names, confidence, found)
    mask = rasterize(grid.ijk(vertices), star.sphere.triangles, shape)
    estimate = Estimate(
        np.ones(len(vertices)), _size_range(views, heights_mm), np.zeros(len(vertices), bool), None, ()
    )
    result = with_gland(result, mask, Surface(vertices, star.sphere.triangles), estimate)
    return replace(
        result, calipers_lps=_calipers(across, along), unsure=None, views=views, patient_id=axial.patient_id,
        edited=any(view.edited for view in views), psa_ng_ml=axial.psa_ng_ml or sagittal.psa_ng_ml,
    )  # fmt: skip


def _checked(first: Result, second: Result) -> tuple[Result, Result]:
    """The axial result and the sagittal one, or a refusal."""
    for view in (first, second):
        if view.volume_ml is not None:
            raise Refusal(
                "not-a-picture",
                "One of the two is a whole gland already, not a picture",
                "use its own volume",
            )
        if not view.area_mm2:
            raise Refusal("no-gland", "No prostate is outlined in one of the two pictures", Remedy.CLICK)
    if first.patient_id and second.patient_id and first.patient_id != second.patient_id:
        raise Refusal(
            "two-patients", "The two pictures' files are of different patients", "choose one patient's"
        )
    if first.plane == second.plane:
        cause = f"Both pictures seem to be {first.plane}, and a volume needs an axial and a sagittal one"
        raise Refusal("one-plane", cause, Remedy.PLANE)
    return (first, second) if first.plane == "axial" else (second, first)


def _outline(view: Result) -> Array:
    """As a contour about its centroid: across the picture, and towards the probe."""
    contour = as_contour(view.surface.vertices[:-1] @ view.to_patient[:2].T)
    return contour - centroid(contour)


def _compared(axial_mm: float, sagittal_mm: float) -> list[Doubt]:
    """Both planes hold the gland's height."""
    ratio = max(axial_mm, sagittal_mm) / max(min(axial_mm, sagittal_mm), 1e-3)
    heights = (
        f"The gland is {axial_mm:.0f} mm high in the axial picture and {sagittal_mm:.0f} in the sagittal"
    )
    advice = "check both outlines and both scales, and that the pictures pass through the middle of one gland"
    if ratio > _IMPOSSIBLE_HEIGHTS:
        raise Refusal("unlike-heights", f"{heights}, which one gland cannot be", advice)
    return [Doubt("unlike-heights", heights, advice)] * (ratio > _UNLIKE_HEIGHTS)


def _area_spread(view: Result) -> float:
    """The relative standard deviation of an outline's area; none where that is not known."""
    low, high = view.area_range_mm2 or (1, 1)
    return float(np.log(high / low) / (2 * Z_90))


def _surface(views: tuple[Result, Result]) -> Star:
    """The shape model's likeliest gland with those two sections, whichever side the base is on.

    It keeps to an outline that is sure or that a person drew, and leans on the model where one is not.
    """
    prior, rays = load_model(DeformableModel).prior, sphere(LEVEL).directions
    fits = []
    for side in (1, -1):
        total, weights = np.zeros(len(rays)), np.full(len(rays), 1e-9)
        for view, aside, ahead in zip(views, rays.T[[2, 0]], (rays[:, 0], side * rays[:, 2]), strict=True):
            outline, near = _outline(view), abs(aside) < _ON_PLANE
            drawn = view.edited or view.method == DRAWN
            spread_mm = 0 if drawn else _TOGETHER * _area_spread(view) * abs(outline).mean()
            weight = 1 / (_OUTLINE_MM**2 + spread_mm**2)
            total[near] += weight * radii_along(outline, as_contour(unit(np.c_[ahead, rays[:, 1]][near])))
            weights[near] += weight
        fits.append(prior.solve(np.zeros(3), Evidence(total / weights, 1 / weights)))
    return min(fits, key=prior.energy)


def _size_range(views: tuple[Result, Result], heights_mm: list[float]) -> tuple[float, float]:
    unlike = np.log(heights_mm[0] / heights_mm[1]) / 2
    spread = np.linalg.norm([_UNSEEN, unlike, *(_OF_AREAS * _area_spread(view) for view in views)])
    return float(np.exp(-Z_90 * spread)), float(np.exp(Z_90 * spread))


def _calipers(across: Array, along: Array) -> Array:
    """The pictures' own chords, laid in the gland's frame."""
    width, (length, height) = (
        measure.chords(as_points(across), "axial")[0],
        measure.chords(as_points(along), "sagittal"),
    )
    return np.stack([width @ np.eye(3)[:2], height @ np.eye(3)[[2, 1]], length @ np.eye(3)[[2, 1]]])
