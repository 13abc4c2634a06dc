"""Bend contours through the points that a user has put on the true boundary."""

import numpy as np

from ..arrays import Array
from ..shape.contour import as_points, offsets_to
from ..shape.pull import spread

_REACH_MM = (9.0, 3.0)  # errors run about this far along a boundary; then what is left, between close points
_LARGEST_FACTOR = 8.0
_STEEPEST = 4.0  # a boundary that runs within 14 degrees of its ray would overshoot on either side
TOLERANCE_MM = 0.5


def through(curves: Array, depths_mm: Array, points: Array, rows: Array) -> Array:
    """Curves (n, vertices) at those depths, bent so that each point lies on the curve of its row.

    Vertices move along their rays from the centre, so a contour never comes to cross itself. Of two points
    on one ray, the later one counts.
    """
    centres = curves.mean(axis=1, keepdims=True)
    rays, wanted = curves - centres, points - centres[rows, 0]
    kept = ~_overruled(wanted, rows)
    wanted, rows = wanted[kept], rows[kept]
    lengths = np.maximum(np.abs(wanted), 1e-3)
    headings = np.exp(1j * np.angle(wanted))
    for reach_mm in _REACH_MM:
        beyond = offsets_to(rays[rows], wanted[:, None], headings[:, None])[:, 0]
        reached = np.maximum(lengths + beyond, 1e-3)
        anchors = np.column_stack([as_points(reached * headings), depths_mm[rows]])
        vertices = np.column_stack([as_points(rays.ravel()), depths_mm.repeat(rays.shape[1])])
        growth = spread(vertices, anchors, np.log(lengths / reached), reach_mm).reshape(rays.shape)
        rays = rays * np.exp(np.clip(growth, -np.log(_LARGEST_FACTOR), np.log(_LARGEST_FACTOR)))
    return centres + rays


def _overruled(rays: Array, rows: Array) -> Array:
    """Which points a later one lies so nearly behind or before that no smooth curve can meet both."""
    steps = np.log((rays[:, None] + 1e-3) / (rays + 1e-3))  # outwards, and round the centre
    return np.triu((np.abs(steps.real) > _STEEPEST * np.abs(steps.imag)) & (rows[:, None] == rows), 1).any(
        axis=1
    )


def misses_mm(curves: Array, points: Array) -> Array:
    """The distance of each of (n,) points from its own of (n, vertices) curves."""
    edges, gaps = np.roll(curves, -1, axis=1) - curves, points[:, None] - curves
    along = np.clip((gaps * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-12), 0, 1)
    return np.abs(gaps - along * edges).min(axis=1)
