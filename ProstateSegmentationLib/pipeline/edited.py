"""A result whose mask a user has edited: its surface and measurements are made again from the mask."""

from dataclasses import replace

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import (
    vtkFlyingEdges3D,
    vtkMarchingSquares,
    vtkStripper,
    vtkWindowedSincPolyDataFilter,
)

from .. import measure
from ..arrays import Array, transform
from ..doubts import Refusal
from ..result import Result, Surface

_NO_TRIANGLES = np.empty((0, 3), int)
_PASS_BAND = 0.1  # takes out the voxels' staircase, and changes a gland's volume by under 0.5 %


def edited_result(result: Result, mask: Array) -> Result:
    """The result with that mask, shaped as its own. Several slices make a volume, and one an area.

    The frames of a cine are never a volume: pass one frame's result and mask.
    """
    if np.size(mask) != result.mask.size:
        raise Refusal("The edited mask is not on the scan's grid: resample it to the scan first.")
    mask = (np.reshape(mask, result.mask.shape) > 0).view(np.uint8)
    grid = mask.reshape(-1, *mask.shape[-2:])
    axis = measure.axial_axis(result.index_to_lps, result.to_patient) if len(grid) > 1 else 2
    held = [np.flatnonzero(grid.any(axis=others)) for others in ((0, 1), (0, 2), (1, 2))]
    solid = result.volume_ml is not None or len(held[axis]) > 1
    surface, calipers = Surface(np.empty((0, 3)), _NO_TRIANGLES), None
    if len(held[axis]):
        box = np.pad(grid[tuple(slice(span[0], span[-1] + 1) for span in held[::-1])], 1)
        vertices_ijk, triangles = _skin(box) if solid else (_contour(box, axis), _NO_TRIANGLES)
        vertices = transform(result.index_to_lps, vertices_ijk + [span[0] - 1 for span in held])
        mirrored = np.linalg.det(result.index_to_lps) < 0
        surface = Surface(vertices, triangles[:, ::-1] if mirrored else triangles)
        calipers = measure.calipers(vertices, result.to_patient, 3 if solid else 2)
    area_mm2 = np.count_nonzero(mask) * measure.pixel_area_mm2(result.index_to_lps, axis)
    return replace(
        result,
        mask=mask,
        surface=surface,
        volume_ml=measure.volume_ml(mask, result.index_to_lps) if solid else None,
        area_mm2=None if solid else float(area_mm2),
        calipers_lps=calipers,
    )


def _image(mask: Array) -> vtkImageData:
    image = vtkImageData()
    image.SetDimensions(mask.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(mask.astype(np.float32).ravel(), deep=True))
    return image


def _skin(mask: Array) -> tuple[Array, Array]:
    """Vertices (i, j, k) and outward-facing triangles round a mask that has an empty border."""
    edges, smooth = vtkFlyingEdges3D(), vtkWindowedSincPolyDataFilter()
    edges.SetInputData(_image(mask))
    edges.SetValue(0, 0.5)
    edges.ComputeNormalsOff()
    smooth.SetInputConnection(edges.GetOutputPort())
    smooth.SetPassBand(_PASS_BAND)
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    mesh = smooth.GetOutput()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), triangles.astype(int)


def _contour(mask: Array, axis: int) -> Array:
    """The longest closed outline (i, j, k) of the middle one of three slices across that axis."""
    squares, lines = vtkMarchingSquares(), vtkStripper()
    squares.SetInputData(_image(mask.take([1], 2 - axis)))
    squares.SetValue(0, 0.5)
    lines.SetInputConnection(squares.GetOutputPort())
    lines.SetMaximumLength(lines.GetMaximumLengthMaxValue())
    lines.JoinContiguousSegmentsOn()
    lines.Update()
    cells = lines.GetOutput().GetLines()
    outlines = np.split(
        vtk_to_numpy(cells.GetConnectivityArray()), vtk_to_numpy(cells.GetOffsetsArray())[1:-1]
    )
    return vtk_to_numpy(lines.GetOutput().GetPoints().GetData())[max(outlines, key=len)] + np.eye(3)[axis]
