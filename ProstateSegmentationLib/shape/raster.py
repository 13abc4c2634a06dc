"""From a closed triangle surface to the voxels inside it."""

import numpy as np
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

from ..arrays import Array


def rasterize(vertices_ijk: Array, triangles: Array, shape: tuple[int, ...]) -> Array:
    """A uint8 mask of that (k, j, i) shape: 1 where a voxel's centre is inside the surface."""
    mask = np.zeros(shape, np.uint8)
    low = np.maximum(np.floor(vertices_ijk.min(axis=0)), 0).astype(int)
    high = np.minimum(np.ceil(vertices_ijk.max(axis=0)), np.array(shape[::-1]) - 1).astype(int)
    if (high < low).any():
        return mask
    points, cells, mesh = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(vertices_ijk, float), deep=True))
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    stencil, image = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    stencil.SetInputData(mesh)
    stencil.SetOutputWholeExtent(*np.stack([low, high], axis=1).ravel().tolist())
    image.SetInputConnection(stencil.GetOutputPort())
    image.Update()
    box = mask[tuple(slice(a, b + 1) for a, b in zip(low[::-1], high[::-1], strict=True))]
    box[...] = numpy_support.vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()).reshape(box.shape)
    return mask
