"""What the networks see: the image along a star's rays, pooled at the vertices of the next coarser sphere."""

from functools import cache
from typing import Protocol

import numpy as np

from ...arrays import Array
from ...shape.sphere import level_of, sphere
from ...shape.star import Star

CHANNELS = 4
MEANS = 4


class Image(Protocol):
    """A working frame, or a distorted view of one."""

    def sample(self, points_mm: Array) -> tuple[Array, Array]: ...


def feature_count(offsets: Array) -> int:
    return CHANNELS * len(offsets) + 4


def profile_features(image: Image, star: Star, offsets_mm: Array) -> Array:
    """(nodes, features): a node's own profile; the mean, spread and visibility of its rays; its position.

    Echoes are counted from the mean inside the surface, in units of their spread, so that gain and dynamic
    range drop out.
    """
    pool = _pool(level_of(len(star.radii)))
    echo, seen = image.sample(star.along(offsets_mm))
    core = np.s_[:, : len(offsets_mm) // 3]
    echo -= np.vdot(echo[core], seen[core]) / (seen[core].sum() + 1e-3)
    echo *= seen
    echo *= 1 / (np.sqrt(np.vdot(echo, echo) / (seen.sum() + 1e-3)) + 0.01)
    mean = pool @ echo
    spread = np.sqrt(np.maximum(pool @ (echo * echo) - mean * mean, 0))
    nodes = len(pool)
    radii = star.radii[:nodes, None].astype(np.float32)
    left, back, up = (star.sphere.directions[:nodes] * radii / 20).T[:, :, None]
    position = [radii / 8 - 3, 2 * abs(left) - 1, back, up]
    return np.concatenate([mean, echo[:nodes] - mean, 2 * spread - 0.6, 1 - pool @ seen, *position], axis=1)


def with_mirror(features: Array) -> Array:
    """A batch of two: the features, and those of the patient's mirror image."""
    return np.stack([features, features[sphere(level_of(len(features))).mirror]])


@cache
def node_means(nodes: int) -> Array:
    """What a node hears between layers: its neighbours, a wider cap, its mirror image, and all nodes."""
    mesh = sphere(level_of(nodes))
    closeness = mesh.directions @ mesh.directions.T
    near = mesh.adjacent.astype(np.float32)
    mirrored = (near + 3 * np.eye(nodes))[mesh.mirror]
    weights = np.stack([near, np.exp(5 * closeness), mirrored, np.ones_like(near)])
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)


@cache
def _pool(level: int) -> Array:
    """(nodes, rays): the mean of each node's own ray and the rays next to it."""
    mesh = sphere(level)
    nodes = len(sphere(level - 1).directions)
    weights = mesh.adjacent[:nodes] + np.eye(nodes, len(mesh.directions))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
