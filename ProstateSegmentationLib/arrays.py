"""Array types and the affine arithmetic that every layer shares."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Point: TypeAlias = Sequence[float] | Array


def transform(affine: Array, points: Point | Sequence[Point]) -> Array:
    """Apply a homogeneous matrix to points of shape (..., dimensions)."""
    return np.asarray(points) @ affine[:-1, :-1].T + affine[:-1, -1]


def homogeneous(linear: Array, shift: Point | float = 0.0) -> Array:
    """The matrix of ``x -> linear @ x + shift``."""
    affine = np.eye(len(linear) + 1)
    affine[:-1, :-1] = linear
    affine[:-1, -1] = shift
    return affine


def unit(vectors: Array) -> Array:
    """Vectors along the last axis scaled to length one; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def nearest_rotation(linear: Array) -> Array:
    """The rotation, or mirrored rotation, that is left of a matrix when scale and shear are taken out.

    This is ``scipy.linalg.polar``, whose import alone takes longer than a fit.
    """
    left, _, right = np.linalg.svd(linear)
    return left @ right


def handedness(matrix: Array) -> int:
    """-1 where it mirrors, so that triangles must be turned over to face outward still."""
    return int(np.sign(np.linalg.det(matrix)))


def bounding_box(mask: Array) -> tuple[slice, ...] | None:
    """The smallest window that holds all that is not zero; None if nothing is.

    On a large mask this is several times faster than ``scipy.ndimage.find_objects``.
    """
    box: list[slice] = []
    for axis in range(mask.ndim):
        held = np.flatnonzero(mask[tuple(box)].any(axis=tuple(n for n in range(mask.ndim) if n != axis)))
        if not len(held):
            return None
        box.append(slice(int(held[0]), int(held[-1]) + 1))
    return tuple(box)
