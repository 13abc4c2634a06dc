"""A gland that is given as a mask: edited by hand, drawn by another tool, or piled up from slices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from .. import doubts, measure
from ..arrays import Array, Point, bounding_box, handedness, transform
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
    result and mask. The range keeps its share of the size, and narrows with more points than it had.
    """
    if np.size(mask) != result.mask.size:
        raise Refusal("other-grid", "The mask is not on the scan's grid", "resample it to the scan first")
    points = None if boundary_lps is None else np.asarray(boundary_lps, float).reshape(-1, 3)
    mask = (np.reshape(mask, result.mask.shape) > 0).view(np.uint8)
    grid = mask.reshape(-1, *mask.shape[-2:])
    axis = measure.axial_axis(result.index_to_lps, result.to_patient) if len(grid) > 1 else 2
    box = bounding_box(grid)
    if box is None:
        return with_gland(result, mask, NO_SURFACE, None, None if result.volume_ml is not None else 0.0)
    if result.volume_ml is not None or grid[box].shape[2 - axis] > 1:
        return _solid(result, grid, box, points)
    return _flat(result, grid, axis, box[2 - axis].start, points)


@lru_cache(maxsize=1)  # a dragged point bends the same mask again and again
def _skin(voxels: bytes, shape: tuple[int, ...], to_lps: bytes) -> tuple[Array, Array, Boundary]:
    """The mask's middle (i, j, k), the rays from it to the voxels' own faces, and the smooth surface."""
    smooth, exact, triangles = skin(np.frombuffer(voxels, np.uint8).reshape(shape))
    middle = smooth.mean(axis=0)
    return (
        middle,
        exact - middle,
        _drawn((smooth - middle) @ np.frombuffer(to_lps).reshape(3, 3).T, triangles, SURFACE),
    )


def _solid(result: Result, grid: Array, box: tuple[slice, ...], points_lps: Array | None) -> Result:
    to_lps = result.index_to_lps[:3, :3].astype(float)
    middle, exact, boundary = _skin(grid[box].tobytes(), grid[box].shape, to_lps.tobytes())
    middle = middle + [side.start for side in box[::-1]]
    center = transform(result.index_to_lps, middle)
    result, estimate = _estimate(result, boundary, points_lps, lambda points: points - center)
    growth = estimate.growth[:, None]
    if (growth != 1).any():  # from the voxels' own faces, so that what the points do not move stays as it is
        grid = rasterize(middle + exact * growth, boundary.faces, grid.shape)
    indices = middle + (boundary.rays * growth) @ np.linalg.inv(to_lps).T
    vertices = transform(result.index_to_lps, np.clip(indices, -0.5, np.array(grid.shape[::-1]) - 0.5))
    surface = Surface(vertices, boundary.faces[:, :: handedness(to_lps)])
    return replace(with_gland(result, grid.reshape(result.mask.shape), surface, estimate), unsure=None)


def _flat(result: Result, grid: Array, axis: int, number: int, points_lps: Array | None) -> Result:
    in_plane = [other for other in range(3) if other != axis]
    to_lps = result.index_to_lps[:3, in_plane]
    origin = result.index_to_lps[:3, 3] + number * result.index_to_lps[:3, axis]
    spacing = np.linalg.norm(to_lps, axis=0)
    grid = grid.copy()
    picture = np.moveaxis(grid, 2 - axis, 0)[number]
    contour = as_points(outline(picture, spacing))
    center = contour.mean(axis=0)
    boundary, from_lps = (
        _drawn(contour - center, ring(len(contour)), CONTOUR),
        np.linalg.pinv(to_lps).T * spacing,
    )
    result, estimate = _estimate(
        result, boundary, points_lps, lambda points: (points - origin) @ from_lps - center
    )
    bent = center + boundary.rays * estimate.growth[:, None]
    before, after = (filled(segments_of(each / spacing), picture.shape) for each in (contour, bent))
    picture[...] = np.where(before == after, picture, after)  # so other pieces and holes stay
    surface = Surface(origin + np.vstack([bent, bent[:1]]) / spacing @ to_lps.T, NO_TRIANGLES)
    area_mm2 = measure.area_mm2(picture, result.index_to_lps, axis)
    return replace(
        with_gland(result, grid.reshape(result.mask.shape), surface, estimate, area_mm2), unsure=None
    )


def _drawn(rays: Array, faces: Array, fitted: Calibration) -> Boundary:
    """Nothing says where a drawn outline is unsure, so it is equally so everywhere."""
    drawn = replace(fitted, reach=_DRAWN_REACH, shared=0.0, mirrored=0.0, widest=np.inf, worth=np.inf)
    return Boundary(rays, faces, np.full(len(rays), _USUAL_SPREAD_MM), drawn)


def _estimate(
    result: Result, boundary: Boundary, points_lps: Array | None, from_center: Callable[[Array], Array]
) -> tuple[Result, Estimate]:
    """The result with those points, and what they make of the boundary and of the result's own range."""
    solid = boundary.rays.shape[1] == 3
    size, size_range = (
        (result.volume_ml, result.volume_range_ml) if solid else (result.area_mm2, result.area_range_mm2)
    )
    factors = np.array(size_range) / size if size and size_range else None
    points = from_center(result.boundary_lps[:0] if points_lps is None else points_lps)
    estimate = boundary.given(points, result.to_patient[2] if solid and result.stack else None)
    if points_lps is not None:
        settled = set(doubts.OF_POINTS)
        if factors is not None:
            before = boundary.given(from_center(result.boundary_lps))
            factors **= np.log(np.divide(*estimate.size_range or ())) / np.log(
                np.divide(*before.size_range or ())
            )
            if len(points_lps) and np.ptp(factors) / 2 <= (SURFACE if solid else CONTOUR).widest:
                settled.add(doubts.UNCLEAR.code)
        kept = tuple(doubt for doubt in result.doubts if doubt.code not in settled)
        result = replace(result, boundary_lps=points_lps, doubts=kept)
    return result, estimate._replace(size_range=None if factors is None else tuple(factors.tolist()))
