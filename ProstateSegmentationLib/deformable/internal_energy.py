"""Zhan and Shen's internal energy: a surface should keep the model's affine-invariant attribute vectors."""

import numpy as np

from ..arrays import Array, unit
from ..shape.sphere import Sphere

_RINGS = 3


def tetrahedra(sphere: Sphere) -> Array:
    """(vertices, rings, 4): each vertex with three vertices spread evenly round each of its rings."""
    directions = sphere.directions
    spacing = np.arccos(directions @ directions.T * 0.999999)[sphere.adjacent].mean()
    east = unit(np.cross(directions, [0.31, 0.52, 0.8]))
    north = np.cross(directions, east)
    turn = 2 * np.pi * (np.arange(3) + np.arange(_RINGS)[:, None] / 2)[..., None] / 3
    arc = spacing * np.arange(1, _RINGS + 1)[:, None, None]
    aside = np.cos(turn) * east[:, None, None] + np.sin(turn) * north[:, None, None]
    corners = np.argmax(
        (np.cos(arc) * directions[:, None, None] + np.sin(arc) * aside) @ directions.T, axis=-1
    )
    own = np.broadcast_to(np.arange(len(directions))[:, None, None], (*corners.shape[:2], 1))
    return np.concatenate([own, corners], axis=-1)


def attribute_vectors(vertices: Array, corners: Array) -> Array:
    """(vertices, rings): the tetrahedra's volumes, each ring's scaled to a mean size of one.

    An affine map scales every volume alike, so it leaves these unchanged.
    """
    volumes = np.linalg.det(vertices[corners[..., 1:]] - vertices[corners[..., :1]])
    return volumes / abs(volumes).mean(axis=0)


def stiffness(sphere: Sphere, radii: Array) -> Array:
    """K, for which changing the log radii by e changes the attribute vectors by e K e in mean square."""
    corners, step = tetrahedra(sphere), 1e-5
    vertices = sphere.directions * radii.astype(float)[:, None]
    rest = attribute_vectors(vertices, corners)
    nudged = (vertices * (1 + step * row[:, None]) for row in np.eye(len(radii)))
    jacobian = np.stack([(attribute_vectors(moved, corners) - rest).ravel() / step for moved in nudged])
    return jacobian @ jacobian.T / rest.size
