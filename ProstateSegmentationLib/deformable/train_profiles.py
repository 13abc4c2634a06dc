"""Teaching the profile cues, from surfaces that are wrong in the ways that a fit's are."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..learning.network import Network, softmax
from ..learning.offsets import soft_targets
from ..learning.optimizer import Optimizer
from ..shape.sphere import sphere
from ..shape.star import LEVEL, Star
from ..simulation.noise import waves
from .examples import Distorted, Draw, Example
from .profile_cue import ProfileCue
from .profiles import MEANS, feature_count, node_means, profile_features

_NODES = len(sphere(LEVEL - 1).directions)
_BATCH = 6


@dataclass(frozen=True)
class Resolution:
    """One stage of the cascade. Each must reach as far as the one before may err on a real scan."""

    step_mm: float  # between samples at the surface
    widening: float  # the outermost samples are so much further out again, for context
    ball_mm: float
    center_error_mm: float  # the largest standard deviations that it is trained to mend
    surface_error_mm: float


RESOLUTIONS = (
    Resolution(step_mm=1.9, widening=0.0, ball_mm=32.0, center_error_mm=6.0, surface_error_mm=0.0),
    Resolution(step_mm=1.0, widening=0.5, ball_mm=0.0, center_error_mm=2.0, surface_error_mm=4.0),
    Resolution(step_mm=0.6, widening=0.7, ball_mm=0.0, center_error_mm=1.5, surface_error_mm=2.2),
)


def untrained_cue(resolution: Resolution, rng: np.random.Generator) -> ProfileCue:
    steps = np.arange(32, dtype=np.float32) - 15.5
    bins = resolution.step_mm * steps
    offsets = bins * (1 + resolution.widening * (steps / steps[-1]) ** 2)
    network = Network.random(rng, _NODES, (feature_count(offsets), 128, len(bins)), 3, MEANS, 24)
    return ProfileCue(network, offsets, bins, resolution.ball_mm)


def train_cue(
    start: ProfileCue,
    resolution: Resolution,
    draw: Draw,
    steps: int,
    rate: float,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> ProfileCue:
    """Minimise the cross-entropy with the true offsets, on a fresh distortion of an example each time."""
    optimizer = Optimizer(start.network, steps, rate)
    for _ in range(steps):
        lessons = [_lesson(start, resolution, draw(rng).varied(rng), rng) for _ in range(_BATCH)]
        features, offsets = (np.stack(part) for part in zip(*lessons, strict=True))
        targets = soft_targets(start.bins_mm, offsets, 0.7 * resolution.step_mm)
        optimizer.step(
            features, lambda logits, t=targets: (softmax(logits) - t) / (_BATCH * _NODES), node_means(_NODES)
        )
        tick()
    return replace(start, network=optimizer.finished())


def _lesson(
    cue: ProfileCue, resolution: Resolution, example: Example, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Features round a wrong surface, and the offsets that would put it right."""
    truth = example.truth(rng.normal(0, resolution.center_error_mm * rng.uniform(0.2, 1), 3), LEVEL - 1)
    directions = sphere(LEVEL).directions.T
    error = 0.8 * waves(rng, directions, 2.6) + 0.35 * waves(rng, directions, 1.1) + rng.normal(0, 0.5)
    # A fit is smoother than the truth, and its detail must not give the truth's away.
    near = node_means(_NODES)[0]
    smooth = Star(truth.center, (truth.radii + 2 * near @ truth.radii) / 3).subdivided()
    wrong = smooth.radii + error * resolution.surface_error_mm * rng.uniform(0.35, 1)
    star = cue.viewpoint(Star(truth.center, np.maximum(wrong, 3)))
    features = profile_features(Distorted(example.frame, rng), star, cue.offsets_mm)
    return features, truth.radii - star.radii[:_NODES]
