"""From an external energy along each ray to evidence, for the paper's cues."""

from functools import cache

import numpy as np

from ...arrays import Array
from ...learning.network import softmax
from ...learning.offsets import moments
from ...shape.sphere import sphere
from ...shape.star import LEVEL, Star
from ..solver import Evidence

_OVERLAP = 7.0  # rays that share one neighbourhood, and so one piece of evidence


@cache
def _ring_mean() -> Array:
    weights = sphere(LEVEL).adjacent + np.eye(len(sphere(LEVEL).directions))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def over_neighbours(values: Array) -> Array:
    """The mean of (rays, ...) values over each ray and the rays next to it."""
    return np.tensordot(_ring_mean(), values, axes=1)


def evidence_from(energy: Array, star: Star, offsets_mm: Array) -> Evidence:
    """Read an energy (rays, offsets) as a negative log likelihood of the boundary."""
    offsets, variances = moments(softmax(-energy), offsets_mm)
    return Evidence(star.radii + offsets, _OVERLAP * (variances + 0.1))
