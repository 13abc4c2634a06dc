"""A form is a function of an empty folder that writes the clean scan there, and says how to read it."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage


@dataclass
class Form:
    """moved: 4x4, from the clean scan's frame to this file's."""

    path: Path
    moved: np.ndarray = field(default_factory=lambda: np.eye(4))
    options: dict = field(default_factory=dict)
    least_dice: float = 0.97


FORMS = {}


def form(sample, *variants):
    """Register the function, once for each variant that it takes after the folder."""

    def register(make):
        name = f"{sample.__name__}: {make.__name__.replace('_', ' ')}"
        for variant in variants:
            FORMS[f"{name} {variant}"] = sample, partial(make, variant=variant)
        if not variants:
            FORMS[name] = sample, make
        return make

    return register


def parts(sample):
    return sample().scan.pixels.copy(), sample().scan.index_to_lps


def surround(pixels):
    """Outside the fan: patches of the first pixel's level that are wider than speckle."""
    return ndimage.binary_opening(pixels == pixels.flat[0], np.ones((1, 3, 3)[-pixels.ndim :]))


def tinted(pixels):
    return (pixels[..., None] * np.array([1.0, 0.85, 0.6])).round().astype(np.uint8)
