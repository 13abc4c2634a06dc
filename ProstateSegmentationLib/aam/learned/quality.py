"""The last look, along a fitted contour: what the picture shows, and how good the fit is."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learning.network import Network, softmax
from ..picture import Picture
from ..textures import Texture
from .strips import neighbourhoods, strips, with_mirror_images

ZOOM = 1.25  # wide enough to take in the probe and the tissue round the gland
_RINGS = np.sqrt(np.linspace(0.05, 0.95, 10))[:, None]  # of equal area


class Content(IntEnum):
    """What a contour lies on."""

    AXIAL = 0
    SAGITTAL = 1
    NO_GLAND = 2
    NOT_ULTRASOUND = 3
    TURNED = 4  # axial, but upside down or on its side


# Training shows two sagittal frames for five axial ones; in use, one for ten is more like it.
_RARER = np.log([0.25 if view == Content.SAGITTAL else 1.0 for view in Content])


class Verdict(NamedTuple):
    """The chance of each ``Content``, and if axial, the Dice to expect and the gland's share out of view."""

    views: Array
    dice: float
    hidden: float

    @property
    def gland(self) -> float:
        """The chance that there is a gland, in whichever plane."""
        return float(self.views[Content.AXIAL] + self.views[Content.SAGITTAL])

    @property
    def merit(self) -> float:
        """The Dice to expect, all views considered."""
        return float(self.views[Content.AXIAL] * self.dice)


@dataclass(frozen=True, eq=False)
class QualityEstimator:
    """A network over the strips. Its mean outputs are logits: of each view, Dice and the hidden share."""

    network: Network
    texture: Texture

    def __call__(self, picture: Picture, contour: Array) -> Verdict:
        inputs = with_mirror_images(strips([picture], contour[None], ZOOM, self.texture))
        logits = self.network(inputs, neighbourhoods()).mean(axis=(0, 1))
        return Verdict(softmax(logits[:-2] + _RARER), *logistic(logits[-2:]).tolist())


def logistic(logits: Array) -> Array:
    """Chances from log-odds."""
    return (1 + np.tanh(logits / 2)) / 2


def hidden_share(picture: Picture, contour: Array) -> float:
    """How much of the contour's area lies beyond the field of view."""
    centre = contour.mean()
    unseen = 1 - picture.sample(centre + _RINGS * (contour - centre))[1]
    return float(np.average(unseen.mean(axis=0), weights=np.abs(contour - centre) + 1e-6))
