"""The default's shape-free texture: for each landmark, a strip that reaches far inside and outside."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...arrays import Array
from ...shape.contour import normals, radius
from ..picture import Picture
from ..shapes import LANDMARKS
from ..textures import INTENSITY, Texture

# The layout below is part of the model format: stored networks expect exactly these inputs.
_NEAR = (np.arange(20, dtype=np.float32) - 9.5) * 0.8  # mm along the normal, on the sharp picture
_FAR = (np.arange(24, dtype=np.float32) - 10.5) * 2.2  # on the blurred one
BLUR_MM = 1.2
_RADIUS_MM = 22.0  # of the contour for which those are true mm
PLAIN_INPUTS = 3 * (len(_NEAR) + len(_FAR)) + 6
NEIGHBOURHOODS = 4
_OWN = np.arange(2 * LANDMARKS) // 2
_BESIDE = (_OWN + np.resize([-1, 1], 2 * LANDMARKS)) % LANDMARKS


def input_count(texture: Texture) -> int:
    """Inputs of one landmark."""
    return PLAIN_INPUTS + (0 if texture.name == INTENSITY.name else len(_FAR))


@cache
def neighbourhoods(count: int = LANDMARKS) -> Array:
    """(NEIGHBOURHOODS, count, count): the landmarks before each, those after, its mirror image, and all."""
    step = np.eye(count, dtype=np.float32)
    before = sum(share * np.roll(step, -n, axis=1) for n, share in ((1, 0.55), (2, 0.3), (3, 0.15)))
    return np.stack([before, np.transpose(before), step[-np.arange(count)], np.full_like(step, 1 / count)])


def stretch(contours: Array, zoom: float | Array) -> Array:
    """(n, 1): mm for each unit of a strip. Larger glands get longer strips, though not in proportion."""
    return (zoom * np.sqrt(np.clip(radius(contours) / _RADIUS_MM, 0.25, 4)))[:, None]


def standardised(echo: Array, seen: Array) -> Array:
    """Echoes (n, rays, samples) with mean zero and unit spread over what is in view, and zero elsewhere."""
    weight = seen.sum(axis=(1, 2), keepdims=True) + 1e-3
    centred = (echo - (echo * seen).sum(axis=(1, 2), keepdims=True) / weight) * seen
    return centred / np.sqrt((centred**2).sum(axis=(1, 2), keepdims=True) / weight + 1e-4)


def strips(pictures: Sequence[Picture], contours: Array, zoom: float | Array, texture: Texture) -> Array:
    """Inputs (n, LANDMARKS, inputs) for n contours, shared out evenly and in order among the pictures."""
    contours = contours.astype(np.complex64)
    outward, scale = normals(contours), stretch(contours, zoom).astype(np.float32)
    feet, rays = _either_side(contours)[..., None], (_either_side(outward) * scale)[..., None]

    def read(offsets: Array, *layer: object) -> Array:
        shares = (feet + rays * offsets).reshape(len(pictures), -1, 2 * LANDMARKS, len(offsets))
        return np.concatenate([p.sample(at, *layer) for p, at in zip(pictures, shares, strict=True)], axis=1)  # type: ignore[arg-type]

    echo, seen = np.concatenate([read(_NEAR), read(_FAR, INTENSITY, BLUR_MM)], axis=-1)
    place = (contours - contours.mean(axis=1, keepdims=True)) / _RADIUS_MM
    level = np.broadcast_to(np.reshape(zoom, (-1, 1)), place.shape)
    sizes = [4 * np.log(level), 4 * np.log(scale / level)]
    columns = [
        standardised(echo, seen).reshape(*contours.shape, -1),
        1 - (seen[:, ::2] + seen[:, 1::2]) / 2,
        np.stack([place.real, outward.real, place.imag, outward.imag, *sizes], axis=-1),
    ]
    if texture.name != INTENSITY.name:
        # Codes are categories, so one code says little; their mean over a patch is a measure of texture.
        codes = standardised(*read(_FAR, texture, 0.0, BLUR_MM))
        columns.append((codes[:, ::2] + codes[:, 1::2]) / 2)
    return np.concatenate(columns, axis=-1, dtype=np.float32)


def _either_side(values: Array) -> Array:
    """(n, 2 * LANDMARKS): a quarter of the way to the landmark before, and to the one after."""
    return 0.75 * values.take(_OWN, axis=1) + 0.25 * values.take(_BESIDE, axis=1)


MIRROR = -np.arange(LANDMARKS)
"""Each landmark's partner on the other side."""


def with_mirror_images(inputs: Array) -> Array:
    """The inputs, followed by those that the mirrored picture would give."""
    length = len(_NEAR) + len(_FAR)
    other = inputs[:, MIRROR]
    other[..., : 2 * length] = np.roll(other[..., : 2 * length], length, axis=-1)
    other[..., 3 * length : 3 * length + 2] *= -1
    return np.concatenate([inputs, other])
