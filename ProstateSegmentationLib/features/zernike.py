"""Sub-pixel edges from Zernike moments (Zhan and Shen, section 2.1, after Ghosal and Mehrotra)."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array

_SUBSAMPLES = 64


class Edges(NamedTuple):
    """The paper's ideal step edge, with lengths in radii of the disc."""

    angle: Array  # phi: of the direction from dark to bright, from +x toward +y
    distance: Array  # l: from the centre to the edge, along that direction
    step: Array  # k: never negative
    background: Array  # h: the dark side's level


@cache
def moment_masks(size: int) -> Array:
    """(4, size, size) masks for Z00, Re Z11, Im Z11 and Z20, indexed (y, x).

    This is Eq. 1 without its factor (n + 1) / pi, which Eq. 2 assumes absent. Each polynomial is
    integrated over each pixel's part of the unit disc.
    """
    fine = (np.arange(size * _SUBSAMPLES) + 0.5) * 2 / (size * _SUBSAMPLES) - 1
    x, y = np.meshgrid(fine, fine)
    squared = x * x + y * y
    polynomials = np.stack([np.ones_like(x), x, -y, 2 * squared - 1]) * (squared <= 1)
    masks = polynomials.reshape(4, size, _SUBSAMPLES, size, _SUBSAMPLES).mean(axis=(2, 4)) * (2 / size) ** 2
    masks[3] -= masks[0] * masks[3].sum() / masks[0].sum()  # so that brightness alone is no edge at all
    return masks


def edges(patches: Array) -> Edges:
    """Eq. 2 for square patches (..., size, size)."""
    size = patches.shape[-1]
    moments = patches.reshape(-1, size * size) @ moment_masks(size).reshape(4, -1).T.astype(patches.dtype)
    z00, real, imaginary, z20 = moments.T.reshape(4, *patches.shape[:-2])
    z11 = np.hypot(real, imaginary) + 1e-12
    distance = np.clip(z20 / z11, -0.9, 0.9)  # at the rim of the disc, Eq. 2c divides by zero
    chord = np.sqrt(1 - distance**2)
    step = 3 * z11 / (2 * chord**3)
    background = (z00 - step * np.pi / 2 + step * np.arcsin(distance) + step * distance * chord) / np.pi
    return Edges(-np.arctan2(imaginary, real), distance, step, background)


def edge_vectors(axial: Edges, coronal: Edges) -> Array:
    """Eq. 3: (..., 3) edge vectors from edges on the (x, y) and the (x, z) plane.

    As printed it diverges where the coronal angle is 90 degrees, at base and apex. Here x, which the
    planes share, is their mean, and y and z each come from their own plane.
    """
    shared = (axial.step * np.cos(axial.angle) + coronal.step * np.cos(coronal.angle)) / 2
    return np.stack([shared, axial.step * np.sin(axial.angle), coronal.step * np.sin(coronal.angle)], axis=-1)
