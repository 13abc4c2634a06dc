"""A user's request, checked once, as both methods receive it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..arrays import Array, Point
from ..card import Model
from ..doubts import Refusal, Remedy
from ..io.model_file import load_model, read_card
from ..options import check_choices
from ..scan import Scan

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, eq=False)
class Request:
    """Points are (3,) and (n, 3), in the file's LPS mm, and within the scan.

    frame: in a cine, the frame in which the centre and the boundary points were clicked, if that is known.
    plane: of a picture or a cine; None to tell it from the picture.
    """

    scan: Scan
    center_lps: Array | None
    boundary_lps: Array
    model: str | Path | Model | None
    preset: str
    frame: int | None = None
    plane: str | None = None

    @property
    def searches_alone(self) -> bool:
        """Whether the 2D method on a volume is to do without the bundled 3D model's gland."""
        return self.preset == "paper" or self.model is not None

    def model_of(self, kind: type[M]) -> M:
        """The model that was asked for, read from its file if need be."""
        if self.model is None or isinstance(self.model, str | Path):
            return load_model(kind, self.model)
        if not isinstance(self.model, kind):
            raise Refusal("other-method", f"That model is not one for the {kind.method} method", Remedy.MODEL)
        return self.model


def checked_request(
    scan: Scan, center_lps: Point | None, boundary_lps: Sequence[Point] | Array | None, method: str,
    model: str | Path | Model | None = None, preset: str | None = None, frame: int | None = None,
    plane: str | None = None,
) -> Request:  # fmt: skip
    """From ``api.segment``'s arguments."""
    preset = preset or "default"
    check_choices(method, preset, plane)
    if frame is not None and (scan.kind != "cine" or frame not in range(len(scan.pixels))):
        raise Refusal(
            "no-such-frame", f"This {scan.kind} has no frame {frame}", "count a cine's frames from zero"
        )
    if scan.kind == "volume":
        if plane == "sagittal":
            raise Refusal("plane-of-volume", "A volume is cut into axial slices only", "leave the plane out")
        plane = "axial"
    center = None if center_lps is None else checked_point(scan, center_lps, "centre")
    return Request(scan, center, checked_points(scan, boundary_lps), model, preset, frame, plane)


def method_of(model: str | Path | Model) -> str:
    """The method that a model, or a model file, serves."""
    return read_card(model)[0] if isinstance(model, str | Path) else model.method


def point_ijk(scan: Scan, point: Point, what: str) -> Array:
    """The continuous index of a user's point, in the plane of a 2D scan, or a refusal."""
    flat = scan.kind != "volume"
    try:
        lps = np.asarray(point, dtype=float)
    except (TypeError, ValueError):
        lps = np.empty(0)
    if lps.shape not in ([(2,), (3,)] if flat else [(3,)]) or not np.isfinite(lps).all():
        raise Refusal(
            "not-a-position",
            f"The {what} is not a position",
            f"give {'two or three' if flat else 'three'} numbers in mm",
        )
    if len(lps) == 2:
        in_plane = scan.index_to_lps[:2, :2]
        if abs(np.linalg.det(in_plane)) < 1e-3 * scan.spacing_mm[:2].prod():
            raise Refusal(
                "not-a-position", f"Two numbers cannot place the {what} in this image's plane", "give three"
            )
        ijk = np.append(np.linalg.solve(in_plane, lps - scan.index_to_lps[:2, 3]), 0)
    else:
        ijk = scan.ijk(lps)
    if flat:
        ijk[2] = 0
    return ijk


def checked_point(scan: Scan, point: Point, what: str) -> Array:
    """The point with three coordinates, if it is in the image."""
    ijk = point_ijk(scan, point, what)
    if (ijk < -0.55).any() or (ijk > scan.size - 0.45).any():
        shown = ", ".join(f"{value:.1f}" for value in np.asarray(point, float))
        raise Refusal(
            "outside-image",
            f"The {what} (LPS {shown} mm) is outside the image",
            "place it inside, and check whether typed numbers are LPS, RAS or indices",
        )
    return scan.lps(ijk)


def checked_points(scan: Scan, points: Sequence[Point] | Array | None) -> Array:
    """The user's boundary points as (n, 3)."""
    given = [] if points is None else points
    if not np.iterable(given):
        raise Refusal("not-a-position", "The boundary points are not positions", "give a list of points")
    return np.reshape([checked_point(scan, point, "boundary point") for point in given], (-1, 3))
