"""Teaching the detector, from scans that lie every way up and from pictures that are no scans at all."""

from functools import partial

import numpy as np

from ...arrays import Array
from ...cases import Progress
from ...deformable.learned.detector import (
    OFFSETS_MM,
    OUTPUTS,
    SHIFT_UNIT_MM,
    Detector,
    Pose,
    axis_turns,
    detector_features,
    pose_after,
)
from ...deformable.learned.profiles import MEANS, Image, feature_count, node_means
from ...learning.network import Network, softmax
from ...shape.sphere import sphere
from ...simulation.impostors import impostor_echo
from ..schedule import Batch, Schedule
from .augment import Distorted
from .examples import Draw, Example

_NODES = len(sphere(1).directions)
_BATCH = 24
_POSE_SHARES = (0.52, 0.12, 0.07, 0.17, 0.12)
_TURNS = [[turn for turn in axis_turns() if pose_after(turn) == pose] for pose in Pose]


class _Impostor:
    """Something else, shown in a scan's field of view or filling the picture."""

    def __init__(self, example: Example, rng: np.random.Generator) -> None:
        self._example, self._rng = example, rng

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        echo, seen = impostor_echo(self._rng, np.moveaxis(points_mm, -1, 0))
        return echo, seen * self._example.frame.sample(points_mm)[1] if self._rng.uniform() < 0.4 else seen


def untrained_detector(rng: np.random.Generator) -> Detector:
    return Detector(Network.random(rng, _NODES, (feature_count(OFFSETS_MM), 96, OUTPUTS), 3, MEANS, 32))


def train_detector(
    start: Detector, draw: Draw, schedule: Schedule, rng: np.random.Generator, progress: Progress
) -> Detector:
    def batch() -> Batch:
        lessons = [_lesson(draw(rng).varied(rng), rng) for _ in range(_BATCH)]
        features, poses, inside, shifts = (np.stack(part) for part in zip(*lessons, strict=True))
        return features, partial(_loss_gradient, poses, inside, shifts)

    return Detector(
        schedule.teach(start.network, batch, node_means(_NODES), progress, "Learning to find the gland")
    )


def _lesson(example: Example, rng: np.random.Generator) -> tuple[Array, int, float, Array]:
    """Features at some point, the pose, whether the point is in the gland, and the way to its centre."""
    pose = Pose(rng.choice(len(Pose), p=_POSE_SHARES))
    if _TURNS[pose]:
        example = example.moved(_TURNS[pose][rng.integers(len(_TURNS[pose]))].T)
    anywhere = rng.uniform() < (0.35 if pose == Pose.UPRIGHT else 0.15)
    point = example.random_point(rng) if anywhere else rng.normal(0, rng.uniform(3, 14), 3)
    image: Image = _Impostor(example, rng) if pose == Pose.NOT_TRUS else example.frame
    inside = float(example.gland.sample(point[None])[1][0]) * (pose != Pose.NOT_TRUS)
    return detector_features(Distorted(image, rng), point), pose, inside, -point / SHIFT_UNIT_MM


def _loss_gradient(poses: Array, inside: Array, shifts: Array, outputs: Array) -> Array:
    """Of cross-entropy for the two verdicts, and of a Huber loss for the shift, on the nodes' mean."""
    pose, within, shift = np.split(outputs.mean(axis=1), [len(Pose), len(Pose) + 2], axis=1)
    # Where the gland is matters little until the probe is known to be behind it.
    weight = np.array([1, 0.5, 0.2, 0.2, 0])[poses, None]
    gradients = [
        softmax(pose) - np.eye(len(Pose))[poses],
        (softmax(within) - np.stack([1 - inside, inside], axis=1)) * np.maximum(weight, 0.2),
        np.clip(2 * (shift - shifts), -1, 1) * weight,
    ]
    return np.repeat(np.concatenate(gradients, axis=1)[:, None] / (_BATCH * _NODES), _NODES, axis=1)
