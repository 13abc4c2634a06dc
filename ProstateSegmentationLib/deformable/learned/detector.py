"""A quick look round from a point: is this a prostate scan, which way up, and where is the gland?"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learning.network import Network, softmax
from ...shape.sphere import sphere
from ...shape.star import Star
from .profiles import Image, node_means, profile_features, with_mirror

OFFSETS_MM = np.arange(20, dtype=np.float32) * 3 + 2
SHIFT_UNIT_MM = 10.0
_RAYS = len(sphere(2).directions)


class Pose(IntEnum):
    """How a scan lies in the axes that it is viewed in."""

    UPRIGHT = 0
    HEAD_DOWN = 1  # the probe is posterior, but base and apex are swapped
    ROLLED = 2  # the probe is posterior, but runs from side to side
    PROBE_ELSEWHERE = 3
    NOT_TRUS = 4


OUTPUTS = len(Pose) + 2 + 3  # pose; outside or inside the gland; the way to its centre


class Sighting(NamedTuple):
    """For each view: probabilities (n, poses), that of being in the gland (n,), and its centre (n, 3)."""

    pose: Array
    inside: Array
    center: Array


def axis_turns() -> Array:
    """(24, 3, 3): every way to relabel the axes, but for left and right, which cannot be told apart."""
    signs = list(product([1], [1, -1], [1, -1]))
    return np.array(
        [
            np.eye(3)[list(order)] * np.array(sign)[:, None]
            for order in permutations(range(3))
            for sign in signs
        ]
    )


def pose_after(turn: Array) -> Pose:
    """The pose of an upright scan after one of ``axis_turns``."""
    if turn[1, 1] != 1:
        return Pose.PROBE_ELSEWHERE
    return {1: Pose.UPRIGHT, -1: Pose.HEAD_DOWN, 0: Pose.ROLLED}[int(turn[2, 2])]


def detector_features(image: Image, point: Array) -> Array:
    return profile_features(image, Star(point, np.zeros(_RAYS)), OFFSETS_MM)


@dataclass(frozen=True, eq=False)
class Detector:
    network: Network

    def __call__(self, views: Sequence[tuple[Image, Array]]) -> Sighting:
        """Look from each point in its image, and in the mirror image too."""
        features = np.concatenate([with_mirror(detector_features(*view)) for view in views])
        outputs = self.network(features, node_means(features.shape[1])).mean(axis=1)
        outputs[1::2, -3] *= -1
        pose, inside, shift = np.split((outputs[::2] + outputs[1::2]) / 2, [len(Pose), len(Pose) + 2], axis=1)
        points = np.array([point for _, point in views])
        return Sighting(softmax(pose), softmax(inside)[:, 1], points + SHIFT_UNIT_MM * shift)
