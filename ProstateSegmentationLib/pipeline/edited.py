"""A gland that is given as a mask: edited by hand, drawn by another tool, or piled up from slices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import doubts, measure
from ..arrays import Array, Point, bounding_box, transform
from ..doubts import Refusal
from ..result import Result, Surface
from ..shape.contour import as_points, outline
from ..shape.raster import filled, rasterize, segments_of
from ..shape.skin import skin
from .assemble import NO_SURFACE, NO_TRIANGLES, with_gland
from .uncertainty import CONTOUR, SURFACE, Boundary, Calibration, Estimate, ring

_DRAWN_REACH = 0.25  # radians: a point mends its own stretch, and leaves the rest as it was drawn
_USUAL_SPREAD_MM = 1.5


def edited_result(result: Result, mask: Array, boundary_lps: Sequence[Point] | Array | None = None) -> Result:
    """The result with another mask, shaped as its own, and then bent through those points.

    Several slices make a volume, and one an area. The frames of a cine are never a volume: pass one frame's
    result and mask. The range keeps its share of the size, and narrows with the points.
    """
    if np.size(mask) != result.mask.size:
        raise Refusal("other-grid", "The mask is not on the scan's grid", "resample it to the scan first")
    points = np.reshape([] if boundary_lps is None else boundary_lps, (-1, 3))
    mask = (np.reshape(mask, result.mask.shape) > 0).view(np.uint8)
    grid = mask.reshape(-1, *mask.shape[-2:])
    axis = measure.axial_axis(result.index_to_lps, result.to_patient) if len(grid) > 1 else 2
    if len(points):
        kept = (doubt for doubt in result.doubts if doubt.code not in doubts.OF_POINTS)
        result = replace(result, boundary_lps=points, doubts=tuple(kept))
    box = bounding_box(grid)
    if box is None:
        return with_gland(result, mask, NO_SURFACE, None, None if result.volume_ml is not None else 0.0)
    if result.volume_ml is not None or grid[box].shape[2 - axis] > 1:
        return _solid(result, grid, points)
    return _flat(result, grid, axis, box[2 - axis].start, points)


def _solid(result: Result, grid: Array, points_lps: Array) -> Result:
    smooth, exact, triangles = skin(grid)
    middle = smooth.mean(axis=0)
    center = transform(result.index_to_lps, middle)
    rays = (smooth - middle) @ result.index_to_lps[:3, :3].T
    estimate = _estimate(result, rays, triangles, points_lps - center, SURFACE)
    growth = estimate.growth[:, None]
    if len(points_lps):  # from the voxels' own faces, so that what the points do not move stays as it is
        grid = rasterize(middle + (exact - middle) * growth, triangles, grid.shape)
    surface = Surface(
        center + rays * growth, triangles[:, :: int(np.sign(np.linalg.det(result.index_to_lps)))]
    )
    return _with(result, grid, surface, estimate)


def _flat(result: Result, grid: Array, axis: int, number: int, points_lps: Array) -> Result:
    in_plane = [other for other in range(3) if other != axis]
    to_lps = result.index_to_lps[:3, in_plane]
    origin = result.index_to_lps[:3, 3] + number * result.index_to_lps[:3, axis]
    spacing = np.linalg.norm(to_lps, axis=0)
    grid = grid.copy()
    picture = np.moveaxis(grid, 2 - axis, 0)[number]
    contour = as_points(outline(picture, spacing))
    center = contour.mean(axis=0)
    points = (points_lps - origin) @ np.linalg.pinv(to_lps).T * spacing - center
    estimate = _estimate(result, contour - center, ring(len(contour)), points, CONTOUR)
    bent = center + (contour - center) * estimate.growth[:, None]
    if len(points):
        before, after = (filled(segments_of(each / spacing), picture.shape) for each in (contour, bent))
        # Other pieces and holes are in neither outline's way, and stay.
        picture[...] = np.where(before == after, picture, after)
    vertices = origin + np.vstack([bent, bent[:1]]) / spacing @ to_lps.T
    area_mm2 = np.count_nonzero(picture) * measure.pixel_area_mm2(result.index_to_lps, axis)
    return _with(result, grid, Surface(vertices, NO_TRIANGLES), estimate, area_mm2)


def _estimate(result: Result, rays: Array, faces: Array, points: Array, fitted: Calibration) -> Estimate:
    """Nothing says where a drawn outline is unsure, so the result's range is shared out evenly over it."""
    drawn = replace(
        fitted, reach=_DRAWN_REACH, shared=0.0, mirrored=0.0, widest=np.inf, unsure_mm=np.inf, worth=np.inf
    )
    boundary = Boundary(rays, faces, np.full(len(rays), _USUAL_SPREAD_MM), drawn)
    before, after = boundary.given(points[:0]), boundary.given(points)
    size, size_range = (
        (result.volume_ml, result.volume_range_ml)
        if rays.shape[1] == 3
        else (result.area_mm2, result.area_range_mm2)
    )
    if not (size and size_range and before.size_range and after.size_range):
        return after._replace(size_range=None)
    narrowing = np.log(after.size_range[1]) / np.log(before.size_range[1])
    return after._replace(size_range=tuple(((np.array(size_range) / size) ** narrowing).tolist()))


def _with(
    result: Result, grid: Array, surface: Surface, estimate: Estimate, area_mm2: float | None = None
) -> Result:
    return replace(
        with_gland(result, grid.reshape(result.mask.shape), surface, estimate, area_mm2), unsure=None
    )
