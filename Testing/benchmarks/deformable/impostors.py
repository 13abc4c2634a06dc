"""Volumes that are no prostate scan, made otherwise than those that the models learned to doubt from."""

import numpy as np
from scipy import ndimage


def _noise(labelled, rng, sigma=0.0):
    return ndimage.gaussian_filter(rng.uniform(0, 255, labelled.mask.shape), sigma)


def _in_fan(labelled, pixels):
    return np.where(labelled.scan.pixels == labelled.scan.pixels[0, -1, 0], 0, pixels)


def _pelvic_mr(labelled, rng):
    """A bright gland and bladder in muscle and fat, with sharp borders and little noise."""
    gland = labelled.mask
    bladder = np.roll(ndimage.binary_erosion(gland, iterations=3), (35, -12), (0, 1)) & ~gland
    fat = ndimage.binary_dilation(gland, iterations=8)
    pixels = np.select([gland, bladder, fat], [120, 240, 190], 60) + 8 * _noise(labelled, rng, 3)
    return ndimage.gaussian_filter(pixels, 0.7) + rng.normal(0, 4, gland.shape)


IMPOSTORS = {
    "white noise": _noise,
    "smooth noise": lambda labelled, rng: _noise(labelled, rng, 3),
    "speckle alone in a fan": lambda labelled, rng: _in_fan(labelled, _noise(labelled, rng, 0.7)),
    "a ramp": lambda labelled, rng: np.indices(labelled.mask.shape).sum(axis=0),
    "a chequerboard": lambda labelled, rng: (np.indices(labelled.mask.shape) // 12).sum(axis=0) % 2 * 200,
    "the label itself": lambda labelled, rng: labelled.mask * 255,
    "like MR": _pelvic_mr,
}
"""Each takes a labelled volume and a random generator to pixels on its grid."""
