"""Making a fitted surface pass through the user's boundary points."""

import numpy as np

from ..arrays import Array, unit
from ..shape.pull import overruled, spread
from ..shape.star import MIN_RADIUS_MM, Star

_REACH = 0.3  # radians: how far round the gland a fit's errors run together
_STEEPEST = 2.0  # in log radius a radian: a steeper pull between two points overshoots beyond them


def through(star: Star, points: Array) -> Star:
    """The likeliest surface near this one that holds the (n, 3) points. Of two on a ray, the later counts."""
    directions, radii = _polar(star, points)
    pulls = np.log(radii / star.radii_toward(directions))
    apart = np.linalg.norm(directions[:, None] - directions, axis=-1)
    kept = ~overruled(pulls, _STEEPEST * apart)
    directions, radii = directions[kept], radii[kept]
    for _ in range(3):  # flat triangles cut the corner of each pull, which the next one makes up
        pulls = np.log(radii / star.radii_toward(directions))
        growth = spread(star.sphere.directions, directions, pulls, _REACH)
        star = Star(star.center, star.radii * np.exp(np.clip(growth, -2, 2)))
    return star


def misses_mm(star: Star, points: Array) -> Array:
    """How far each point lies from the surface, along its ray."""
    directions, radii = _polar(star, points)
    return abs(radii - star.radii_toward(directions))


def _polar(star: Star, points: Array) -> tuple[Array, Array]:
    away = points - star.center
    away[~away.any(axis=1), 0] = MIN_RADIUS_MM  # the centre itself lies on no one ray
    return unit(away), np.maximum(np.linalg.norm(away, axis=1), MIN_RADIUS_MM)
