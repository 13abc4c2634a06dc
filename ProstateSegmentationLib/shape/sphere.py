"""The subdivided icosahedron, whose vertices are the directions that give glands their correspondence."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from ..arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Sphere:
    """Unit directions (n, 3) and outward triangles (m, 3). Each level's vertices come first in the next.

    parents: (added, 2), the two vertices of the level below between which each further vertex lies.
    """

    directions: Array
    triangles: Array
    parents: Array

    @cached_property
    def adjacent(self) -> Array:
        """(n, n), true where two vertices share an edge."""
        matrix = np.zeros((len(self.directions),) * 2, bool)
        matrix[self.triangles, np.roll(self.triangles, 1, axis=1)] = True
        return matrix

    @cached_property
    def mirror(self) -> Array:
        """Each vertex's twin across the patient's midline."""
        return np.argmax((self.directions * np.array([-1, 1, 1], np.float32)) @ self.directions.T, axis=1)

    def spread(self, values: Array) -> Array:
        """Values at the vertices of this level or a lower one, interpolated to all of this one's."""
        if len(values) == len(self.directions):
            return values
        below = sphere(level_of(len(self.directions)) - 1).spread(values).astype(float)
        return np.concatenate([below, (below[self.parents[:, 0]] + below[self.parents[:, 1]]) / 2])

    @cached_property
    def shares(self) -> Array:
        """Each vertex's share of the whole solid angle."""
        a, b, c = self.directions[self.triangles.T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        return np.bincount(self.triangles.ravel(), np.repeat(areas, 3)) / (3 * areas.sum())


@cache
def sphere(level: int) -> Sphere:
    """12, 42, 162, 642 or 2562 vertices for levels 0 to 4."""
    if level == 0:
        return _icosahedron()
    below = sphere(level - 1)
    edges = np.sort(np.stack([below.triangles, np.roll(below.triangles, -1, axis=1)], axis=-1), axis=-1)
    count = len(below.directions)
    keys, number = np.unique(edges[..., 0] * count + edges[..., 1], return_inverse=True)
    parents = np.stack(np.divmod(keys, count), axis=1)
    a, b, c = below.triangles.T
    ab, bc, ca = count + number.reshape(-1, 3).T
    triangles = np.concatenate(
        [np.stack(t, axis=1) for t in ((a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca))]
    )
    return Sphere(
        np.concatenate([below.directions, unit(below.directions[parents].sum(axis=1))]), triangles, parents
    )


def level_of(vertices: int) -> int:
    """The level that has so many vertices."""
    return round(np.log((vertices - 2) / 10) / np.log(4))


def _icosahedron() -> Sphere:
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], turn) for turn in range(3) for a in (-1, 1) for b in (-1, 1)]
    directions = unit(np.array(corners, np.float32))
    near = directions @ directions.T > 0.4
    faces = [(a, b, c) for a, b, c in combinations(range(12), 3) if near[a, b] and near[b, c] and near[a, c]]
    outward = [face if np.linalg.det(directions[list(face)]) > 0 else face[::-1] for face in faces]
    return Sphere(directions, np.array(outward), np.empty((0, 2), int))
