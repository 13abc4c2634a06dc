"""How well a mask agrees with the true one, in 2D and 3D: the measures of both papers.

Masks are indexed as a scan's pixels, and anything but zero is gland. ``spacing_mm`` runs along i, j and k,
as ``Scan.spacing_mm`` does; a 2D mask uses the first two.
"""

from dataclasses import dataclass
from math import nan

import numpy as np
import scipy  # its parts load on first use, so that batch does not wait for them

from ..arrays import Array, Point, bounding_box

THIRDS = ("apex", "mid-gland", "base")


@dataclass(frozen=True)
class Scores:
    """Shares run from 0 to 1. A measure that is undefined, as the distance to an empty mask is, is NaN.

    Distances join the centres of boundary voxels: each one of either mask to the nearest of the other,
    pooled over both directions.
    specificity, accuracy: over the whole image, so they grow with the field of view.
    overlap_error: 1 less intersection over union.
    volume_error: signed, as a share of the true volume (in 2D, area); negative is too small.
    """

    dice: float
    hd95_mm: float
    mean_distance_mm: float
    max_distance_mm: float
    sensitivity: float
    specificity: float
    accuracy: float
    overlap_error: float
    volume_error: float


def dice(found: Array, truth: Array) -> float:
    """Twice the intersection over the sum of the two sizes."""
    _check_shapes(found, truth)
    both = np.count_nonzero(np.logical_and(found, truth))
    return _ratio(2 * both, np.count_nonzero(found) + np.count_nonzero(truth))


def compare(found: Array, truth: Array, spacing_mm: Point) -> Scores:
    """Every measure, over the whole gland."""
    return _Pair(found, truth, spacing_mm).scores()


def compare_thirds(
    found: Array, truth: Array, spacing_mm: Point, axial_axis: int = 2, base_last: bool = True
) -> dict[str, Scores]:
    """Every measure for the "whole" gland and for each of ``THIRDS`` of the true gland's length.

    The thirds are runs of slices across index axis i (0), j (1) or k (2). Whatever lies beyond an end of
    the true gland counts toward that end, and the cuts between thirds are not boundary.
    """
    pair, axis = _Pair(found, truth, spacing_mm), 2 - axial_axis
    extent = (bounding_box(truth) or pair.box)[axis]
    cuts = [round(extent.start + (extent.stop - extent.start) * n / 3) for n in (1, 2)]
    runs = [(0, cuts[0]), (cuts[0], cuts[1]), (cuts[1], truth.shape[axis])]
    thirds = zip(THIRDS, runs if base_last else runs[::-1], strict=True)
    return {"whole": pair.scores()} | {name: pair.scores(axis, *run) for name, run in thirds}


class _Pair:
    """Two masks cropped to their common box, and the distances between their boundaries."""

    def __init__(self, found: Array, truth: Array, spacing_mm: Point) -> None:
        _check_shapes(found, truth)
        self.shape = truth.shape
        self.box = bounding_box(np.logical_or(found, truth)) or (slice(0, 0),) * truth.ndim
        self.found, self.truth = found[self.box] != 0, truth[self.box] != 0
        self.boundary, self.distances_mm = np.empty((0, truth.ndim), int), np.empty(0)
        if self.found.any() and self.truth.any():
            ours, theirs = (
                np.argwhere(m & ~scipy.ndimage.binary_erosion(m)) for m in (self.found, self.truth)
            )
            step_mm = np.asarray(spacing_mm, float)[: truth.ndim][::-1]
            self.boundary = np.concatenate([ours, theirs])
            self.distances_mm = np.concatenate(
                [_nearest(ours * step_mm, theirs * step_mm), _nearest(theirs * step_mm, ours * step_mm)]
            )

    def scores(self, axis: int = 0, start: int = 0, stop: int | None = None) -> Scores:
        """Of the slices from ``start`` up to ``stop`` along an array axis."""
        stop = self.shape[axis] if stop is None else stop
        total = int(np.prod(self.shape)) // self.shape[axis] * (stop - start)
        low, high = (max(end - self.box[axis].start, 0) for end in (start, stop))
        found, truth = (np.moveaxis(mask, axis, 0)[low:high] for mask in (self.found, self.truth))
        ours, theirs, both = (np.count_nonzero(mask) for mask in (found, truth, found & truth))
        union = ours + theirs - both
        distances = self.distances_mm[(self.boundary[:, axis] >= low) & (self.boundary[:, axis] < high)]
        if not len(distances):
            distances = np.array([nan])
        return Scores(
            dice=_ratio(2 * both, ours + theirs),
            hd95_mm=float(np.percentile(distances, 95)),
            mean_distance_mm=float(distances.mean()),
            max_distance_mm=float(distances.max()),
            sensitivity=_ratio(both, theirs),
            specificity=_ratio(total - union, total - theirs),
            accuracy=_ratio(total - union + both, total),
            overlap_error=_ratio(union - both, union),
            volume_error=_ratio(ours - theirs, theirs),
        )


def _nearest(points: Array, others: Array) -> Array:
    # Large leaves and unbalanced cells are several times faster on points that lie on a surface.
    tree = scipy.spatial.KDTree(others, leafsize=32, balanced_tree=False, compact_nodes=False)
    return tree.query(points)[0]


def _check_shapes(found: Array, truth: Array) -> None:
    if found.shape != truth.shape:
        raise ValueError(f"masks of shapes {found.shape} and {truth.shape} cannot be compared")


def _ratio(part: float | np.integer, whole: float | np.integer) -> float:
    return float(part / whole) if whole else nan
