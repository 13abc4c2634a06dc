"""Two pictures in two views, each with only its own outline and points."""

from itertools import product
from typing import Any

import numpy as np
import slicer

from .. import scans
from ..case import SceneCase
from ..geometry import Node, ijkToWorld

_VIEWS = ("Red", "Yellow")
_OFF_PLANE_MM = 0.01
_Layouts = slicer.vtkMRMLLayoutNode


class SideBySide:
    def __init__(self) -> None:
        self._layoutBefore: int | None = None
        self._framed: list[Any] = []

    def show(self, cases: tuple[SceneCase, SceneCase]) -> None:
        """Safe to call at every look: the user's layout, zoom and panning stay."""
        if not (widgets := _widgets()):
            return
        manager = slicer.app.layoutManager()
        if self._layoutBefore is None:
            self._layoutBefore = manager.layout
            manager.setLayout(_Layouts.SlicerLayoutSideBySideView)
        shown = [widget.mrmlSliceCompositeNode().GetBackgroundVolumeID() for widget in widgets]
        wanted = [case.volume.GetID() for case in cases]
        framing = [wanted, [scans.stepsMm(case.volume).tolist() for case in cases]]
        framing += [widget.mrmlSliceNode().GetDimensions() for widget in widgets]
        for case, widget in zip(cases, widgets, strict=True):
            view, layers = widget.mrmlSliceNode(), widget.mrmlSliceCompositeNode()
            if shown != wanted or framing != self._framed:
                layers.SetLinkedControl(False)
                layers.SetBackgroundVolumeID(case.volume.GetID())
                layers.SetForegroundVolumeID(None)
                _frame(view, case)
            _stayInPlane(view, case)
            confine(case, view)
        self._framed = framing

    def leave(self) -> None:
        """Give the user's layout back, unless they have chosen another meanwhile."""
        manager, before = slicer.app.layoutManager(), self._layoutBefore
        self._layoutBefore, self._framed = None, []
        if before is not None and manager.layout == _Layouts.SlicerLayoutSideBySideView:
            manager.setLayout(_Layouts.SlicerLayoutFourUpView if before == manager.layout else before)


def sliceNodes() -> list[Node]:
    return [widget.mrmlSliceNode() for widget in _widgets()]


def crosshair() -> Node:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")


def underPointer() -> int | None:
    """Which of the two views the pointer is in."""
    view, views = crosshair().GetCursorPositionXYZ([0.0, 0.0, 0.0]), sliceNodes()
    return views.index(view) if view in views else None


def confine(case: SceneCase, view: Node) -> None:
    """Show the case's nodes in that view alone; with None, in all again."""
    wanted = (view.GetID(),) if view else ()
    for node in case.nodes(*case.clickedRoles, *case.resultRoles):
        display = node.GetDisplayNode()
        if display and tuple(display.GetViewNodeIDs()) != wanted:
            display.SetViewNodeIDs(wanted)
    case.store("confined", bool(view))


def _widgets() -> list[Any]:
    """None at all in a Slicer without a main window."""
    manager = slicer.app.layoutManager()
    widgets = [manager.sliceWidget(name) for name in _VIEWS] if manager else []
    return widgets if all(widgets) else []


def _corners(case: SceneCase) -> np.ndarray:
    """World RAS of the picture's own part of the screen."""
    columns, rows = case.volume.GetImageData().GetDimensions()[:2]
    spans = case.regions[0][:2] if len(case.regions) == 1 else ((0, columns), (0, rows))
    return ijkToWorld(case.volume, list(product(*spans, [0])))


def _frame(view: Node, case: SceneCase) -> None:
    view.SetOrientationToAxial()  # a picture is upright only from there
    view.RotateToVolumePlane(case.volume)
    corners = _corners(case)
    view.SetXYZOrigin(0, 0, 0)
    view.JumpSliceByCentering(*corners.mean(axis=0))
    extents = np.ptp(corners @ slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())[:3, :2], axis=0)
    pixels = np.maximum(view.GetDimensions()[:2], 1)
    view.SetFieldOfView(*(pixels * (extents / pixels).max()), view.GetFieldOfView()[2])


def _stayInPlane(view: Node, case: SceneCase) -> None:
    """A fit slices all views through its centre, and a turn of the wheel would lose the picture too."""
    toWorld, corner = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS()), _corners(case)[0]
    if abs((corner - toWorld[:3, 3]) @ toWorld[:3, 2]) > _OFF_PLANE_MM:
        view.JumpSliceByOffsetting(*corner)
