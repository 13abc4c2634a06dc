"""A 2D working image, with the blurred and texture-transformed layers that the search reads."""

from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..frame import Frame
from ..shape.contour import as_points
from .textures import INTENSITY, Texture

STEP_MM = 0.8  # averages speckle away, so that every pixel size gives the same picture
REACH_MM = 85.0  # round a click: the largest gland, and the tissue that the search looks at beyond it


class Picture:
    """A frame at ``STEP_MM``, addressed by complex positions in mm. Each layer is made on first use."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._layers: dict[tuple[Texture, float, float], Frame] = {(INTENSITY, 0.0, 0.0): frame}

    def sample(
        self, positions: Array, texture: Texture = INTENSITY, blur_mm: float = 0.0, pool_mm: float = 0.0
    ) -> tuple[Array, Array]:
        """Texture from 0 to 1, and the share in view. Blurring comes before the transform, pooling after."""
        return self._layer(texture, blur_mm, pool_mm).sample(as_points(positions))

    def _layer(self, texture: Texture, blur_mm: float, pool_mm: float) -> Frame:
        key = (INTENSITY if texture.name == INTENSITY.name else texture, blur_mm, pool_mm)
        if key not in self._layers:
            if pool_mm:
                levels = blurred(self._layer(texture, blur_mm, 0.0).levels, pool_mm)
            elif key[0] == INTENSITY:
                levels = blurred(self.frame.levels, blur_mm)
            else:
                echoes = self._layer(INTENSITY, blur_mm, 0.0).levels.astype(np.float32)
                levels = (1 + 254 * texture.codes(echoes, STEP_MM)) * (echoes > 0)
            self._layers[key] = Frame(levels, self.frame.mm_to_index)
        return self._layers[key]


def blurred(levels: Array, sigma_mm: float | Array) -> Array:
    """A Gaussian mean over the field of view alone, which keeps its outline. ``sigma_mm`` is down, across."""
    seen = levels > 0
    down, across = map(_gaussian, levels.shape, np.broadcast_to(sigma_mm, 2) / STEP_MM)
    total, weight = down @ np.stack([levels, seen], dtype=np.float32) @ across
    return total / np.maximum(weight, 1e-6) * seen


@lru_cache(maxsize=8)
def _gaussian(size: int, sigma: float) -> Array:
    """A symmetric matrix, which at these sizes is faster than scipy's filter and needs no slow import."""
    steps = np.arange(size, dtype=np.float32)
    bell = np.exp(-0.5 * (steps / np.float32(sigma)) ** 2) * (steps <= int(2.5 * sigma + 0.5))
    index = np.arange(size)
    return bell.take(abs(index[:, None] - index))
