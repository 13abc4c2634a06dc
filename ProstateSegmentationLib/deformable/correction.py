"""Making a fitted surface pass through the user's boundary points."""

import numpy as np

from ..arrays import Array, unit
from ..shape.pull import spread
from ..shape.star import MIN_RADIUS_MM, Star

TOLERANCE_MM = 0.5
_REACH = 0.55  # radians: how far round the gland a fit's errors run together


def through(star: Star, points: Array) -> Star:
    """The likeliest surface near this one that holds the (n, 3) points."""
    directions = unit(points - star.center)
    for _ in range(3):  # flat triangles cut the corner of each pull, which the next one makes up
        ratios = np.log(
            np.maximum(np.linalg.norm(points - star.center, axis=1), MIN_RADIUS_MM)
            / star.radii_toward(directions)
        )
        pulled = star.radii * np.exp(
            np.clip(spread(star.sphere.directions, directions, ratios, _REACH), -2, 2)
        )
        star = Star(star.center, pulled)
    return star


def misses_mm(star: Star, points: Array) -> Array:
    """How far each point lies from the surface, along its ray."""
    away = points - star.center
    return abs(np.linalg.norm(away, axis=1) - star.radii_toward(unit(away)))
