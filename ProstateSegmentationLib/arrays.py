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
