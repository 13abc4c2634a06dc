"""Bend contours through the points that a user has put on the true boundary."""

import numpy as np

from ..arrays import Array
from ..shape.contour import as_points, offsets_to
from ..shape.pull import overruled, spread

_REACH_MM = (9.0, 3.0)  # errors run about this far along a boundary; then what is left, between close points
_LARGEST_FACTOR = 8.0
_STEEPEST = 4.0  # a boundary that runs within 14 degrees of its ray would overshoot on either side


def through(curves: Array, depths_mm: Array, points: Array, rows: Array) -> Array:
    """Curves (n, vertices) at those depths, bent so that each point lies on the curve of its row.

    Vertices move along their rays from the centre, so a contour never comes to cross itself. Of two points
    on one ray, the later one counts.
    """
    centres = curves.mean(axis=1, keepdims=True)
    rays, wanted = curves - centres, points - centres[rows, 0]
    lengths, headings = np.maximum(np.abs(wanted), 1e-3), np.exp(1j * np.angle(wanted))
    apart = np.where(rows[:, None] == rows, abs(np.angle(headings[:, None] / headings)), np.inf)
    kept = ~overruled(np.log(lengths), _STEEPEST * apart)
    wanted, rows, lengths, headings = wanted[kept], rows[kept], lengths[kept], headings[kept]
    for reach_mm in _REACH_MM:
        beyond = offsets_to(rays[rows], wanted[:, None], headings[:, None])[:, 0]
        reached = np.maximum(lengths + beyond, 1e-3)
        anchors = np.column_stack([as_points(reached * headings), depths_mm[rows]])
        vertices = np.column_stack([as_points(rays.ravel()), depths_mm.repeat(rays.shape[1])])
        growth = spread(vertices, anchors, np.log(lengths / reached), reach_mm).reshape(rays.shape)
        rays = rays * np.exp(np.clip(growth, -np.log(_LARGEST_FACTOR), np.log(_LARGEST_FACTOR)))
    return centres + rays


def misses_mm(curves: Array, points: Array) -> Array:
    """The distance of each of (n,) points from its own of (n, vertices) curves."""
    edges, gaps = np.roll(curves, -1, axis=1) - curves, points[:, None] - curves
    along = np.clip((gaps * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-12), 0, 1)
    return np.abs(gaps - along * edges).min(axis=1)
