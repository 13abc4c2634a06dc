"""Procrustes alignment and the PCA model, for 2D contours, 3D surfaces and textures alike."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class Pca:
    """A mean (d,), orthonormal modes (m, d) and the standard deviation (m,) along each."""

    mean: Array
    modes: Array
    deviations: Array

    @classmethod
    def fit(cls, samples: Array, max_modes: int, variance: float = 1.0) -> "Pca":
        """The leading modes of (n, ...) samples: at most so many, and no more than that share needs."""
        rows = samples.reshape(len(samples), -1).astype(np.float64)
        mean = rows.mean(axis=0)
        rows -= mean
        wide = rows.shape[1] > len(rows)
        energy, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        energy, vectors = np.maximum(energy[::-1], 0), vectors[:, ::-1].T
        needed = int(np.searchsorted(np.cumsum(energy), variance * energy.sum())) + 1
        count = min(max_modes, needed, int(np.sum(energy > 1e-10 * energy[0])))
        energy, modes = energy[:count], vectors[:count]
        if wide:
            modes = modes @ rows / np.sqrt(energy)[:, None]
        deviations = np.sqrt(energy / max(len(rows) - 1, 1))
        return cls(*(array.astype(np.float32) for array in (mean, modes, deviations)))

    def weights(self, flat: Array) -> Array:
        """Mode weights (..., m) of samples (..., d)."""
        return (flat - self.mean) @ self.modes.T

    def instance(self, weights: Array) -> Array:
        """Samples (..., d) with those mode weights."""
        return self.mean + weights @ self.modes


def similarity(source: Array, target: Array) -> tuple[Array, Array]:
    """The scaled rotation and the shift for which ``source @ rotation.T + shift`` is nearest ``target``."""
    source_mean, target_mean = source.mean(axis=0), target.mean(axis=0)
    centred = source - source_mean
    left, singular, right = np.linalg.svd((target - target_mean).T @ centred)
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(left @ right))  # never a reflection
    rotation = (left * signs) @ right * (singular @ signs / np.sum(centred**2))
    return rotation, target_mean - rotation @ source_mean


def procrustes(shapes: Array, rounds: int = 3) -> Array:
    """Generalised Procrustes analysis of (n, points, dimensions) shapes, kept at their mean size and pose."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    size = np.linalg.norm(centred, axis=(1, 2)).mean()
    aligned = centred
    for _ in range(rounds):
        mean = aligned.mean(axis=0)
        mean *= size / np.linalg.norm(mean)
        aligned = np.stack([shape @ similarity(shape, mean)[0].T for shape in centred])
    return aligned
