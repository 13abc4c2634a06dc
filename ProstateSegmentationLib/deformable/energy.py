"""From an external energy along each ray to evidence, for the paper's cues."""

from functools import cache

import numpy as np
from scipy import optimize

from ..arrays import Array
from ..learning.network import softmax
from ..learning.offsets import moments, soft_targets
from ..shape.sphere import sphere
from ..shape.star import LEVEL, Star
from .solver import Evidence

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


def likeliest_weights(terms: Array, offsets_mm: Array, truth_mm: Array) -> Array:
    """Weights, none negative, for energy terms (n, offsets, terms), given the true offsets (n,).

    The paper does not give its weights. These are the ones under which the training boundaries are likeliest.
    """
    within = (truth_mm >= offsets_mm[0]) & (truth_mm <= offsets_mm[-1])
    scale = terms.std(axis=(0, 1)) + 1e-9
    terms = (terms[within] / scale).astype(float)
    targets = soft_targets(offsets_mm, truth_mm[within], float(offsets_mm[1] - offsets_mm[0]) / 2)

    def loss(weights: Array) -> tuple[float, Array]:
        chances = softmax(-terms @ weights)
        slope = np.tensordot(targets - chances, terms, axes=2)
        return -np.sum(targets * np.log(chances + 1e-12)) / len(terms), slope / len(terms)

    best = optimize.minimize(loss, np.full(len(scale), 0.1), jac=True, bounds=[(0, None)] * len(scale))
    return (best.x / scale).astype(np.float32)
