"""Closed 2D contours, and the way between them and masks.

A contour is complex, x + iy, with x towards the patient's left and y posterior, so that a similarity is
one product. Its landmarks start at the anterior midline and run towards the left. Any leading axes are a
batch.
"""

from functools import cache

import numpy as np

from ..arrays import Array, bounding_box
from . import raster


def as_points(contour: Array) -> Array:
    """(..., 2) real coordinates."""
    return np.ascontiguousarray(contour)[..., None].view(contour.real.dtype)


def as_contour(points: Array) -> Array:
    """The inverse of ``as_points``."""
    return points[..., 0] + 1j * points[..., 1]


def area(contour: Array) -> Array:
    """The enclosed area; negative if the contour runs the wrong way round."""
    return (contour.conj() * np.roll(contour, -1, axis=-1)).imag.sum(axis=-1) / 2


def centroid(contour: Array) -> complex:
    """Of the enclosed area."""
    after = np.roll(contour, -1)
    cross = (contour.conj() * after).imag
    return complex((contour + after) @ cross / (3 * cross.sum()))


def radius(contour: Array) -> Array:
    """The mean distance of the landmarks from their centre."""
    return np.abs(contour - contour.mean(axis=-1, keepdims=True)).mean(axis=-1)


def mirrored(contour: Array) -> Array:
    """Left and right exchanged about x = 0, with the landmarks in their usual order."""
    return -np.roll(contour[..., ::-1], 1, axis=-1).conj()


def outline(mask: Array, spacing_mm: Array) -> Array:
    """The boundary of a mask's largest piece, in mm from its first pixel. ``spacing_mm`` is (x, y)."""
    from scipy import ndimage

    box = bounding_box(mask)
    assert box
    # Smoothing takes out the pixels' staircase, which would lengthen slanting stretches.
    smooth = ndimage.gaussian_filter(np.pad(mask[box], 3).astype(np.float32), 0.7)
    line = isoline(smooth, min(0.499, smooth.max() / 2)) + complex(box[1].start - 3, box[0].start - 3)
    return as_contour(as_points(line) * spacing_mm)


def isoline(image: Array, level: float) -> Array:
    """The largest contour at that level, as column + i row, of an image whose border lies below it."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges2D, vtkStripper

    grid, edges, lines = vtkImageData(), vtkFlyingEdges2D(), vtkStripper()
    grid.SetDimensions(image.shape[1], image.shape[0], 1)
    grid.GetPointData().SetScalars(numpy_to_vtk(image.ravel(), deep=True))
    edges.SetInputData(grid)
    edges.SetValue(0, level)
    lines.SetInputConnection(edges.GetOutputPort())
    lines.SetMaximumLength(lines.GetMaximumLengthMaxValue())
    lines.Update()
    points, cells = vtk_to_numpy(lines.GetOutput().GetPoints().GetData()), lines.GetOutput().GetLines()
    loops = np.split(vtk_to_numpy(cells.GetConnectivityArray()), vtk_to_numpy(cells.GetOffsetsArray())[1:-1])
    largest = max(
        (as_contour(points[loop[:-1]].astype(float)) for loop in loops), key=lambda loop: abs(area(loop))
    )
    return largest if area(largest) > 0 else largest[::-1]


def landmarks(contour: Array, count: int) -> Array:
    """Corresponding points: the midline's two crossings, and equal steps along either side between them."""
    closed = np.append(contour, contour[0])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    side = closed.real - centroid(contour).real
    edges = np.flatnonzero((side[:-1] < 0) != (side[1:] < 0))
    edges = edges[[closed.imag[edges].argmin(), closed.imag[edges].argmax()]]
    front, back = along[edges] + np.diff(along)[edges] * side[edges] / (side[edges] - side[edges + 1])
    stops = [front, front + (back - front) % along[-1], front + along[-1]]
    return np.interp(np.interp(np.arange(count), [0, count / 2, count], stops) % along[-1], along, closed)


@cache
def _spline(count: int, between: int) -> Array:
    """(count, count * between): a periodic cubic spline through the landmarks."""
    apart = abs(
        (np.arange(count * between) / between - np.arange(count)[:, None] + count / 2) % count - count / 2
    )
    basis = np.maximum(2 - apart, 0) ** 3 - 4 * np.maximum(1 - apart, 0) ** 3
    return np.linalg.solve(basis[:, ::between], basis)


def smooth_curve(contour: Array, between: int) -> Array:
    """A smooth curve through the landmarks, with ``between`` times as many points."""
    return contour @ _spline(contour.shape[-1], between)


def normals(contour: Array) -> Array:
    """Outward unit normals, over two landmarks each way so that long strips along them seldom cross."""
    count = contour.shape[-1]
    ring = np.concatenate([contour[..., -2:], contour, contour[..., :2]], axis=-1)
    tangents = ring[..., 3:-1] - ring[..., 1:-3] + ring[..., 4:] - ring[..., :count]
    return -1j * tangents / np.maximum(np.abs(tangents), 1e-9)


def offsets_to(target: Array, points: Array, directions: Array) -> Array:
    """How far along its direction each point's line leaves the target; if it misses, where it is nearest."""
    closed = np.concatenate([target, target[..., :1]], axis=-1)
    local = (closed[..., None, :] - points[..., None]) * directions.conj()[..., None]
    along, aside = local.real, local.imag
    leaves = (aside[..., :-1] <= 0) & (aside[..., 1:] > 0)
    edge = np.where(leaves, np.abs(along[..., :-1]), 1e3 + np.abs(aside[..., :-1])).argmin(axis=-1)[..., None]
    first, second = (np.take_along_axis(local, edge + step, axis=-1)[..., 0] for step in (0, 1))
    share = np.clip(-first.imag / np.maximum(second.imag - first.imag, 1e-6), 0, 1)
    return first.real + share * (second.real - first.real)


def radii_along(contour: Array, headings: Array) -> Array:
    """How far from zero the contour lies along each unit heading."""
    return offsets_to(contour if area(contour) > 0 else contour[::-1], 0 * headings, headings)


def filled(contour: Array, shape: tuple[int, ...]) -> Array:
    """A uint8 mask of the pixels whose centres lie inside a contour given as column + i row."""
    return raster.filled(raster.segments_of(as_points(contour).astype(float)), shape)


def contains(contour: Array, point: complex) -> bool:
    """Whether the contour winds round the point."""
    return bool(filled(contour - point, (1, 1)).item())


def overlap(first: Array, second: Array, cells: int = 64) -> float:
    """Dice of two contours, on a grid of so many cells across both."""
    both = as_points(np.concatenate([first, second]))
    corner, scale = complex(*both.min(axis=0)), cells / np.ptp(both, axis=0).max()
    one, other = (filled((contour - corner) * scale, (cells, cells)) for contour in (first, second))
    return 2 * int((one & other).sum()) / max(int(one.sum() + other.sum()), 1)
