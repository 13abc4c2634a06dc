"""The pixel size of DICOM ultrasound: PixelSpacing, calibrated regions, or a vendor's convention."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from ..arrays import Array
from ..doubts import Doubt, Refusal, Remedy
from .raster import NO_SCALE

ARTEMIS_ORIENTATION = "ILA"
_ARTEMIS_CREATORS = ("Eigen, Inc", "Eigen Artemis")
_ARTEMIS_GROUP, _ARTEMIS_VOXEL_SIZE = 0x1129, 0x16
_CENTIMETRES = 3  # the code in PhysicalUnitsXDirection; traces and spectra have seconds there
_AGREEING = 0.01  # relative; a volume is then within 3 %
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
    steps = [view.step_mm for header in headers for view in _views(header)[:1]]
    for each in (steps, [] if spacings is None else spacings):
        if len(each) and not np.allclose(each, each[0], rtol=_AGREEING):
            raise Refusal(
                "changing-scale",
                "The pixel size changes from frame to frame",
                "export frames of one depth setting",
            )
    stated = None if spacings is None else (float(spacings[0][1]), float(spacings[0][0]))  # rows come first
    if not views:
        return (
            ([], NO_SCALE)
            if stated is None
            else ([View(range(first.Columns), range(first.Rows), stated)], None)
        )
    agreed = stated is not None and any(np.allclose(stated, view.step_mm, rtol=_AGREEING) for view in views)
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
            and np.allclose(outer.step_mm, view.step_mm, rtol=_AGREEING)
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


def is_artemis(header: Dataset) -> bool:
    """Whether an Eigen Artemis wrote the file. It stores a volume as if it were a cine."""
    maker = f"{header.get('Manufacturer', '')} {header.get('ManufacturerModelName', '')}".lower()
    return "eigen" in maker or "artemis" in maker or bool(_artemis_creators(header))


def artemis_scale(header: Dataset) -> tuple[float, str | None, Doubt | None]:
    """The side of its cubic voxels in mm; why that is unknown, if it is; and any doubt about it."""
    steps_mm = []
    ratio = header.get("PixelAspectRatio")
    if ratio and float(np.ravel(ratio)[0]) > 1:  # 1\\1 is a true aspect ratio
        steps_mm.append(float(np.ravel(ratio)[0]) / 1000)
    for creator in _artemis_creators(header):
        block = header.private_block(_ARTEMIS_GROUP, creator)
        value = block[_ARTEMIS_VOXEL_SIZE].value if _ARTEMIS_VOXEL_SIZE in block else None
        if value:
            steps_mm.append(_private_number(value))
    if not steps_mm:
        return 1.0, "The Artemis volume gives no voxel size", None
    if np.allclose(steps_mm, steps_mm[0], rtol=_AGREEING):
        return steps_mm[0], None, None
    note = Doubt(
        "two-scales",
        f"The Artemis header gives two voxel sizes, {steps_mm[0]:.3g} and {steps_mm[1]:.3g} mm, and the "
        "first was used",
        Remedy.SPACING,
    )
    return steps_mm[0], None, note


def _artemis_creators(header: Dataset) -> list[str]:
    return [name for name in header.private_creators(_ARTEMIS_GROUP) if name in _ARTEMIS_CREATORS]


def _private_number(value: bytes | str | float) -> float:
    """Without explicit VR a private value arrives as bytes: of a decimal string, or of a float."""
    try:
        return float(value.rstrip(b"\0") if isinstance(value, bytes) else value)
    except ValueError:
        assert isinstance(value, bytes)
        return float(np.frombuffer(value, f"<f{len(value)}")[0])
