"""What is drawn of a gland: its surface or contour, where that is unsure, its diameters and its areas."""

import zlib
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData, vtkTable
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersSources import vtkSphereSource

from ProstateSegmentationLib import measure
from ProstateSegmentationLib.arrays import Array, transform, unit
from ProstateSegmentationLib.result import Result

from .case import CALIPER_ROLES, SceneCase
from .geometry import Node, Placement, gridOf
from .labelmap import COLOR, Labelmap
from .points import setPositions

_CONTOUR_POINTS = 48  # about 3 mm apart on a spline; more would slow every view while tracking
_CALIPER_COLOR = (1.0, 0.9, 0.35)
_UNSURE_COLOR = (0.85, 0.3, 1.0)
_RING_COLOR = (0.0, 0.8, 1.0)
_RING_MM = 5.0
_UNSURE_LIFT_MM = 0.15  # above the surface, which would otherwise shine through


def draw(case: SceneCase, result: Result, labelmap: Labelmap, placement: Placement) -> None:
    """Show a result that is in the own frame. Its table is left to ``tabulate``."""
    toLocal = np.linalg.inv(placement.localToOwn)
    vertices, triangles = transform(toLocal, result.surface.vertices), result.surface.triangles
    if result.volume_ml is None:
        case.remove("surface", "table")
        _drawContour(case, vertices)
    else:
        case.remove("contour")
        _drawSurface(case, vertices, triangles)
    _drawUnsure(case, result, toLocal)
    _drawCalipers(case, result, toLocal)
    case.drawnFor = _drawingKey(result, labelmap)


def isDrawn(case: SceneCase, result: Result, labelmap: Labelmap) -> bool:
    """Whether the nodes show that result, and the user has deleted none of them."""
    roles = ("contour" if result.volume_ml is None else "surface", *result.diameter_names)
    return case.drawnFor == _drawingKey(result, labelmap) and len(case.nodes(*roles)) == len(roles)


def _drawingKey(result: Result, labelmap: Labelmap) -> list[Any]:
    steps = np.linalg.norm(result.index_to_lps[:3, :3], axis=0).round(4)
    unsure = 0 if result.unsure is None else zlib.crc32(result.unsure.tobytes())
    return [labelmap.fingerprint, unsure, *steps.tolist(), *np.round(result.diameters_mm or (), 2).tolist()]


def _drawSurface(case: SceneCase, vertices: Array, triangles: Array) -> None:
    model = case.node("surface")
    if not model:
        model = case.add("surface", "vtkMRMLModelNode", case.named(_("prostate surface")))
        model.GetDisplayNode().SetColor(COLOR)
        model.GetDisplayNode().SetOpacity(0.75)  # the diameters lie inside
    model.SetAndObservePolyData(_mesh(vertices, triangles))


def _drawUnsure(case: SceneCase, result: Result, toLocal: Array) -> None:
    """A patch on the surface or, in 2D, a ribbon across the picture. Slice views show where they cut it."""
    (vertices, triangles), unsure, model = result.surface, result.unsure, case.node("unsure")
    if unsure is None or not unsure.any():
        case.remove("unsure")
        return
    if not model:
        model = case.add("unsure", "vtkMRMLModelNode", case.named(_("unsure boundary")))
        _stylePatch(model, _UNSURE_COLOR, 4)
    if len(triangles):
        vertices = vertices + _UNSURE_LIFT_MM * unit(vertices - vertices.mean(axis=0))
        triangles = triangles[unsure[triangles].sum(axis=1) >= 2]
    else:
        axis = measure.axial_axis(result.index_to_lps, result.to_patient)
        half, count = result.index_to_lps[:3, axis] / 2, len(vertices)
        starts = np.flatnonzero(unsure[:-1] & unsure[1:])[:, None]
        triangles = (starts + np.array([0, 1, count, 1, count + 1, count])).reshape(-1, 3)
        vertices = np.vstack([vertices - half, vertices + half])
    used, triangles = np.unique(triangles, return_inverse=True)
    model.SetAndObservePolyData(_mesh(transform(toLocal, vertices[used]), triangles))


def drawRing(case: SceneCase, placeIjk: Array) -> None:
    """Round the place that the user is asked to check: a ball, of which each slice view shows the rim."""
    case.remove("check")
    ring, ball = case.add("check", "vtkMRMLModelNode", case.named(_("place to check"))), vtkSphereSource()
    ball.SetCenter(*transform(gridOf(case.volume), placeIjk))
    ball.SetRadius(_RING_MM / np.linalg.norm(Placement.of(case.volume).localToOwn[:3, 0]))
    ball.SetThetaResolution(24)
    ball.SetPhiResolution(24)
    ball.Update()
    ring.SetAndObservePolyData(ball.GetOutput())
    ring.SetSelectable(False)  # a click in the 3D view must not land on it
    _stylePatch(ring, _RING_COLOR, 2)
    ring.GetDisplayNode().SetOpacity(0.5)


def _stylePatch(model: Node, color: tuple[float, ...], thickness: int) -> None:
    display = model.GetDisplayNode()
    display.SetColor(color)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(thickness)


def _mesh(vertices: Array, triangles: Array) -> vtkPolyData:
    points, cells, mesh = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(vertices, deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    normals = vtkPolyDataNormals()
    normals.SplittingOff()
    normals.ConsistencyOff()
    normals.SetInputData(mesh)
    normals.Update()
    return normals.GetOutput()


def _drawContour(case: SceneCase, vertices: Array) -> None:
    curve = case.node("contour")
    if not curve:
        curve = case.add("contour", "vtkMRMLMarkupsClosedCurveNode", case.named(_("prostate contour")))
        curve.SetNumberOfPointsPerInterpolatingSegment(4)
        _styleLine(curve, COLOR, 0.8)
    if len(vertices):
        along = np.r_[0, np.linalg.norm(np.diff(vertices, axis=0), axis=1).cumsum()]
        even = np.linspace(0, along[-1], _CONTOUR_POINTS, endpoint=False)
        vertices = np.transpose([np.interp(even, along, coordinate) for coordinate in vertices.T])
    setPositions(curve, vertices)


def _drawCalipers(case: SceneCase, result: Result, toLocal: Array) -> None:
    """Slicer would label each line at its middle, where they meet. So the label goes on one end."""
    names = {"width": _("Width"), "height": _("Height"), "length": _("Length")}
    calipers = () if result.calipers_lps is None else result.calipers_lps
    for role, ends, mm in zip(result.diameter_names, calipers, result.diameters_mm or (), strict=True):
        line = case.node(role) or _newCaliper(case, role, names[role].lower())
        with slicer.util.NodeModify(line):
            setPositions(line, transform(toLocal, ends))
            line.SetNthControlPointLabel(0, f"{names[role][0]} {mm:.1f}")
            line.SetNthControlPointLabel(1, "")
    unused = set(CALIPER_ROLES) - set(result.diameter_names)
    if len(calipers):
        case.remove(*unused)
    for line in case.nodes(*unused):  # while a gland is lost in a cine, its nodes wait for it
        line.RemoveAllControlPoints()


def _newCaliper(case: SceneCase, role: str, name: str) -> Node:
    line = case.add(role, "vtkMRMLMarkupsLineNode", case.named(name))
    _styleLine(line, _CALIPER_COLOR, 0.8)
    display = line.GetDisplayNode()
    display.SetPointLabelsVisibility(True)
    display.SetTextScale(2.8)
    display.SetOccludedVisibility(True)
    return line


def _styleLine(markups: Node, color: tuple[float, ...], glyphScale: float) -> None:
    markups.SetLocked(True)  # drawn from the segment, which is where edits go
    display = markups.GetDisplayNode()
    display.SetSelectedColor(color)
    display.SetGlyphScale(glyphScale)
    display.SetLineThickness(0.5)
    display.SetPropertiesLabelVisibility(False)


def tabulate(case: SceneCase, result: Result, labelmap: Labelmap, placement: Placement) -> None:
    """For each axial slice through the gland, from apex to base: its index, mm from the first, and mm²."""
    if result.volume_ml is None or (case.node("table") and case.tabulatedFor == case.drawnFor):
        return
    case.tabulatedFor = case.drawnFor
    toOwn, rows = placement.localToOwn @ labelmap.grid, np.empty((0, 3))
    if labelmap.mask.size:
        axis = measure.axial_axis(toOwn, result.to_patient)
        sections = measure.sections(labelmap.mask, toOwn, result.to_patient, axis)
        stepMm = (result.to_patient @ toOwn[:3, axis])[2]
        order = list(range(len(sections)))[:: 1 if stepMm > 0 else -1]
        first, gapMm = labelmap.corner[axis], np.linalg.norm(toOwn[:3, axis])
        rows = np.array([(first + k, n * gapMm, sections[k].area_mm2) for n, k in enumerate(order)])
    node = case.node("table")
    if not node:
        node = case.add("table", "vtkMRMLTableNode", case.named(_("area per slice")))
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)
    table = vtkTable()
    for name, values in zip((_("Slice"), _("From apex (mm)"), _("Area (mm²)")), rows.T, strict=True):
        column = numpy_to_vtk(values.round(1), deep=True)
        column.SetName(name)
        table.AddColumn(column)
    node.SetAndObserveTable(table)
