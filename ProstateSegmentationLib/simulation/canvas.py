"""A bundle of beams through a patient, on which each structure paints its echo and its loss.

A structure's ranges stand beside it, and are far wider than any one patient's, so that a real scan is one
more variation. Echoes are in dB above the gland's own.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .gland import Gland
from .noise import inside, texture, waves

FLUID_DB = -38.0


@dataclass(frozen=True)
class Setting:
    """What the examination adds to the patient."""

    contrast: float  # of the gland's boundary; about 1
    water_filled: bool  # a side-looking probe sits in gel or water; round an end-fire tip the wall folds in
    implants: bool  # brachytherapy needles and seeds
    misleading: bool  # whether false edges may outshine the true one
    generous: bool  # whether the label lies outside the edge that shows


class Canvas:
    """Echo (dB) and extra loss (dB/mm) along beams of shape (beams, depth)."""

    def __init__(self, gland: Gland, setting: Setting, points: Array, step_mm: float) -> None:
        self.gland, self.setting, self.points, self.step_mm = gland, setting, points, step_mm
        self.left, self.front, self.up, labelled, self.rectum = gland.place(points)
        self.echo = np.zeros_like(labelled)
        self.loss = np.zeros_like(labelled)
        self.facing = self.incidence(labelled)
        self.draw(0)
        # Labellers draw through the capsule's bright echo, not along its inner foot, and round off what
        # they cannot see. So the edge that shows lies inside the label, unevenly.
        self.distance = (
            labelled + self.rng.normal(0.8, 0.25) + self.rng.uniform(0.1, 0.7) * waves(self.rng, points, 28)
        )
        # They are most generous at the flanks and the apex, which fade, and least against the vesicles.
        fading = np.minimum(self.left**2 + np.minimum(self.up, 0) ** 2, 1)
        behind = inside(self.front + 0.3, 0.3) * (1 - fading) * (1 + 4 * np.clip(self.up, 0, 0.6))
        self.distance += self.hard(-0.4, 0.7) + self.hard(0, 2) * fading - self.hard(0, 1) * behind
        if not setting.generous:  # outlines of end-fire frames are drawn on the edge
            self.distance -= 1 + setting.misleading * fading
        self.distance += self.hard(0, 0.6) * waves(self.rng, points, 45, 4)
        self.outside = inside(-self.distance, 0.5)
        self.patches = waves(self.rng, points, 32)
        self.mottle = self.grain(self.rng.uniform(2.5, 5))
        self.layers = self._layers()

    def draw(self, stream: int) -> None:
        """Start a structure's own random stream, the same for every bundle of beams."""
        self.rng = np.random.default_rng([self.gland.seed, 2, stream])
        self._hard_rng = np.random.default_rng([self.gland.seed, 7, stream])

    def hard(self, low: float, high: float, chance: float = 1.0) -> float:
        """The strength of something that misleads: with that chance in that range, and otherwise zero."""
        strength, present = self._hard_rng.uniform(low, high), self._hard_rng.uniform() < chance
        return strength * (present and self.setting.misleading)

    def _layers(self) -> Array:
        """Unit noise in sheets that follow the gland, the rectum or something between."""
        uniform = self.rng.uniform
        x, y, z = self.points
        follow, span = uniform(0, 0.8), uniform(4, 12) + self.hard(0, 8, 0.5)
        depth = follow * self.distance + (1 - follow) * self.rectum
        depth += (
            uniform(0.7, 3.5) * self.patches
            + uniform(0.2, 0.6) * self.mottle
            + self.hard(0, 0.6, 0.5) * abs(x)
        )
        return texture(
            self.rng, depth * (1 / uniform(1.3, 3.5)), (x + 0.4 * y) * (1 / span), (z + 0.4 * y) * (1 / span)
        )

    def grain(self, size_mm: float) -> Array:
        x, y, z = self.points * (1 / size_mm)
        return texture(self.rng, 0.8 * x + 0.6 * z, y, 0.8 * z - 0.6 * x)

    def incidence(self, distance: Array) -> Array:
        """Squared cosine between the beam and a surface's normal: smooth interfaces echo when faced."""
        return np.minimum(np.gradient(distance, self.step_mm, axis=-1) ** 2, 1)

    def fill(self, where: Array, echo_db: Array | float) -> None:
        self.echo += where * (echo_db - self.echo)

    def ring(self, source: Array, echo_db: float, length_mm: float) -> None:
        """A comet tail: metal or gas goes on echoing, ever more faintly, for that far behind itself."""
        depth_mm = np.arange(source.shape[-1], dtype=np.float32) * self.step_mm
        tail = np.maximum.accumulate(source + depth_mm / length_mm, axis=-1) - depth_mm / length_mm
        self.echo += echo_db * tail * (0.75 + 0.25 * np.sin(2.4 * depth_mm))
