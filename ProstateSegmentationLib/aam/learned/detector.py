"""A first look round a point: whether it is in a gland, where the centre is, and which way is posterior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...learning.network import Network
from ...shape.contour import as_contour
from ..picture import Picture
from ..textures import INTENSITY
from .strips import BLUR_MM, neighbourhoods, standardised

# This layout is part of the model format.
RAYS = 16
_DISTANCES_MM = (np.arange(22) + 1) * 2.6
_FAN = (np.exp(2j * np.pi * (np.arange(2 * RAYS) - 0.5) / (2 * RAYS))[:, None] * -1j * _DISTANCES_MM).astype(
    "c8"
)
_HEADINGS = -1j * np.exp(2j * np.pi * np.arange(RAYS) / RAYS)
INPUTS, OUTPUTS = 3 * len(_DISTANCES_MM), 3
DOWN = 1j ** np.arange(1, 5)
"""Posterior, as seen in a picture that ``Planes.turned`` rights with 0, 1, 2 or 3 quarters."""

CENTRE_UNIT_MM = 10.0
_GRID_MM = 13.0  # some point of such a grid is well inside even a gland's apex
_MOST_POINTS = 250


def _pooling() -> Array:
    """(RAYS * OUTPUTS, 7): each ray votes for inside, for a shift along itself, and for being posterior."""
    pooling = np.zeros((RAYS, OUTPUTS, 7), np.float32)
    pooling[:, 0, 0] = 1
    pooling[:, 1, 1:3] = np.stack([_HEADINGS.real, _HEADINGS.imag], axis=1)
    pooling[:, 2, 3:] = (_HEADINGS[:, None] * DOWN.conj()).real
    return pooling.reshape(-1, 7) * 2 / RAYS


POOLING = _pooling()


class Sighting(NamedTuple):
    """For each point: the log-odds of lying in a gland, that gland's centre, and logits over ``DOWN``."""

    inside: Array
    centres: Array
    down: Array


def rays(pictures: Sequence[Picture], points: Array) -> Array:
    """Inputs (n, RAYS, INPUTS) for n points, shared out evenly and in order among the pictures."""
    shares = np.split(points.astype(np.complex64)[:, None, None] + _FAN, len(pictures))
    echo, seen = np.concatenate(
        [picture.sample(at, INTENSITY, BLUR_MM) for picture, at in zip(pictures, shares, strict=True)], axis=1
    )
    pairs = standardised(echo, seen).reshape(len(points), RAYS, -1)
    return np.concatenate([pairs, 1 - (seen[:, ::2] + seen[:, 1::2]) / 2], axis=-1)


@dataclass(frozen=True, eq=False)
class Detector:
    """A network over rays. It is trained on pictures any way up."""

    network: Network

    def look(self, picture: Picture, points: Array) -> Sighting:
        """From each of (n,) points."""
        votes = self.network(rays([picture], points), neighbourhoods(RAYS)).reshape(len(points), -1) @ POOLING
        return Sighting(votes[:, 0], points + CENTRE_UNIT_MM * as_contour(votes[:, 1:3]), votes[:, 3:])

    def find(self, picture: Picture, count: int = 3) -> Array:
        """Up to so many distinct places where a gland's centre may be, the likeliest first."""
        seen = as_contour(picture.frame.seen_points_mm(2))
        step_mm = max(_GRID_MM, 1.6 * np.sqrt(len(seen) / _MOST_POINTS))
        middle = seen.mean()
        points = np.unique(np.round((seen - middle) / step_mm)) * step_mm + middle
        for keep in (4 * count, 4 * count):
            sighting = self.look(picture, points)
            points = sighting.centres[np.argsort(-sighting.inside)[:keep]]
        distinct = ~np.tril(np.abs(points - points[:, None]) < _GRID_MM / 2, -1).any(axis=1)
        return points[distinct][:count]
