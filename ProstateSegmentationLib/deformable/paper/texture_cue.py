"""The paper's cue at the high resolution: Gabor features, and one SVM for each sub-surface."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...arrays import Array, unit
from ...features import gabor
from ...features.patches import plane_patches
from ...features.probe import probe_axis
from ...frame import Frame
from ...shape.sphere import sphere
from ...shape.star import LEVEL, Star
from ..solver import Evidence
from .energy import evidence_from, over_neighbours
from .svm import Svm

SUB_SURFACES = 12
SEARCH_STEPS = np.arange(-4, 5, dtype=np.float32)
_BALL_STEPS = 3  # the radius of the ball at a vertex


@cache
def sub_surface_of_rays() -> Array:
    """Each ray belongs to the nearest corner of the icosahedron."""
    return np.argmax(sphere(LEVEL).directions @ sphere(0).directions.T, axis=1)


def texture_features(frame: Frame, points: Array, probe: Array) -> Array:
    """(n, 36) features at (n, 3) points, on the axial plane and on the plane through the probe's axis.

    Orientation counts from the beam. The 2.4 mm filters, whose phase is speckle, give their magnitude;
    the 9.6 mm filters give both parts, whose signs tell one side of an edge from the other.
    """
    beam = unit(np.pad(points[:, :2] - probe, [(0, 0), (0, 1)]))
    along_probe = np.array([0.0, 0.0, 1.0])
    features = []
    for other in (np.cross(along_probe, beam), along_probe):
        fine, coarse = (
            gabor.gabor_responses(
                plane_patches(at, points, beam * at.step_mm, other * at.step_mm, 2 * gabor.HALF_SIZE + 1)
            )
            for at in (frame, frame.coarser(2))
        )
        features += [np.sqrt(abs(fine)), coarse.real, coarse.imag]
    return np.concatenate(features, axis=1)


@dataclass(frozen=True, eq=False)
class TextureCue:
    """The features' mean and deviation, the sub-surfaces' machines, the energy's weight and its step."""

    mean: Array
    deviation: Array
    machines: tuple[Svm, ...]
    weight: float
    step_mm: float

    def likelihood(self, features: Array, sub_surfaces: Array) -> Array:
        """How likely each row of features is prostate, by the machine of its sub-surface."""
        scaled = (features - self.mean) / self.deviation
        decisions = np.empty(len(features), np.float32)
        for number, machine in enumerate(self.machines):
            decisions[sub_surfaces == number] = machine.decision(scaled[sub_surfaces == number])
        return 0.5 + 0.5 * np.tanh(decisions)

    def energy(self, frame: Frame, star: Star) -> Array:
        """(rays, search steps): mean likelihood in the outer half of a ball, less that in the inner half."""
        count = len(SEARCH_STEPS) + 2 * _BALL_STEPS - 1
        points = star.along(self.step_mm * (np.arange(count, dtype=np.float32) - (count - 1) / 2))
        features = texture_features(frame, points.reshape(-1, 3), probe_axis(frame, star.center))
        likelihood = self.likelihood(features, np.repeat(sub_surface_of_rays(), count)).reshape(-1, count)
        balls = np.lib.stride_tricks.sliding_window_view(over_neighbours(likelihood), 2 * _BALL_STEPS, axis=1)
        side = np.arange(2 * _BALL_STEPS) - _BALL_STEPS + 0.5
        discs = _BALL_STEPS**2 - side**2  # the ball's cross-sections
        return balls @ (2 * np.sign(side) * discs / discs.sum())

    def __call__(self, frame: Frame, star: Star) -> Evidence:
        return evidence_from(self.weight * self.energy(frame, star), star, self.step_mm * SEARCH_STEPS)
