"""The user's clicks, as markups on the volume."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Array, transform

from .attachment import currentRecord
from .case import SceneCase
from .geometry import Node, gridOf

_COLORS = {"center": (0.3, 0.85, 1.0), "boundary": (0.45, 1.0, 0.45)}
_SAME_VOXELS = 0.01


@dataclass(frozen=True, eq=False)
class Points:
    """The centre (0 or 1, 3) and the boundary points (n, 3), as indices, which no transform changes."""

    center: Array
    boundary: Array

    @classmethod
    def of(cls, center: Any = (), boundary: Any = ()) -> "Points":
        return cls(np.reshape(center, (-1, 3)).astype(float), np.reshape(boundary, (-1, 3)).astype(float))

    def sameAs(self, other: "Points") -> bool:
        return _same(self.center, other.center) and _same(self.boundary, other.boundary)

    def sameCenter(self, other: "Points") -> bool:
        return _same(self.center, other.center)

    def without(self, other: "Points") -> "Points":
        kept = [point for point in self.boundary if not any(_same(point, each) for each in other.boundary)]
        return Points.of(() if _same(self.center, other.center) else self.center, kept)

    def joined(self, later: "Points") -> "Points":
        """The later centre, if there is one, and the boundary points of both."""
        center = np.vstack([self.center, later.center])[-1:]
        return Points(center, np.vstack([self.boundary, later.without(self).boundary]))


def _same(first: Array, second: Array) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=_SAME_VOXELS)


def placedPositions(markups: Node) -> Array:
    """Local positions (n, 3), less the preview that follows the mouse while a point is being placed."""
    numbers = range(markups.GetNumberOfControlPoints() if markups else 0)
    placed = [n for n in numbers if markups.GetNthControlPointPositionStatus(n) == markups.PositionDefined]
    return np.reshape([tuple(markups.GetNthControlPointPositionVector(n)) for n in placed], (-1, 3))


def setPositions(markups: Node, positions: Array) -> None:
    """Replace the control points, with one round of events."""
    wasModifying = markups.StartModify()
    if not markups.GetNumberOfControlPoints() == len(placedPositions(markups)) == len(positions):
        markups.RemoveAllControlPoints()
        if len(positions):
            markups.AddNControlPoints(len(positions), "", positions[0].tolist())
    for number, position in enumerate(positions.tolist()):
        markups.SetNthControlPointPosition(number, *position)
    markups.EndModify(wasModifying)


def pointsNode(case: SceneCase, role: str) -> Node:
    """The markups for "center" or "boundary", made on first use."""
    if node := case.node(role):
        return node
    name = _("centre") if role == "center" else _("boundary points")
    node = case.add(role, "vtkMRMLMarkupsFiducialNode", case.named(name))
    display = node.GetDisplayNode()
    display.SetSelectedColor(_COLORS[role])
    display.SetPointLabelsVisibility(False)
    display.SetGlyphScale(2.2)
    display.SetOccludedVisibility(True)
    return node


def readPoints(case: SceneCase) -> Points:
    toIjk = np.linalg.inv(gridOf(case.volume))
    center, boundary = (transform(toIjk, placedPositions(case.node(role))) for role in ("center", "boundary"))
    return Points(center[-1:], boundary)


def recordedPoints(case: SceneCase) -> Points:
    """Those from which the result of the node's image was made."""
    record = currentRecord(case)
    return Points.of(record.centerIjk, record.boundaryIjk) if record else Points.of()


def writePoints(case: SceneCase, points: Points) -> None:
    """Markups that already hold these positions are left alone, so that placing and dragging go on."""
    grid = gridOf(case.volume)
    for role, ijk in (("center", points.center), ("boundary", points.boundary)):
        if not _same(transform(np.linalg.inv(grid), placedPositions(case.node(role))), ijk):
            setPositions(pointsNode(case, role), transform(grid, ijk))
