"""Small planes cut from a volume, so that filters run only where the surface is."""

import numpy as np

from ..arrays import Array
from ..frame import Frame

_SAMPLES = 30_000  # at a time, which keeps the work in the processor's cache


def plane_patches(frame: Frame, points: Array, across: Array, down: Array, size: int) -> Array:
    """(n, size, size) echoes round (n, 3) points. ``across`` and ``down`` are one pixel's steps in mm.

    What lies outside the field of view takes the patch's mean, so that the fan's rim is no edge.
    """
    steps = np.arange(size, dtype=np.float32) - (size - 1) / 2
    center, x, y = (
        part.astype(np.float32).T[..., None, None] for part in np.broadcast_arrays(points, across, down)
    )
    patches = np.empty((len(points), size, size), np.float32)
    count = _SAMPLES // size**2
    for first in range(0, len(points), count):
        part = slice(first, first + count)
        planes = center[:, part] + x[:, part] * steps + y[:, part] * steps[:, None]
        echo, seen = frame.sample(np.moveaxis(planes, 0, -1))
        mean = (echo * seen).sum(axis=(1, 2), keepdims=True) / (seen.sum(axis=(1, 2), keepdims=True) + 1e-3)
        patches[part] = mean + seen * (echo - mean)
    return patches
