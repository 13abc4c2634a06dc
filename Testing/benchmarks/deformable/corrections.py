"""What boundary points gain on the real scans, with the label standing in for the user."""

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice

from ..markdown import header, line
from ..samples import worst_point
from .accuracy import real_scans


def corrected(labelled, count, **options):
    """The results with no point, one, and so on."""
    points, results = [], []
    for _ in range(count + 1):
        results.append(psl.segment(labelled.scan, labelled.center_lps, boundary_lps=points, **options))
        points.append(worst_point(results[-1].mask, labelled))
    return results


def distances_mm(result, points_lps):
    """How far the surface passes from each point, as VTK measures it."""
    points, cells, mesh, distance = vtkPoints(), vtkCellArray(), vtkPolyData(), vtkImplicitPolyDataDistance()
    points.SetData(numpy_to_vtk(result.surface.vertices, deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(result.surface.triangles.ravel(), deep=True))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    distance.SetInput(mesh)
    return np.array([abs(distance.EvaluateFunction(point)) for point in points_lps])


def miss_mm(result):
    return distances_mm(result, result.boundary_lps).max(initial=0)


def diameter_ends(labelled):
    """The six ends of the label's width, height and length."""
    return psl.from_outline(labelled.scan, labelled.mask).calipers_lps.reshape(6, 3)


def true_boundary(labelled, result, place_lps):
    """Where a user would click: on the label's surface, on the line from the gland's middle to that place."""
    middle = result.surface.vertices.mean(axis=0)
    along = middle + np.linspace(0, 2.5, 500)[:, None] * (place_lps - middle)
    inside = ndimage.map_coordinates(labelled.mask * 1.0, labelled.scan.ijk(along).T[::-1], order=1)
    return np.clip(
        along[int(inside.sum())], *np.sort(labelled.scan.lps([[0, 0, 0], labelled.scan.size - 1]), axis=0)
    )


def checked(labelled, count, rng=None):
    """The results as the button is followed, until it says to stop; with ``rng``, at random places."""
    points, results = [], [psl.segment(labelled.scan, labelled.center_lps)]
    for _ in range(count):
        place = results[-1].next_check_lps if rng is None else rng.choice(results[-1].surface.vertices)
        if place is not None:
            points.append(true_boundary(labelled, results[-1], place))
        results.append(psl.segment(labelled.scan, labelled.center_lps, boundary_lps=points))
    return results


def summary(name, pairs):
    scores = np.array([dice(result.mask, each.mask) for each, result in pairs])
    errors = [abs(result.mask.sum() / each.mask.sum() - 1) for each, result in pairs]
    ranges = np.array(
        [np.divide(r.volume_range_ml, r.volume_ml * each.mask.sum() / r.mask.sum()) for each, r in pairs]
    )
    holds = np.sum((ranges[:, 0] <= 1) & (ranges[:, 1] >= 1))
    half = np.median([np.ptp(r.volume_range_ml) / r.volume_ml for _, r in pairs]) / 2
    line(
        name, scores.mean(), scores.min(), f"{np.mean(errors):.1%}", f"{half:.0%}", f"{holds} of {len(pairs)}"
    )


if __name__ == "__main__":
    scans, rng = real_scans(), np.random.default_rng(0)
    header("boundary points", "Dice", "worst", "absolute volume error", "median half-width", "range holds")
    followed = [(each, checked(each, 5)) for each in scans]
    by_chance = [(each, checked(each, 5, rng)) for each in scans for _ in range(5)]
    summary("none", [(each, results[0]) for each, results in followed])
    for count in (1, 3, 5):
        summary(f"{count}, following the button", [(each, results[count]) for each, results in followed])
        summary(f"{count}, at random places", [(each, results[count]) for each, results in by_chance])
    summary("4, each at the worst place", [(each, corrected(each, 4)[-1]) for each in scans])
    ends = [psl.segment(each.scan, each.center_lps, boundary_lps=diameter_ends(each)) for each in scans]
    summary("6, at the ends of the diameters", list(zip(scans, ends, strict=True)))
