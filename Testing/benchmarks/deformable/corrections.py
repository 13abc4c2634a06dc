"""What boundary points gain on the real scans, each placed where the surface is then worst."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice

from ..markdown import header, line
from ..samples import real_cases, worst_point


def corrected(labelled, count, **options):
    """The results with no point, one, and so on."""
    points, results = [], []
    for _ in range(count + 1):
        results.append(psl.segment(labelled.scan, labelled.center_lps, boundary_lps=points, **options))
        points.append(worst_point(results[-1].mask, labelled))
    return results


def miss_mm(result):
    """How far the surface passes from the farthest of its boundary points, as VTK measures it."""
    points, cells, mesh, distance = vtkPoints(), vtkCellArray(), vtkPolyData(), vtkImplicitPolyDataDistance()
    points.SetData(numpy_to_vtk(result.surface.vertices, deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(result.surface.triangles.ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    distance.SetInput(mesh)
    return max((abs(distance.EvaluateFunction(point)) for point in result.boundary_lps), default=0.0)


if __name__ == "__main__":
    scans = [case.load() for case in real_cases(None)]
    results = [corrected(labelled, 8) for labelled in scans]
    scores = np.array(
        [[dice(r.mask, each.mask) for r in row] for row, each in zip(results, scans, strict=True)]
    )
    header("boundary points", "Dice", "worst", "scans worse than with none", "largest miss, mm")
    for count in (0, 1, 2, 4, 8):
        worse, miss = np.sum(scores[:, count] < scores[:, 0]), max(miss_mm(row[count]) for row in results)
        line(count, scores[:, count].mean(), scores[:, count].min(), int(worse), f"{miss:.2f}")
