"""Teaching the profile cues together, each on the surfaces that the one before it leaves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...cases import Progress
from ...deformable.fit import recentred
from ...deformable.learned.profile_cue import ProfileCue
from ...deformable.learned.profiles import MEANS, Image, feature_count, node_means, profile_features
from ...deformable.solver import ShapePrior
from ...learning.network import Network, softmax
from ...learning.offsets import soft_targets
from ...learning.optimizer import Optimizer
from ...shape.sphere import sphere
from ...shape.star import LEVEL, Star
from ...simulation.noise import waves
from ..schedule import Schedule
from .augment import Bent, Distorted
from .examples import Draw

_NODES = len(sphere(LEVEL - 1).directions)
_BATCH = 6
_CLICK_ERROR_MM = 6.0  # the largest standard deviation along each axis


@dataclass(frozen=True)
class Resolution:
    """One stage of the cascade. Each must reach as far as the one before may err on a real scan."""

    step_mm: float  # between samples at the surface
    widening: float  # the outermost samples are so much further out again, for context
    ball_mm: float
    error_mm: float  # at most so much is added to the surface it starts from: real scans are harder
    every: int = 1  # it learns at one step in so many; a short profile has less to teach


RESOLUTIONS = (
    Resolution(step_mm=1.9, widening=0.0, ball_mm=32.0, error_mm=0.0),
    Resolution(step_mm=1.0, widening=0.5, ball_mm=0.0, error_mm=3.5),
    Resolution(step_mm=0.6, widening=0.7, ball_mm=0.0, error_mm=1.8, every=3),
)


def untrained_cues(rng: np.random.Generator) -> list[ProfileCue]:
    steps = np.arange(32, dtype=np.float32) - 15.5
    cues = []
    for resolution in RESOLUTIONS:
        bins = resolution.step_mm * steps
        offsets = bins * (1 + resolution.widening * (steps / steps[-1]) ** 2)
        network = Network.random(rng, _NODES, (feature_count(offsets), 128, len(bins)), 3, MEANS, 24)
        cues.append(ProfileCue(network, offsets, bins, resolution.ball_mm))
    return cues


def train_cues(
    cues: Sequence[ProfileCue],
    prior: ShapePrior,
    draw: Draw,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[ProfileCue, ...]:
    """Run the fit on fresh distortions of the examples, and let each cue learn from its own step.

    A start that was made from the true surface would give that surface away where the image does not show
    it, and the cues would learn to trust their start. These starts know only what the image has told.
    """
    optimizers = [
        replace(schedule, steps=-(-schedule.steps // resolution.every)).optimizer(cue.network)
        for cue, resolution in zip(cues, RESOLUTIONS, strict=True)
    ]
    for step in schedule.run(progress, "Learning the boundary"):
        examples = [Bent(draw(rng).varied(rng), rng) for _ in range(_BATCH)]
        images = [Distorted(example, rng) for example in examples]
        stars = [prior.mean_star(rng.normal(0, _CLICK_ERROR_MM * rng.uniform(0.1, 1), 3)) for _ in examples]
        for cue, resolution, optimizer in zip(cues, RESOLUTIONS, optimizers, strict=True):
            if step % resolution.every:
                break
            stars = [cue.viewpoint(_disturbed(star, resolution.error_mm, rng)) for star in stars]
            chances = _learn(cue, optimizer, examples, images, stars)
            if cue is not cues[-1]:
                stars = [
                    recentred(prior.solve(star.center, cue.evidence(star.radii[:_NODES], belief)))
                    for star, belief in zip(stars, chances, strict=True)
                ]
    return tuple(
        replace(cue, network=schedule.finish(cue.network, each))
        for cue, each in zip(cues, optimizers, strict=True)
    )


def _learn(
    cue: ProfileCue, optimizer: Optimizer, examples: list[Bent], images: Sequence[Image], stars: list[Star]
) -> Array:
    """One step down the cross-entropy with the true offsets. Returns what the cue believed."""
    features = [profile_features(*view, cue.offsets_mm) for view in zip(images, stars, strict=True)]
    offsets = [
        example.truth(star.center, LEVEL - 1).radii - star.radii[:_NODES]
        for example, star in zip(examples, stars, strict=True)
    ]
    targets = soft_targets(cue.bins_mm, np.stack(offsets), 0.7 * float(cue.bins_mm[1] - cue.bins_mm[0]))
    logits = optimizer.step(
        np.stack(features), lambda logits: (softmax(logits) - targets) / (_BATCH * _NODES), node_means(_NODES)
    )
    return softmax(logits)


def _disturbed(star: Star, most_mm: float, rng: np.random.Generator) -> Star:
    directions = star.sphere.directions.T
    error = 0.8 * waves(rng, directions, 2.6) + 0.35 * waves(rng, directions, 1.1) + rng.normal(0, 0.5)
    return Star(star.center, np.maximum(star.radii + error * rng.uniform(0, most_mm), 3))
