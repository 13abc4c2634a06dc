"""From a closed triangle surface to the voxels inside it."""

import numpy as np
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

from ..arrays import Array

_SLAB = 24  # slices at a time: VTK tests every triangle that it is given against every slice


def rasterize(vertices_ijk: Array, triangles: Array, shape: tuple[int, ...]) -> Array:
    """A uint8 mask of that (k, j, i) shape: 1 where a voxel's centre is inside the surface."""
    mask = np.zeros(shape, np.uint8)
    low = np.maximum(np.floor(vertices_ijk.min(axis=0)), 0).astype(int)
    high = np.minimum(np.ceil(vertices_ijk.max(axis=0)), np.array(shape[::-1]) - 1).astype(int)
    if (high < low).any():
        return mask
    points, heights = vtkPoints(), vertices_ijk[:, 2][triangles.T]
    points.SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(vertices_ijk, float), deep=True))
    bottoms, tops = heights.min(axis=0), heights.max(axis=0)
    for first in range(low[2], high[2] + 1, _SLAB):
        last = min(first + _SLAB - 1, high[2])
        box = mask[first : last + 1, low[1] : high[1] + 1, low[0] : high[0] + 1]
        crossing = triangles[(tops >= first - 1) & (bottoms <= last + 1)]
        box[...] = _filled(points, crossing, (low[0], high[0], low[1], high[1], first, last)).reshape(
            box.shape
        )
    return mask


def _filled(points: vtkPoints, triangles: Array, extent: tuple[int, ...]) -> Array:
    cells, mesh = vtkCellArray(), vtkPolyData()
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    stencil, image = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    stencil.SetInputData(mesh)
    stencil.SetOutputWholeExtent(*extent)
    image.SetInputConnection(stencil.GetOutputPort())
    image.Update()
    return numpy_support.vtk_to_numpy(image.GetOutput().GetPointData().GetScalars())
