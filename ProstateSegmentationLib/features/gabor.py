"""Gabor filters, for the texture of the high resolution (Zhan and Shen, section 2.2)."""

from functools import cache

import numpy as np

from ..arrays import Array

ORIENTATIONS = 6
SAMPLES_PER_WAVE = 3
SIGMA_WAVES = 0.4  # a bandwidth of about 1.5 octaves
HALF_SIZE = 3  # 2.5 sigma


def gabor_kernel(frequency: float, angle: float, sigma: float, half_size: int) -> Array:
    """A complex (y, x) kernel; the frequency is in cycles a pixel, and the angle from +x toward +y."""
    x, y = np.meshgrid(*[np.arange(-half_size, half_size + 1)] * 2)
    envelope = np.exp(-(x * x + y * y) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    return envelope * np.exp(2j * np.pi * frequency * (x * np.cos(angle) + y * np.sin(angle)))


@cache
def _bank() -> Array:
    """(pixels, orientations), each filter with its response to a constant removed."""
    sigma = SIGMA_WAVES * SAMPLES_PER_WAVE
    envelope = gabor_kernel(0, 0, sigma, HALF_SIZE).ravel()
    angles = np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
    bank = np.stack([gabor_kernel(1 / SAMPLES_PER_WAVE, a, sigma, HALF_SIZE).ravel() for a in angles], axis=1)
    return (bank - np.outer(envelope, bank.sum(axis=0)) / envelope.sum()).astype(np.complex64)


def gabor_responses(patches: Array) -> Array:
    """Complex responses (..., orientations) of patches (..., 7, 7) sampled three times a wavelength."""
    rows = patches.reshape(-1, len(_bank())).astype(np.float32, copy=False)
    return (rows @ _bank().view(np.float32)).view(np.complex64).reshape(*patches.shape[:-2], -1)
