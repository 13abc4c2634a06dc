"""A position along a line as a distribution over bins, which says how sure it is as well as where."""

import numpy as np

from ..arrays import Array
from .network import softmax


def soft_targets(bins: Array, truth: Array, width: float) -> Array:
    """Gaussians (..., bins) round the true offsets (...); beyond the bins, the nearest one."""
    distance = (bins - np.clip(truth, bins[0], bins[-1])[..., None]) / width
    return softmax(np.maximum(-0.5 * distance * distance, -30).astype(np.float32))


def moments(probabilities: Array, bins: Array) -> tuple[Array, Array]:
    """Mean and variance (...) of distributions (..., bins)."""
    mean = probabilities @ bins
    return mean, np.maximum(probabilities @ bins**2 - mean**2, 1e-4)
