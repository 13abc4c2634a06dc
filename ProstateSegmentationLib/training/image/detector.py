"""Teach the detector, on points in and round the gland, in pictures any way up."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...aam.learned import detector
from ...aam.learned.quality import logistic
from ...aam.learned.strips import NEIGHBOURHOODS, neighbourhoods
from ...arrays import Array
from ...cases import Progress
from ...learning.network import Network, softmax
from ...shape.contour import as_points, contains, radius
from ..schedule import Batch, Schedule
from .supply import GLANDS, Source, Supply

_PICTURES, _POINTS = 12, 4


def untrained_detector(rng: np.random.Generator) -> Network:
    """Small, because finding a gland runs it at dozens of points."""
    return Network.random(rng, detector.RAYS, (detector.INPUTS, 64, detector.OUTPUTS), 3, NEIGHBOURHOODS, 24)


def train_detector(
    sources: Sequence[Source],
    start: Network,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
) -> detector.Detector:
    supply = Supply(sources, GLANDS, rng)

    def batch() -> Batch:
        quarters = rng.integers(4, size=_PICTURES)
        pictures, truths, *_ = zip(
            *(supply.draw(complex(detector.DOWN[q] / 1j)) for q in quarters), strict=True
        )
        outlines = np.repeat(truths, _POINTS, axis=0)
        spread = radius(outlines) * rng.choice([0.25, 0.6, 1.4], len(outlines))
        points = spread * (rng.normal(size=len(outlines)) + 1j * rng.normal(size=len(outlines)))
        inside = np.array([contains(*pair) for pair in zip(outlines, points, strict=True)])
        near, shifts = np.abs(points) < 1.3 * radius(outlines), as_points(-points / detector.CENTRE_UNIT_MM)
        return detector.rays(pictures, points), partial(
            _loss_gradient, inside, near, shifts, quarters.repeat(_POINTS)
        )

    means = neighbourhoods(detector.RAYS)
    return detector.Detector(schedule.teach(start, batch, means, progress, "Learning to find the gland"))


def _loss_gradient(inside: Array, near: Array, shifts: Array, quarters: Array, outputs: Array) -> Array:
    """Of cross-entropy for inside and down, and of Huber's loss for the centre."""
    votes = outputs.reshape(len(outputs), -1) @ detector.POOLING
    gradients = [
        logistic(votes[:, 0]) - inside,
        2 * np.clip(votes[:, 1:3] - shifts, -0.5, 0.5) * near[:, None],
        softmax(votes[:, 3:]) - np.eye(4)[quarters],
    ]
    return (np.column_stack(gradients) @ detector.POOLING.T).reshape(outputs.shape) / len(outputs)
