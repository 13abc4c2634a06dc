"""A closed surface through a pile of contours."""

import numpy as np

from ..arrays import Array


def loft(rings: Array) -> tuple[Array, Array]:
    """Vertices and outward-facing triangles for (rings, points, 3) corresponding points, with flat caps."""
    count, points = rings.shape[:2]
    vertices = np.concatenate([rings.reshape(-1, 3), rings[[0, -1]].mean(axis=1)])
    here = np.arange(count * points).reshape(count, points)
    ahead = np.roll(here, -1, axis=1)
    first, last = (np.full(points, count * points + end) for end in (0, 1))
    faces = [
        (here[:-1], ahead[:-1], ahead[1:]),
        (here[:-1], ahead[1:], here[1:]),
        (first, ahead[0], here[0]),
        (last, here[-1], ahead[-1]),
    ]
    triangles = np.concatenate([np.stack(face, axis=-1).reshape(-1, 3) for face in faces])
    outward = np.linalg.det(vertices[triangles] - vertices.mean(axis=0)).sum() > 0
    return vertices, triangles if outward else triangles[:, ::-1].copy()
