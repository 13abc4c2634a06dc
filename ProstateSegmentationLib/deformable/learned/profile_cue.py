"""The learned boundary cue: a network turns each ray's profile into a distribution over the boundary."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...frame import Frame
from ...learning.network import Network, softmax
from ...learning.offsets import moments
from ...shape.sphere import level_of, sphere
from ...shape.star import Star
from ..solver import Evidence
from .profiles import node_means, profile_features, with_mirror

OWN_WEIGHT = 8.0  # the network has already weighed shape, so the prior should only tidy up after it


@dataclass(frozen=True, eq=False)
class ProfileCue:
    """One resolution's network, with the offsets from the surface that it samples and that it answers in.

    ball_mm: where above zero, it looks from a ball of that radius rather than from the surface so far, so
        that its answer depends on the centre alone.
    """

    network: Network
    offsets_mm: Array
    bins_mm: Array
    ball_mm: float

    def viewpoint(self, star: Star) -> Star:
        return Star(star.center, np.full_like(star.radii, self.ball_mm)) if self.ball_mm else star

    def beliefs(self, frame: Frame, star: Star) -> tuple[Array, Array]:
        """The viewpoint's radius (nodes,), and the chance (nodes, bins) of each offset from it.

        They are averaged with the mirror image's, so that a left-right flip changes nothing.
        """
        star = self.viewpoint(star)
        features = profile_features(frame, star, self.offsets_mm)
        nodes = len(features)
        direct, mirrored = softmax(self.network(with_mirror(features), node_means(nodes)))
        return star.radii[:nodes], (direct + mirrored[sphere(level_of(nodes)).mirror]) / 2

    def evidence(self, radii: Array, chances: Array) -> Evidence:
        """The radius of each ray's expected volume: the mean radius would leave a vague gland small."""
        expected = np.sum(chances * self.volumes(radii), axis=1)
        return Evidence(np.cbrt(expected), moments(chances, self.bins_mm)[1] / OWN_WEIGHT)

    def volumes(self, radii: Array) -> Array:
        """(nodes, bins): the cube of the radius in each bin."""
        return np.maximum(radii[:, None] + self.bins_mm, 0) ** 3

    def __call__(self, frame: Frame, star: Star) -> Evidence:
        return self.evidence(*self.beliefs(frame, star))
