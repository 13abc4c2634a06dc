"""Random fields of position, and the soft shapes that the simulator paints with."""

from functools import cache

import numpy as np
from scipy import fft, ndimage

from ..arrays import Array

_SIDE = 128  # a power of two, so that a bit mask wraps an index
_GRAIN_CELLS = 4.0  # width of one blob of the texture table


@cache
def _table(seed: int, sigma: float) -> Array:
    """Periodic smooth noise of unit variance."""
    white = np.random.default_rng(seed).standard_normal((_SIDE,) * 3, np.float32)
    smooth = fft.irfftn(ndimage.fourier_gaussian(fft.rfftn(white), sigma, _SIDE))
    return (smooth / smooth.std()).astype(np.float32)


@cache
def _speckle_db() -> Array:
    """Rayleigh speckle: the log envelope of a complex Gaussian field, with a grain of two cells."""
    decibels = 10 * np.log10(_table(1, 0.8) ** 2 + _table(2, 0.8) ** 2 + 0.02)
    return np.pad(decibels - decibels.mean(), (0, 1), mode="wrap")


def speckle_db(rng: np.random.Generator, grains: Array) -> Array:
    """Speckle at (3, n) positions counted in resolution cells."""
    cells = 2 * grains + rng.uniform(0, _SIDE, (3, 1)).astype(np.float32)
    cells -= _SIDE * np.floor(cells / _SIDE)
    return ndimage.map_coordinates(_speckle_db(), cells, order=1)


def texture(rng: np.random.Generator, *grains: Array) -> Array:
    """Fine unit-variance noise at three coordinates counted in blob widths."""
    flat: Array = np.zeros((), np.int32)
    for coordinate, start in zip(grains, rng.uniform(2000, 3000, 3).tolist(), strict=True):
        flat = flat * _SIDE + ((coordinate * _GRAIN_CELLS + start).astype(np.int32) & (_SIDE - 1))
    return _table(0, 1.5).ravel().take(flat)


def waves(rng: np.random.Generator, points: Array, wavelength: float, count: int = 6) -> Array:
    """Smooth unit-variance noise at (dimensions, ...) points: a few plane waves near that wavelength."""
    numbers = rng.normal(0, 2 * np.pi / wavelength / len(points) ** 0.5, (count, len(points)))
    phases = numbers.astype(np.float32) @ points.reshape(len(points), -1)
    phases += rng.uniform(0, 2 * np.pi, (count, 1)).astype(np.float32)
    return np.cos(phases, out=phases).sum(axis=0).reshape(points.shape[1:]) * (2 / count) ** 0.5


def inside(distance: Array, softness: float = 0.5) -> Array:
    """1 well below zero, 0 well above."""
    return 0.5 - 0.5 * np.tanh(distance * (1 / softness))


def band(distance: Array, width: float) -> Array:
    """1 at zero, fading to nothing about twice ``width`` away."""
    return np.exp(np.maximum(distance * distance * (-1 / width**2), -30))


def smooth_max(first: Array, second: Array, rounding: float) -> Array:
    """The larger of two distances with the crease rounded: the intersection of two solids."""
    overlap = np.maximum(rounding - abs(first - second), 0)
    return np.maximum(first, second) + overlap * overlap * (0.25 / rounding)


def ellipsoid(offsets: tuple[Array, ...], radii: tuple[float, ...]) -> Array:
    """Distance from an ellipsoid's surface along the ray from its centre, negative inside."""
    relative = np.sqrt(
        sum((offset * (1 / radius)) ** 2 for offset, radius in zip(offsets, radii, strict=True))
    )
    return np.sqrt(sum(offset * offset for offset in offsets)) * (1 - 1 / (relative + 1e-6))
