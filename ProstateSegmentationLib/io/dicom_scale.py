"""The pixel size of DICOM ultrasound: PixelSpacing, or calibrated regions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from ..arrays import Array
from .raster import NO_SCALE
from .scale import AGREEING, check_one_scale

_CENTIMETRES = 3  # the code in PhysicalUnitsXDirection; traces and spectra have seconds there
_OVERHANG = 1.1  # scanners count a region's end loosely, but not by a tenth of the screen


class View(NamedTuple):
    """A rectangle of the screen, and the size of its pixels along x and y."""

    columns: range
    rows: range
    step_mm: tuple[float, float]


def screen_scale(headers: Sequence[Dataset], spacings: Array | None) -> tuple[list[View], str | None]:
    """The views on the screen, largest first, or why there is no scale. ``spacings``: each PixelSpacing."""
    first = headers[0]
    views = _views(first)
    if spacings is not None and not (spacings > 0).all():
        spacings = None
    check_one_scale([view.step_mm for header in headers for view in _views(header)[:1]])
    check_one_scale([] if spacings is None else spacings)
    stated = None if spacings is None else (float(spacings[0][1]), float(spacings[0][0]))  # rows come first
    if not views:
        return (
            ([], NO_SCALE)
            if stated is None
            else ([View(range(first.Columns), range(first.Rows), stated)], None)
        )
    agreed = stated is not None and any(np.allclose(stated, view.step_mm, rtol=AGREEING) for view in views)
    resized = any(
        view.columns.stop > _OVERHANG * first.Columns or view.rows.stop > _OVERHANG * first.Rows
        for view in views
    )
    if resized and not agreed:
        return (
            [],
            "The picture was resized or cropped, as its ultrasound regions overhang it",
        )
    if stated not in (None, (1.0, 1.0)) and not agreed:
        return [], (
            f"PixelSpacing ({stated[0]:.3g} mm) and the ultrasound region ({views[0].step_mm[0]:.3g} mm) "
            "disagree on the pixel size"
        )
    clipped = [
        View(range(first.Columns)[c.start : c.stop], range(first.Rows)[r.start : r.stop], step_mm)
        for c, r, step_mm in views
    ]
    return clipped, None


def _views(header: Dataset) -> list[View]:
    """The calibrated 2D regions, less those such as a colour box that lie in another at its scale."""
    views: list[View] = []
    for view in sorted(_regions(header), key=lambda view: -len(view.columns) * len(view.rows)):
        middle = view.columns[len(view.columns) // 2], view.rows[len(view.rows) // 2]
        if not any(
            middle[0] in outer.columns
            and middle[1] in outer.rows
            and np.allclose(outer.step_mm, view.step_mm, rtol=AGREEING)
            for outer in views
        ):
            views.append(view)
    return views


def _regions(header: Dataset) -> Iterator[View]:
    for region in header.get("SequenceOfUltrasoundRegions") or ():
        units = {region.get(f"PhysicalUnits{axis}Direction") for axis in "XY"}
        x_mm, y_mm = (10 * abs(region.get(f"PhysicalDelta{axis}") or 0.0) for axis in "XY")
        columns, rows = (
            range(
                region.get(f"RegionLocationMin{axis}0") or 0,
                (region.get(f"RegionLocationMax{axis}1") or n - 1) + 1,
            )
            for axis, n in (("X", header.Columns), ("Y", header.Rows))
        )
        if units == {_CENTIMETRES} and x_mm > 0 and y_mm > 0 and columns and rows:
            yield View(columns, rows, (x_mm, y_mm))
