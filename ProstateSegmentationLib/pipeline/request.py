"""A user's request, checked once, as both methods receive it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..arrays import Array, Point
from ..card import Model
from ..doubts import Refusal
from ..io.model_file import load_model, read_card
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

    def model_of(self, kind: type[M]) -> M:
        """The model that was asked for, read from its file if need be."""
        if self.model is None or isinstance(self.model, str | Path):
            return load_model(kind, self.model)
        if not isinstance(self.model, kind):
            raise Refusal(f"That model is not one for the {kind.method} method: choose another model.")
        return self.model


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
            f"The {what} is not a position: give {'two or three' if flat else 'three'} numbers in mm.",
            "click",
        )
    if len(lps) == 2:
        in_plane = scan.index_to_lps[:2, :2]
        if abs(np.linalg.det(in_plane)) < 1e-3 * scan.spacing_mm[:2].prod():
            raise Refusal(f"Two numbers cannot place the {what} in this image's plane: give three.", "click")
        ijk = np.append(np.linalg.solve(in_plane, lps - scan.index_to_lps[:2, 3]), 0)
    else:
        ijk = scan.ijk(lps)
    if flat:
        ijk[2] = 0
    return ijk


def checked_point(scan: Scan, point: Point, what: str) -> Array:
    """The point with three coordinates, if it is in the image."""
    ijk = point_ijk(scan, point, what)
    if (ijk < -0.501).any() or (ijk > scan.size - 0.499).any():
        shown = ", ".join(f"{value:.1f}" for value in np.asarray(point, float))
        raise Refusal(
            f"The {what} (LPS {shown} mm) is outside the image: click inside it, and check whether the "
            "numbers are LPS, RAS or indices.",
            "click",
        )
    return scan.lps(ijk)


def checked_points(scan: Scan, points: Sequence[Point] | Array | None) -> Array:
    """The user's boundary points as (n, 3)."""
    given = [] if points is None else points
    if not np.iterable(given):
        raise Refusal("The boundary points are not positions: give a list of points.", "click")
    return np.reshape([checked_point(scan, point, "boundary point") for point in given], (-1, 3))
