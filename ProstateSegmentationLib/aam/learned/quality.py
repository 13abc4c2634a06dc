"""The last look, along a fitted contour: what the picture shows, and how good the fit is."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learning.network import Network, softmax
from ..picture import Picture
from ..shapes import LANDMARKS
from ..textures import Texture
from .regression import RegressionLevel
from .strips import neighbourhoods, strips, with_mirror_images

ZOOM = 1.25  # wide enough to take in the probe and the tissue round the gland
_RINGS = np.sqrt(np.linspace(0.05, 0.95, 10))[:, None]  # of equal area


class Content(IntEnum):
    """What a contour lies on."""

    AXIAL = 0
    SAGITTAL = 1
    NO_GLAND = 2
    NOT_ULTRASOUND = 3
    TURNED = 4  # a gland, but upside down or on its side


DICE, HIDDEN, BASE_LEFT, MISSCALED = range(len(Content), len(Content) + 4)
"""The network's outputs after those for ``Content``. A network of format 1 lacks the last two."""

# Whoever uses an axial-only model shows it fewer sagittal frames than its training did.
_AXIAL_ONLY_PRIOR = np.log([0.25 if view == Content.SAGITTAL else 1.0 for view in Content])


class Verdict(NamedTuple):
    """What is made of one contour.

    views: the chance of each ``Content``.
    dice, hidden: the Dice to expect, and the gland's share out of view.
    spreads_mm: (LANDMARKS,), the standard deviation of the true boundary about each, along its normal.
    base_left: in a sagittal picture, the chance that the base is on the left.
    misscaled: the chance that the pixel size is wrong by a factor of about two.
    axial_only: whether all but ``views`` hold for an axial picture only.
    """

    views: Array
    dice: float
    hidden: float
    spreads_mm: Array
    base_left: float
    misscaled: float
    axial_only: bool

    @property
    def gland(self) -> float:
        """The chance that there is a gland, in whichever plane."""
        return float(self.views[Content.AXIAL] + self.views[Content.SAGITTAL])

    @property
    def merit(self) -> float:
        """The Dice to expect, all views considered."""
        return self.dice * (float(self.views[Content.AXIAL]) if self.axial_only else self.gland)

    def in_plane(self, plane: Content) -> "Verdict":
        """The verdict once it is known that any gland is seen in that plane."""
        views = self.views.copy()
        views[[Content.AXIAL, Content.SAGITTAL]] = 0
        views[plane] = self.gland
        return self._replace(views=views)


@dataclass(frozen=True, eq=False)
class QualityEstimator:
    """A network over the strips, whose mean outputs are logits.

    axial_only: the model has learned no contour in a sagittal picture, though it may recognise one.
    """

    network: Network
    texture: Texture
    axial_only: bool = True

    def __call__(self, picture: Picture, contour: Array, boundary: RegressionLevel | None = None) -> Verdict:
        """The spreads are those of ``boundary``, a level at ``ZOOM``; without one, they are all alike."""
        inputs = with_mirror_images(strips([picture], contour[None], ZOOM, self.texture))
        plain, mirrored = self.network(inputs, neighbourhoods()).mean(axis=1)
        logits = (plain + mirrored) / 2
        views = softmax(logits[:DICE] + _AXIAL_ONLY_PRIOR * self.axial_only)
        dice, hidden = logistic(logits[[DICE, HIDDEN]]).tolist()
        base_left, misscaled = 0.5, 0.0
        if len(logits) > MISSCALED:
            base_left, misscaled = logistic(
                np.array([(plain - logits)[BASE_LEFT], logits[MISSCALED]])
            ).tolist()
        reusable = inputs if boundary and boundary.texture == self.texture else None
        spreads_mm = boundary.spreads_mm(picture, contour, reusable) if boundary else np.ones(LANDMARKS)
        return Verdict(views, dice, hidden, spreads_mm, base_left, misscaled, self.axial_only)


def logistic(logits: Array) -> Array:
    """Chances from log-odds."""
    return (1 + np.tanh(logits / 2)) / 2


def hidden_share(picture: Picture, contour: Array) -> float:
    """How much of the contour's area lies beyond the field of view."""
    centre = contour.mean()
    unseen = 1 - picture.sample(centre + _RINGS * (contour - centre))[1]
    return float(np.average(unseen.mean(axis=0), weights=np.abs(contour - centre) + 1e-6))
