"""Where the lines of a grid run inside a closed outline or surface: the way to masks and to chords."""

import numpy as np

from ..arrays import Array


def segments_of(contour: Array) -> Array:
    """The (n, 2, dimensions) sides of a closed outline of (n, dimensions) points."""
    return np.stack([contour, np.roll(contour, -1, axis=0)], axis=1)


def cut(corners: Array) -> tuple[Array, Array]:
    """Cut (n, d, d) segments or triangles wherever their last coordinate is a whole number.

    Gives the number of the piece that each cut is of, and the cuts (m, d - 1, d): points or segments.
    """
    heights = corners[..., -1]
    order = np.argsort(heights, axis=1) + corners.shape[1] * np.arange(len(corners))[:, None]
    first, last = np.ceil(heights.ravel()[order[:, [0, -1]].T]).astype(int)
    counts = last - first
    pieces = np.repeat(np.arange(len(corners)), counts)
    levels = np.arange(len(pieces)) + (last - counts.cumsum())[pieces]
    points, order = corners.reshape(-1, corners.shape[-1]), order[pieces]
    sides = order[:, None]
    if corners.shape[1] == 3:  # the long side, and the short one at that height
        upper = levels >= heights.ravel()[order[:, 1]]
        sides = np.stack([order[:, ::2], np.where(upper[:, None], order[:, 1:], order[:, :2])], axis=1)
    # Always from a side's low end, so that the two pieces that share it get the very same point.
    low, high = points.take(sides[..., 0], axis=0), points.take(sides[..., 1], axis=0)
    cuts = low + (high - low) * ((levels[:, None] - low[..., -1]) / (high[..., -1] - low[..., -1]))[..., None]
    cuts[..., -1] = levels[:, None]
    return pieces, cuts


def runs(corners: Array) -> tuple[Array, Array]:
    """The stretches, along the first coordinate, of the whole-numbered lines that lie inside a shape.

    corners: (n, d, d), the segments of a closed outline or the triangles of a closed surface.
    Gives each stretch's line (m, d - 1), and where it starts and stops (m, 2), in the order of an array.
    """
    _, cuts = cut(corners)
    points = cuts[:, 0]
    if corners.shape[1] == 3:
        pieces, crossings = cut(cuts[..., :2])
        points = np.column_stack([crossings[:, 0], cuts[pieces, 0, 2]])
    span = 2 * abs(corners).max(initial=0) + 2
    points = points.take(np.argsort(points @ span ** np.arange(points.shape[1])), axis=0)
    return points[::2, 1:], points[:, 0].reshape(-1, 2)


def filled(corners: Array, shape: tuple[int, ...]) -> Array:
    """A uint8 mask, indexed (..., j, i), of the centres inside the shape. ``corners`` are as for ``runs``."""
    mask = np.zeros(shape, np.uint8)
    lines, ends = runs(corners)
    kept = ((lines >= 0) & (lines < shape[-2::-1])).all(axis=1)
    if not kept.any():
        return mask
    lines, ends = lines[kept].astype(int), np.clip(np.ceil(ends[kept]), 0, shape[-1]).astype(int)
    low = np.array([ends.min(), *(line.min() for line in lines.T)])
    size = np.array([ends.max(), *(line.max() + 1 for line in lines.T)]) - low
    stops = (ends - low[0] + ((lines - low[1:]) @ size[:-1].cumprod())[:, None]).ravel()
    lengths = np.diff(stops, prepend=0, append=size.prod())
    box = np.repeat((np.arange(len(lengths)) & 1).astype(np.uint8), lengths)
    mask[tuple(map(slice, low, low + size))[::-1]] = box.reshape(size[::-1])
    return mask


def rasterize(vertices_ijk: Array, triangles: Array, shape: tuple[int, ...]) -> Array:
    """A uint8 mask of that (k, j, i) shape: 1 where a voxel's centre is inside the surface."""
    return filled(np.asarray(vertices_ijk, float).take(triangles, axis=0), shape)
