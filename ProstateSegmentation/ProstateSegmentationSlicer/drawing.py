"""What is drawn of a gland: its surface or contour, its three diameters, and its table of areas."""

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData, vtkTable
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals

from ProstateSegmentationLib import measure
from ProstateSegmentationLib.arrays import Array, transform, unit
from ProstateSegmentationLib.result import Result, Surface

from .case import CALIPER_ROLES, SceneCase
from .geometry import Node, Placement
from .labelmap import COLOR, Labelmap
from .points import placedPositions, setPositions

_CONTOUR_POINTS = 48  # about 3 mm apart on a spline; more would slow every view while tracking
_CALIPER_COLOR = (1.0, 0.9, 0.35)


def draw(case: SceneCase, result: Result, labelmap: Labelmap, placement: Placement) -> None:
    """Show a result that is in the own frame."""
    toLocal = np.linalg.inv(placement.localToOwn)
    vertices, triangles = transform(toLocal, result.surface.vertices), result.surface.triangles
    if result.volume_ml is None:
        case.remove("surface", "table", "length")
        _drawContour(case, vertices)
    else:
        case.remove("contour")
        _drawSurface(case, vertices, triangles)
        _fillTable(case, sliceAreas(labelmap, placement, result.to_patient))
    _drawCalipers(case, result, toLocal)
    case.drawnFor = drawingKey(labelmap, placement)


def drawingKey(labelmap: Labelmap, placement: Placement) -> list[float]:
    """What a drawing depends on: the mask, and the true size of its voxels."""
    steps = np.linalg.norm((placement.localToOwn @ labelmap.grid)[:3, :3], axis=0)
    return [labelmap.fingerprint, *steps.round(4).tolist()]


def drawnSurface(case: SceneCase, placement: Placement) -> Surface:
    """The surface or contour as the scene shows it, in the own frame."""
    vertices, triangles = np.empty((0, 3)), np.empty((0, 3), int)
    if (model := case.node("surface")) and model.GetPolyData().GetNumberOfPoints():
        vertices = slicer.util.arrayFromModelPoints(model)
        triangles = vtk_to_numpy(model.GetPolyData().GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
    elif (curve := case.node("contour")) and curve.GetNumberOfControlPoints():
        vertices = slicer.util.arrayFromMarkupsCurvePoints(curve)
        vertices = np.vstack([vertices, vertices[:1]])
    return Surface(transform(placement.localToOwn, vertices), triangles)


def drawnCalipers(case: SceneCase, placement: Placement) -> Array | None:
    """The ends (2 or 3, 2, 3) of the diameters, in the own frame."""
    ends = [points for points in map(placedPositions, case.nodes(*CALIPER_ROLES)) if len(points) == 2]
    return transform(placement.localToOwn, np.array(ends)) if ends else None


def sliceAreas(labelmap: Labelmap, placement: Placement, toPatient: Array) -> Array:
    """For each axial slice through the gland, from apex to base: its index, mm from the first, and mm²."""
    toOwn = placement.localToOwn @ labelmap.grid
    axis = measure.axial_axis(toOwn, toPatient)
    pixelMm2 = measure.pixel_area_mm2(toOwn, axis)
    counts = np.array([np.count_nonzero(plane) for plane in np.moveaxis(labelmap.mask, 2 - axis, 0)])
    order = np.arange(len(counts))[:: 1 if (toPatient @ toOwn[:3, axis])[2] > 0 else -1]
    gapMm = abs(np.linalg.det(toOwn)) / pixelMm2
    return np.column_stack(
        [labelmap.corner[axis] + order, np.arange(len(order)) * gapMm, counts[order] * pixelMm2]
    )


def _drawSurface(case: SceneCase, vertices: Array, triangles: Array) -> None:
    model = case.node("surface")
    if not model:
        model = case.add("surface", "vtkMRMLModelNode", case.named(_("prostate surface")))
        model.GetDisplayNode().SetColor(COLOR)
        model.GetDisplayNode().SetOpacity(0.75)  # the diameters lie inside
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
    model.SetAndObservePolyData(normals.GetOutput())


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
    """Slicer would label each line at its middle, where all three meet. So the label goes on one end."""
    calipers = np.empty((0, 2, 3)) if result.calipers_lps is None else result.calipers_lps
    if len(calipers) == 3:  # slid sideways into the slices through the click, which are the ones on screen
        along, offset = unit(calipers[:, 1] - calipers[:, 0]), result.center_lps - calipers[:, 0]
        calipers = calipers + (offset - along * (offset * along).sum(axis=1, keepdims=True))[:, None]
    names = _("Width"), _("Height"), _("Length")
    for role, name, ends in zip(CALIPER_ROLES, names, calipers, strict=False):
        line = case.node(role) or _newCaliper(case, role, name)
        with slicer.util.NodeModify(line):
            setPositions(line, transform(toLocal, ends))
            line.SetNthControlPointLabel(0, f"{name[0]} {np.linalg.norm(ends[1] - ends[0]):.1f}")
            line.SetNthControlPointLabel(1, "")
    for line in case.nodes(*CALIPER_ROLES[len(calipers) :]):
        line.RemoveAllControlPoints()


def _newCaliper(case: SceneCase, role: str, name: str) -> Node:
    line = case.add(role, "vtkMRMLMarkupsLineNode", name)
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


def _fillTable(case: SceneCase, rows: Array) -> None:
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
