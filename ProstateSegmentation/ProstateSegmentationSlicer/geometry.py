"""The frames that a node lives in.

local: the node's RAS coordinates, below its parent transforms. world: RAS above them.
own: LPS in true mm, with the local axes. It takes the parents' scale but neither their turn nor their shift,
so it is the file's own frame, and the one in which the library is called.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import slicer
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from ProstateSegmentationLib.arrays import Array, homogeneous, nearest_rotation, transform, unit

Node: TypeAlias = Any  # Slicer's classes have no type stubs
FLIP = np.diag([-1.0, -1.0, 1.0, 1.0])  # between RAS and LPS
_SAME_TURN = 0.03  # largest difference between the elements of two rotations that count as one: about 2°


def matrixFrom(getter: Any) -> Array:
    """What a VTK method writes into a matrix."""
    matrix = vtkMatrix4x4()
    getter(matrix)
    return np.reshape(matrix.GetData(), (4, 4))


def gridOf(volume: Node) -> Array:
    """From (i, j, k) to local RAS."""
    return matrixFrom(volume.GetIJKToRASMatrix)


def axesOf(indexToLps: Array) -> Array:
    """The directions of i, j and k, as orthonormal columns."""
    return nearest_rotation(unit(indexToLps[:3, :3].T).T)


@dataclass(frozen=True)
class Placement:
    """What a node's parent transforms do to it, up to the first one that is not linear."""

    localToWorld: Array
    warped: bool

    @classmethod
    def of(cls, node: Node) -> "Placement":
        matrix, parent = np.eye(4), node.GetParentTransformNode()
        while parent and parent.IsLinear():
            matrix = matrixFrom(parent.GetMatrixTransformToParent) @ matrix
            parent = parent.GetParentTransformNode()
        return cls(matrix, warped=parent is not None)

    @property
    def localToOwn(self) -> Array:
        linear = self.localToWorld[:3, :3]
        return FLIP @ homogeneous(nearest_rotation(linear).T @ linear)

    @property
    def ownToWorldLps(self) -> Array:
        return FLIP @ self.localToWorld @ np.linalg.inv(self.localToOwn)

    @property
    def scales(self) -> bool:
        return not np.allclose(self.localToOwn, FLIP, atol=1e-3)


def worldToIjk(volume: Node, pointsRAS: Any) -> Array:
    """(n, 3) indices of world positions, through transforms of any kind."""
    local = np.zeros((len(pointsRAS), 3))
    for point, target in zip(pointsRAS, local, strict=True):
        volume.TransformPointFromWorld(point, target)
    return transform(np.linalg.inv(gridOf(volume)), local)


def ijkToWorld(volume: Node, pointsIjk: Any) -> Array:
    """The inverse of ``worldToIjk``."""
    world = np.zeros((len(pointsIjk), 3))
    for point, target in zip(transform(gridOf(volume), np.reshape(pointsIjk, (-1, 3))), world, strict=True):
        volume.TransformPointToWorld(point, target)
    return world


def anatomicalTurns(indexToOwn: Array, placement: Placement) -> list[Array]:
    """Turns from the own frame to frames whose axes may be the patient's.

    A parent transform can put an image right (a registration) or pose it anywhere (a tracker). A scanner
    lays its grid along the patient's axes, so a frame in which the grid is square is the one to believe.
    Where that does not decide, both are worth a fit.
    """
    world, own, axes = placement.ownToWorldLps[:3, :3], np.eye(3), axesOf(indexToOwn)
    if abs(world - own).max() < _SAME_TURN:
        return [world]
    square = [turn for turn in (world, own) if abs(turn @ axes - np.rint(turn @ axes)).max() < _SAME_TURN]
    return square or [world, own]


def relativeTo(node: Node, other: Node) -> Array:
    """From one node's local frame to another's."""
    return np.linalg.inv(Placement.of(other).localToWorld) @ Placement.of(node).localToWorld


def vtkMatrix(matrix: Array) -> vtkMatrix4x4:
    return slicer.util.vtkMatrixFromArray(matrix)
