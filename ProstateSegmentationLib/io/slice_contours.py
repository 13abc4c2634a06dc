"""Smooth outlines of a mask's slices, which enclose exactly the centres of its pixels."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkContourFilter, vtkStripper

from ..arrays import Array, bounding_box

_BLUR = 1.2  # pixels: enough to take out their staircase
_CLEARANCE = 0.02  # of the blurred mask's range, which keeps the outline off every pixel's centre
_PAD = 3


def slice_contours(mask: Array) -> Iterator[tuple[int, Array]]:
    """Each slice's k, with the (n, 2) points (i, j) round each of its pieces. The last is not the first.

    A piece's holes are joined to its outline by a channel of no width: the keyhole that all readers know.
    """
    box = bounding_box(mask)
    if box is None:
        return
    for k, plane in enumerate(mask[box], box[0].start):
        pieces, count = ndimage.label(np.pad(plane, _PAD))
        for number, window in enumerate(ndimage.find_objects(pieces, count), 1):
            rows, columns = (slice(span.start - _PAD, span.stop + _PAD) for span in window)
            corner = box[2].start + columns.start - _PAD, box[1].start + rows.start - _PAD
            yield k, _outline(pieces[rows, columns] == number) + corner


def _outline(piece: Array) -> Array:
    blurred = ndimage.gaussian_filter(piece.astype(np.float32), _BLUR)
    field = np.where(piece, np.maximum(blurred, 0.5 + _CLEARANCE), np.minimum(blurred, 0.5 - _CLEARANCE))
    outline, *holes = sorted(_loops(field), key=lambda loop: -abs(_area(loop)))
    outline = outline if _area(outline) > 0 else outline[::-1]
    for loop in holes:
        hole = loop if _area(loop) < 0 else loop[::-1]
        gaps = np.linalg.norm(outline[:, None] - hole, axis=-1)
        near, entry = np.unravel_index(gaps.argmin(), gaps.shape)
        outline = np.concatenate([outline[: near + 1], hole[entry:], hole[: entry + 1], outline[near:]])
    return outline


def _loops(field: Array) -> list[Array]:
    """The closed lines on which the field is a half."""
    image, contour, lines = vtkImageData(), vtkContourFilter(), vtkStripper()
    image.SetDimensions((*field.shape[::-1], 1))
    image.GetPointData().SetScalars(numpy_to_vtk(field.ravel()))
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    lines.SetInputConnection(contour.GetOutputPort())
    lines.SetMaximumLength(lines.GetMaximumLengthMaxValue())
    lines.Update()
    points, cells = vtk_to_numpy(lines.GetOutput().GetPoints().GetData()), lines.GetOutput().GetLines()
    order, starts = vtk_to_numpy(cells.GetConnectivityArray()), vtk_to_numpy(cells.GetOffsetsArray())
    return [points[loop[:-1], :2].astype(float) for loop in np.split(order, starts[1:-1])]


def _area(loop: Array) -> float:
    """Signed by the loop's direction."""
    (x, y), (next_x, next_y) = loop.T, np.roll(loop, -1, axis=0).T
    return float(x @ next_y - y @ next_x) / 2
