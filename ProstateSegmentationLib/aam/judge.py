"""The last look, along a fitted contour: what the picture shows, and how good the fit is."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..learning.network import Network, softmax
from .picture import Picture
from .strips import hearing, strips, with_mirror_images
from .textures import Texture

ZOOM = 1.25  # wide enough to take in the probe and the tissue round the gland


class View(IntEnum):
    """What a contour lies on."""

    AXIAL = 0
    SAGITTAL = 1
    NO_GLAND = 2
    NOT_ULTRASOUND = 3


class Verdict(NamedTuple):
    """The chance of each ``View``, and the Dice to expect if the view is axial."""

    views: Array
    dice: float

    @property
    def gland(self) -> float:
        """The chance that there is a gland, in whichever plane."""
        return float(self.views[View.AXIAL] + self.views[View.SAGITTAL])

    @property
    def merit(self) -> float:
        """The Dice to expect, all views considered."""
        return float(self.views[View.AXIAL] * self.dice)


@dataclass(frozen=True, eq=False)
class Judge:
    """A network over the strips. Its mean outputs are logits: one for each view, then one for Dice."""

    network: Network
    texture: Texture

    def __call__(self, picture: Picture, contour: Array) -> Verdict:
        inputs = with_mirror_images(strips([picture], contour[None], ZOOM, self.texture))
        logits = self.network(inputs, hearing()).mean(axis=(0, 1))
        return Verdict(softmax(logits[:-1]), float(1 + np.tanh(logits[-1] / 2)) / 2)
