"""A smooth local deformation through the user's points."""

import numpy as np

from ..arrays import Array

TOLERANCE_MM = 0.5  # a boundary that passes farther from a point has missed it
_NUGGET = 1e-4  # lets two clicks on one spot disagree without a spike between them


def spread(points: Array, anchors: Array, values: Array, reach: float) -> Array:
    """Values (n, ...) at points (n, d): those given at the anchors (m, d), fading beyond ``reach``.

    This is the mean of a Gaussian process with a Matérn 3/2 kernel: the likeliest error of a boundary
    whose errors at the anchors are known.
    """

    def kernel(first: Array) -> Array:
        distance = np.linalg.norm(first[:, None] - anchors, axis=-1) * (3**0.5 / reach)
        return (1 + distance) * np.exp(-distance)

    return kernel(points) @ np.linalg.solve(kernel(anchors) + _NUGGET * np.eye(len(anchors)), values)


def overruled(values: Array, allowed: Array) -> Array:
    """Which of (m,) values a later one differs from by more than the (m, m) ``allowed`` for that pair."""
    return np.triu(abs(values[:, None] - values) > allowed, 1).sum(axis=1) > 0
