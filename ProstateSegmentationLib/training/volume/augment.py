"""Other scanners, knobs and patients, imitated on a labelled volume."""

import numpy as np
from scipy import ndimage

from ...arrays import Array, transform
from ...deformable.learned.profiles import Image
from ...frame import Frame
from ...shape.star import Star, cast_rays
from ...simulation.noise import inside, waves
from .examples import Example

_LEVELS = np.linspace(0, 1, 512, dtype=np.float32)


def rescanned(example: Example, rng: np.random.Generator) -> Example:
    """The same patient with another sharpness, distance between slices, or length of study."""
    uniform, frame = rng.uniform, example.frame
    seen = frame.levels > 0
    echo = np.where(seen, frame.levels.astype(np.float32), float(frame.levels.sum() / max(seen.sum(), 1)))
    along = 2 - int(np.argmax(abs(frame.mm_to_index[:3, 2])))  # the array's axis that runs along the probe
    sharpening = uniform(0.4, 2) if uniform() < 0.45 else uniform(-1, 0)
    width = [1 if axis == along and sharpening > 0 else 3 + 2 * (uniform() < 0.25) for axis in range(3)]
    echo += sharpening * (echo - ndimage.uniform_filter(echo, width))
    if uniform() < 0.25:
        echo *= 1 + uniform(0.03, 0.3) * (rng.random(echo.shape, np.float32) - 0.5) * 2

    if uniform() < 0.3:  # compression has made the surround uneven, so it passes for dark tissue
        echo, seen = np.where(seen, echo * 0.85 + uniform(0, 38), np.float32(1)), np.ones_like(seen)

    first, last = 0.0, echo.shape[along] - 1.0
    if uniform() < 0.3:  # a study that starts at the base and stops at the apex
        ends = transform(frame.mm_to_index, example.truth(np.zeros(3), 2).vertices)[:, 2 - along]
        first, last = np.clip([ends.min() - uniform(-2, 4), ends.max() + uniform(-2, 4)], first, last)
    slices = np.arange(echo.shape[along])
    if uniform() < 0.35:
        step = uniform(2.5, 5.5) / frame.step_mm
        kept = np.rint(np.arange(first + uniform(0, 0.6) * step, last + 0.5, step)).astype(int)
        if len(kept) > 2:
            weights = np.stack([np.interp(slices, kept, row) for row in np.eye(len(kept))], axis=1)
            echo = np.moveaxis(
                np.tensordot(weights.astype(np.float32), echo.take(kept, along), (1, along)), 0, along
            )
            first, last = kept[0], kept[-1]
    np.moveaxis(seen, along, 0)[(slices < first) | (slices > last)] = False
    return Example(Frame(np.clip(echo, 1, 255).astype(np.uint8) * seen, frame.mm_to_index), example.gland)


class Distorted:
    """An image as another scanner might show it: with its own gain, grey map and field of view."""

    def __init__(self, image: Image, rng: np.random.Generator) -> None:
        self._image, self._seed = image, rng.integers(1 << 62)
        # A monotone map, which may crush the shadows or saturate.
        slopes = np.exp(rng.normal(0, 0.3, 5) + rng.normal(0, 0.4) * np.linspace(-1, 1, 5))
        gradient = np.interp(_LEVELS, np.linspace(0.1, 0.9, 5), slopes)
        if rng.uniform() < 0.15:
            gradient *= inside(rng.uniform(0.1, 0.3) - _LEVELS, 0.05)
        if rng.uniform() < 0.25:
            gradient *= inside(_LEVELS - rng.uniform(0.55, 0.85), rng.uniform(0.02, 0.2))
        grey = np.cumsum(gradient)
        self._grey = (grey / grey[-1]).astype(np.float32)
        self._cuts = []
        for _ in range(rng.choice(4, p=[0.68, 0.2, 0.08, 0.04])):
            # Now and then through the gland's middle: a fit must carry on beyond the edge to report it.
            axis = int(rng.choice(3, p=[0.4, 0.25, 0.35]))
            side = -1 if axis == 1 else 1 - 2 * int(rng.integers(2))
            self._cuts.append((axis, side, rng.uniform(0 if rng.uniform() < 0.3 else 18, 40)))

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        rng = np.random.default_rng(self._seed)
        echo, seen = self._image.sample(points_mm)
        planes = np.moveaxis(points_mm, -1, 0)
        echo *= 1 + rng.uniform(0, 0.16) * waves(rng, planes, rng.uniform(50, 120), 3)
        echo += rng.uniform(0, 0.06) * waves(rng, planes, rng.uniform(20, 50), 4)
        echo += rng.uniform(0, 0.03) * waves(rng, planes, rng.uniform(7, 20), 4)
        for axis, side, reach_mm in self._cuts:
            seen *= side * planes[axis] < reach_mm
        return self._grey.take((echo * 410 + 40).astype(np.intp), mode="clip"), seen


class Bent:
    """An example seen through a smooth random deformation, so that none is learned by heart."""

    def __init__(self, example: Example, rng: np.random.Generator) -> None:
        self._example = example
        self._numbers = rng.normal(0, 2 * np.pi / 70 / 3**0.5, (6, 3)).astype(np.float32)
        self._phases = rng.uniform(0, 2 * np.pi, (6, 1)).astype(np.float32)
        self._shifts_mm = rng.normal(0, rng.uniform(0, 1.1), (3, 6)).astype(np.float32)

    def _source(self, points_mm: Array) -> Array:
        planes = np.moveaxis(points_mm, -1, 0)
        shifts = self._shifts_mm @ np.cos(self._numbers @ planes.reshape(3, -1) + self._phases)
        return np.moveaxis(planes + shifts.reshape(planes.shape), 0, -1)

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        return self._example.frame.sample(self._source(points_mm))

    def truth(self, center: Array, level: int) -> Star:
        return cast_rays(lambda points: self._example.gland.sample(self._source(points))[1], center, level)
