"""Local binary patterns (Ojala et al. 2002), numbered as in Ghose et al. 2011."""

import numpy as np

from ..arrays import Array


def signs(image: Array, neighbours: int, radius: float) -> Array:
    """s(g_p - g_c) of Eq. 5, as booleans (neighbours, rows, columns). ``radius`` is in pixels.

    Neighbour 0 lies to the right and the rest follow anticlockwise, interpolated linearly. The image's
    edge is repeated outwards.
    """
    rows, columns = image.shape
    margin = int(radius) + 2
    padded = np.pad(image, margin, mode="edge")
    angles = 2 * np.pi * np.arange(neighbours) / neighbours
    offsets = margin + np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)
    bits = np.empty((neighbours, rows, columns), bool)
    for bit, (down, right) in zip(bits, offsets.tolist(), strict=True):
        window = padded[int(down) :, int(right) :][: rows + 1, : columns + 1]
        # As a step from one pixel towards the next, so that flat patches compare exactly equal.
        window = window[:-1] + down % 1 * (window[1:] - window[:-1]) if down % 1 else window[:-1]
        window = window[:, :-1] + right % 1 * np.diff(window, axis=1) if right % 1 else window[:, :-1]
        np.greater_equal(window, image, out=bit)
    return bits


def code(bits: Array) -> Array:
    """Eq. 5, with the weight 2^p: from 0 to 2^P - 1."""
    codes = np.zeros(bits.shape[1:], np.int64)
    for bit in bits[::-1]:
        codes <<= 1
        codes |= bit
    return codes


def rotation_invariant(bits: Array) -> Array:
    """Eq. 6: the least code among all circular shifts."""
    shifted = code(bits)
    least = shifted.copy()
    for _ in bits[1:]:
        shifted = (shifted >> 1) | ((shifted & 1) << (len(bits) - 1))
        np.minimum(least, shifted, out=least)
    return least


def transitions(bits: Array) -> Array:
    """Eq. 8, the paper's "uniform LBP": how often the sign changes round the circle."""
    return (bits != np.roll(bits, 1, axis=0)).sum(axis=0, dtype=np.uint8)


def riu2(bits: Array) -> Array:
    """Eq. 7: the count of set bits where the pattern is uniform, and P + 1 elsewhere."""
    return np.where(transitions(bits) <= 2, bits.sum(axis=0, dtype=np.uint8), np.uint8(len(bits) + 1))


def u2(bits: Array) -> Array:
    """The usual uniform code: one label for each uniform pattern, and P (P - 1) + 2 for all others."""
    count = len(bits)
    ones = bits.sum(axis=0, dtype=np.int32)
    first = np.argmax(bits & ~np.roll(bits, 1, axis=0), axis=0)
    labels = np.where(ones > 0, 1 + (ones - 1) * count + -first % count, 0)
    return np.where(transitions(bits) <= 2, labels, count * (count - 1) + 2)
