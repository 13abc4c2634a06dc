"""The structures that a brachytherapy plan needs beside the gland: its margin, and the urethra."""

from collections.abc import Sequence

import numpy as np

from . import measure
from .arrays import Array, Point, bounding_box, transform, unit
from .doubts import Refusal, Remedy
from .result import Result
from .structures import MARGIN, URETHRA, Structure

URETHRA_MM = 6.0  # a catheter of 18 French
LARGEST_MM = 30.0  # far beyond any plan's margin or catheter: a larger figure is a slip
_INSET = 0.2  # of a voxel: how far the outermost centres of a smooth body lie inside its boundary


def margin(result: Result, distance_mm: float, posterior_mm: float | None = None) -> Structure:
    """The planning target volume: the gland, grown by one distance all round and by another posteriorly.

    Between the two the growth follows an ellipsoid, as in a planning system. Along each of the grid's axes
    it is the nearest whole number of voxels.

    >>> replace(result, structures=(margin(result, 3, 0),))
    """
    from scipy import fft

    posterior_mm = distance_mm if posterior_mm is None else posterior_mm
    check_sizes("margin", distance_mm, posterior_mm)
    box = _gland_box(result, "margin")
    kernel = _growth(result.to_patient @ result.index_to_lps[:3, :3], distance_mm, posterior_mm)
    gland = result.mask[box]
    shape = [fft.next_fast_len(int(count), real=True) for count in np.add(gland.shape, kernel.shape) - 1]
    first, second = (fft.rfftn((each > 0).astype(np.float32), shape) for each in (gland, kernel))
    grown = fft.irfftn(first * second, shape) > 0.5
    corner = np.array([span.start for span in box]) - np.array(kernel.shape) // 2
    low, high = np.maximum(corner, 0), np.minimum(corner + shape, result.mask.shape)
    mask = np.zeros(result.mask.shape, np.uint8)
    mask[tuple(map(slice, low, high))] = grown[tuple(map(slice, low - corner, high - corner))]
    return Structure("PTV", mask, MARGIN, computed=True)


def urethra(
    result: Result, points_lps: Sequence[Point] | Array, diameter_mm: float = URETHRA_MM
) -> Structure:
    """A smooth tube through two or more (n, 3) points, given in any order, in the result's LPS mm.

    Past the outermost points it runs straight on, to the gland's apex and base.

    >>> replace(result, structures=(urethra(result, [(41, 38, 20), (41, 33, 40), (41, 30, 60)]),))
    """
    from scipy.interpolate import PchipInterpolator

    check_sizes("urethra's diameter", diameter_mm)
    box, linear = _gland_box(result, "urethra"), result.index_to_lps[:3, :3]
    axis = measure.axial_axis(result.index_to_lps, result.to_patient)
    points = _urethra_ijk(result, points_lps, axis)
    first, last = points[[0, -1], axis]
    path = PchipInterpolator(points[:, axis], points)  # a cubic spline would swing wide of uneven clicks
    size, span = np.array(result.mask.shape[::-1]), box[2 - axis]
    mask = np.zeros(result.mask.shape, np.uint8)
    for level in range(min(span.start, round(first)), max(span.stop, round(last) + 1)):
        within = np.clip(level, first, last)
        center = path(within) + (level - within) * path(within, 1)
        along = unit(linear @ path(within, 1))
        # A slanting tube's section is an ellipse, longer by the slant.
        normal = np.linalg.inv(linear)
        reach = diameter_mm / 2 * np.linalg.norm(normal, axis=1) / abs(unit(normal[axis]) @ along)
        low, high = np.maximum(np.floor(center - reach), 0), np.minimum(np.ceil(center + reach) + 1, size)
        low[axis], high[axis] = level, level + 1
        if (low < high).all():
            window = tuple(map(slice, low.astype(int), high.astype(int)))
            offsets_mm = (np.moveaxis(np.mgrid[window], 0, -1) - center) @ linear.T
            mask.T[window] = np.linalg.norm(np.cross(offsets_mm, along), axis=-1) <= diameter_mm / 2
    if not mask.any():
        raise Refusal("thin-urethra", "The urethra is thinner than a pixel", "give its diameter in mm")
    return Structure("Urethra", mask, URETHRA, computed=True)


def check_sizes(what: str, *sizes_mm: float) -> None:
    """Refuse what no plan could mean."""
    if not all(0 <= mm <= LARGEST_MM for mm in sizes_mm):
        raise Refusal("bad-size", f"The {what} is out of range", f"give 0 to {LARGEST_MM:.0f} mm")


def _gland_box(result: Result, what: str) -> tuple[slice, ...]:
    if result.volume_ml is None or result.views:
        raise Refusal("needs-volume", f"The {what} needs the whole gland", "segment a volume in 3D")
    box = bounding_box(result.mask)
    if box is None:
        raise Refusal("no-gland", f"There is no gland for the {what}", Remedy.CLICK)
    return box


def _growth(index_to_patient: Array, distance_mm: float, posterior_mm: float) -> Array:
    """Which (k, j, i) offsets from the middle one lie within the margin."""
    steps_mm = np.linalg.norm(index_to_patient, axis=0)[np.argmax(abs(unit(index_to_patient.T)), axis=0)]
    asked_mm = np.array([[distance_mm] * 3, [distance_mm, posterior_mm, distance_mm]])
    front_mm, back_mm = np.maximum(asked_mm + _INSET * steps_mm, np.round(asked_mm / steps_mm) * steps_mm)
    reach = np.ceil(abs(np.linalg.inv(index_to_patient)) @ np.maximum(front_mm, back_mm)).astype(int)
    offsets_mm = np.mgrid[tuple(map(slice, -reach, reach + 1))].T @ index_to_patient.T
    radii_mm = np.where(offsets_mm[..., 1:2] > 0, back_mm, front_mm)
    return np.linalg.norm(offsets_mm / radii_mm, axis=-1) <= 1 + 1e-6


def _urethra_ijk(result: Result, points_lps: Sequence[Point] | Array, axis: int) -> Array:
    """The points as indices, in order along that axis."""
    if any(len(point) != 3 for point in points_lps):
        raise Refusal("not-a-position", "A urethra point is not a position", "give three numbers")
    if len(points_lps) < 2:
        cause = "The urethra needs two or more points"
        raise Refusal("few-urethra-points", cause, "mark it near the apex and near the base")
    points = transform(np.linalg.inv(result.index_to_lps), points_lps)
    if not ((points >= -0.5) & (points < np.array(result.mask.shape[::-1]) - 0.5)).all():
        raise Refusal("outside-image", "A urethra point is outside the image", "move it onto the urethra")
    points = points[np.argsort(points[:, axis])]
    if np.diff(points[:, axis]).min() < 0.5:
        raise Refusal("urethra-level", "Two urethra points lie on one axial slice", "remove one of them")
    return points
