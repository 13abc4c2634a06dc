"""Finding the gland without a click."""

import numpy as np

from ...arrays import Array
from ...frame import Frame
from .detector import Detector, Pose

_SEEDS = 40  # spread over a usual field of view, several fall inside even a 15 mL gland's reach
_FINALISTS = 5


def find_center(frame: Frame, detector: Detector) -> Array:
    """Send detectors out from all over the field of view, and follow the most confident ones."""
    seen = frame.seen_points_mm(5)
    if not len(seen):
        seen = frame.seen_points_mm()
    points = _spread_out(seen, _SEEDS)
    for keep in (2 * _FINALISTS, _FINALISTS, 1):
        sighting = detector([(frame, point) for point in points])
        promise = sighting.inside * (1 - sighting.pose[:, Pose.NOT_TRUS])
        promise = promise / (1 + np.linalg.norm(sighting.center - points, axis=1) / 10)
        points = sighting.center[np.argsort(-promise)[:keep]]
    return points[0]


def _spread_out(points: Array, count: int) -> Array:
    """The means of that many groups of the points, each made by halving a group across its longest side."""
    groups = [points]
    while len(groups) < min(count, len(points)):
        group = groups.pop(0)
        order = np.argsort(group[:, group.std(axis=0).argmax()], kind="stable")
        groups += [half for half in np.array_split(group[order], 2) if len(half)]
    return np.array([group.mean(axis=0) for group in groups])
