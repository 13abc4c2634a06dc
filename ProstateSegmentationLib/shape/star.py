"""A gland as its radius along fixed rays from a point inside it.

Such a surface is closed, faces outward and cannot cross itself, whatever its radii.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, unit
from .sphere import Sphere, level_of, sphere

LEVEL = 3  # 642 rays, 3.5 mm apart on a typical gland
MIN_RADIUS_MM = 1.0
_MAX_RADIUS_MM = 76.8


@dataclass(frozen=True, eq=False)
class Star:
    """A centre (3,) and radii (n,), in mm, along the directions of the sphere with n vertices."""

    center: Array
    radii: Array

    @property
    def sphere(self) -> Sphere:
        return sphere(level_of(len(self.radii)))

    @property
    def vertices(self) -> Array:
        return self.along(np.zeros(1, np.float32))[:, 0]

    def along(self, offsets_mm: Array) -> Array:
        """Points (n, offsets, 3) on each ray, so far outside the surface."""
        reach = (self.radii[:, None] + offsets_mm).astype(np.float32)
        planes = np.ascontiguousarray(self.sphere.directions.T)[:, :, None] * reach
        planes += self.center.astype(np.float32)[:, None, None]
        return np.moveaxis(planes, 0, -1)  # stored coordinate by coordinate, which is how it is sampled

    @property
    def normals(self) -> Array:
        """Outward unit normals at the vertices."""
        corners = self.sphere.triangles.T
        a, b, c = self.vertices.T.take(corners, axis=1).swapaxes(0, 1)
        u, v = b - a, c - a
        faces = np.tile(u[[1, 2, 0]] * v[[2, 0, 1]] - u[[2, 0, 1]] * v[[1, 2, 0]], 3)
        return unit(np.stack([np.bincount(corners.ravel(), part) for part in faces], axis=1))

    @property
    def cone_volumes(self) -> Array:
        """The mm³ that each ray stands for."""
        return 4 / 3 * np.pi * self.sphere.shares * self.radii**3

    @property
    def centroid(self) -> Array:
        volumes = self.cone_volumes
        return self.center + 0.75 * (volumes * self.radii) @ self.sphere.directions / volumes.sum()

    def seen_from(self, center: Array) -> "Star":
        """The same surface from a centre a few mm away: the new rays meet its tangent planes."""
        normals = self.normals
        facing = np.maximum(np.sum(normals * self.sphere.directions, axis=1), 0.4)
        return Star(center, np.maximum(self.radii - normals @ (center - self.center) / facing, MIN_RADIUS_MM))

    def subdivided(self) -> "Star":
        """The same surface with four times the triangles."""
        return Star(self.center, 1 / sphere(level_of(len(self.radii)) + 1).spread(1 / self.radii))

    def relative_radius(self, point: Array) -> float:
        """How far out a point lies: 0 at the centre, and 1 on the surface."""
        away = point - self.center
        return float(np.linalg.norm(away) / self.radii[np.argmax(self.sphere.directions @ away)])


def cast_rays(insideness: Callable[[Array], Array], center: Array, level: int = LEVEL) -> Star:
    """Correspondence: where each ray leaves a solid, whose ``insideness`` at points falls through 0.5."""
    star = Star(center, np.full(len(sphere(level).directions), _MAX_RADIUS_MM / 2))
    for step in (_MAX_RADIUS_MM / 16, _MAX_RADIUS_MM / 128):  # a march, then a finer one round its answer
        count = 16 if step > 1 else 12
        filled = insideness(star.along(step * (np.arange(count, dtype=np.float32) - (count - 1) / 2)))
        star = Star(center, star.radii + step * (filled.sum(axis=1) - count / 2))
    return Star(center, np.maximum(star.radii, MIN_RADIUS_MM))
