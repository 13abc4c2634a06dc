"""The one solver: it moves the surface to the evidence, under the shape prior and the internal energy."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..shape.model import Pca
from ..shape.sphere import sphere
from ..shape.star import LEVEL, MIN_RADIUS_MM, Star
from .internal_energy import stiffness

SHAPE_MODES = 50
_FLEX_MODES = 110  # with the shape modes, about one for each place where evidence is gathered


class Evidence(NamedTuple):
    """Where a cue puts the boundary along the first n rays, and its variance, in mm and mm²."""

    radii: Array
    variances: Array


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A Gaussian over log radii, in which size is just one more mode.

    shape: the statistical shape model.
    flex: (modes, rays), the departures from it that cost least internal energy, each scaled to cost one.
    """

    shape: Pca
    flex: Array

    @classmethod
    def fit(cls, radii: Array, flex_share: float = 0.03) -> "ShapePrior":
        """From (glands, rays) radii. ``flex_share`` is the typical departure, as a share of the radius."""
        mirror = sphere(LEVEL).mirror  # exactly symmetric, since a file's left and right are often unknown
        shape = Pca.fit(np.log(np.concatenate([radii, radii[:, mirror]])), SHAPE_MODES)
        matrix = stiffness(sphere(LEVEL), np.exp(shape.mean))
        energies, modes = np.linalg.eigh(matrix + matrix[np.ix_(mirror, mirror)])
        # Affine changes are free of internal energy; it is the shape model's job to bound those.
        costs = np.maximum(energies[:_FLEX_MODES], energies[_FLEX_MODES // 4])
        flex = modes.T[:_FLEX_MODES] / np.sqrt(costs)[:, None]
        return cls(shape, (flex * flex_share / np.sqrt(np.sum(flex**2, axis=0).mean())).astype(np.float32))

    @cached_property
    def basis(self) -> Array:
        """(modes, rays): log radii are the mean plus these, with weights of unit variance."""
        return np.concatenate([self.shape.modes * self.shape.deviations[:, None], self.flex]).astype(float)

    def mean_star(self, center: Array) -> Star:
        return Star(center, np.exp(self.shape.mean))

    def energy(self, star: Star) -> float:
        """How unlike a gland a surface is: the squares of its shape weights, in standard deviations."""
        return float(np.sum((self.shape.weights(np.log(star.radii)) / self.shape.deviations) ** 2))

    def solve(self, center: Array, evidence: Evidence) -> Star:
        """The surface of least external, internal and shape energy, all three quadratic in log radius."""
        radii = np.maximum(evidence.radii, 2 * MIN_RADIUS_MM)
        observed = self.basis[:, : len(radii)]
        weighted = observed * (radii**2 / evidence.variances)
        normal = weighted @ observed.T + np.eye(len(observed))
        weights = np.linalg.solve(normal, weighted @ (np.log(radii) - self.shape.mean[: len(radii)]))
        return Star(center, np.maximum(np.exp(self.shape.mean + weights @ self.basis), MIN_RADIUS_MM))
