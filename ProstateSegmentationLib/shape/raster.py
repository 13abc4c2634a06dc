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
    count, dimensions = corners.shape[1:]
    heights = np.ascontiguousarray(corners[..., -1].T)
    bottom, last = heights.min(axis=0), np.ceil(heights.max(axis=0))
    counts = (last - np.ceil(bottom)).astype(int)
    pieces = np.repeat(np.arange(len(corners)), counts)
    levels = np.arange(len(pieces)) + (last - counts.cumsum())[pieces]
    below = heights.take(pieces, axis=1) <= levels
    # The corner that is alone on its side of the cut, and the side or two that leave it.
    alone = (below[0] == below[2]) + 2 * (below[0] == below[1]) if count == 3 else 0 * pieces
    one = (count * pieces + alone)[None]
    other = count * pieces + np.array([[1, 2, 0], [2, 0, 1]])[: count - 1].take(alone, axis=1)
    # Always from a side's low end, so that the two pieces that share it get the very same point.
    coordinates = np.ascontiguousarray(corners.reshape(-1, dimensions).T)
    rising = coordinates[-1].take(one) <= levels
    low, high = (coordinates.take(np.where(way, one, other), axis=1) for way in (rising, ~rising))
    high -= low
    high *= (levels - low[-1]) / high[-1]
    low += high
    low[-1] = levels
    return pieces, low.T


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
