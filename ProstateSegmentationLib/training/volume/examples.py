"""Labelled volumes as training needs them: in the working frame, and seen through random distortions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Array, homogeneous, transform
from ...cases import Case
from ...deformable.fit import volume_frame
from ...deformable.learned.profiles import Image
from ...doubts import Refusal
from ...frame import Frame
from ...shape.star import Star, cast_rays
from ...simulation.noise import waves

_BEND_WAVE_MM = 70.0


@dataclass(frozen=True, eq=False)
class Example:
    """An image and its gland, both in the patient's axes with the gland's centroid at the origin.

    bend_mm: how far its variations are also bent out of shape, so that it cannot be learned by heart.
    """

    frame: Frame
    gland: Frame
    bend_mm: float = 0.0

    @classmethod
    def load(cls, case: Case) -> "Example":
        labelled = case.load()
        scan = labelled.scan
        if scan.kind != "volume":
            raise Refusal(
                f"{case.name} is 2D, and the deformable method learns from volumes: use --method aam."
            )
        to_patient = np.eye(3) if scan.to_patient is None else scan.to_patient
        center = labelled.center_lps
        from_patient = homogeneous(to_patient.T, center)
        frame = volume_frame(scan, center, reach_mm=62).moved(from_patient)
        others = ((0, 1), (0, 2), (1, 2))
        ends = np.array([np.flatnonzero(labelled.mask.any(axis=axes))[[0, -1]] for axes in others])
        box = labelled.mask[tuple(slice(first, last + 1) for first, last in ends[::-1])]
        to_box = homogeneous(np.eye(3), -ends[:, 0]) @ np.linalg.inv(scan.index_to_lps) @ from_patient
        return cls(frame, Frame(np.array(box, np.uint8), to_box))

    def truth(self, center: Array, level: int) -> Star:
        return cast_rays(lambda points: self.gland.sample(points)[1], center, level)

    def moved(self, linear: Array) -> "Example":
        """Addressed by positions that ``linear`` takes to today's."""
        affine = homogeneous(linear)
        return Example(self.frame.moved(affine), self.gland.moved(affine))

    def varied(self, rng: np.random.Generator) -> "Example":
        """Another patient much like this one: mirrored, turned and stretched."""
        turn = Rotation.from_rotvec(rng.normal(0, [0.13, 0.07, 0.1])).as_matrix()
        stretch = np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.06)) * [rng.choice([-1, 1]), 1, 1]
        moved = self.moved(turn * stretch)
        if not self.bend_mm:
            return moved
        bend = int(rng.integers(1 << 62)), self.bend_mm
        return Example(_Bent.of(moved.frame, *bend), _Bent.of(moved.gland, *bend))


@dataclass(frozen=True, eq=False)
class _Bent(Frame):
    """A frame that is sampled through a smooth random deformation."""

    seed: int = 0
    bend_mm: float = 0.0

    @classmethod
    def of(cls, frame: Frame, seed: int, bend_mm: float) -> "_Bent":
        return cls(frame.levels, frame.mm_to_index, frame._layers, seed, bend_mm)

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        rng, planes = np.random.default_rng(self.seed), np.moveaxis(points_mm, -1, 0)
        shifts = np.stack([waves(rng, planes, _BEND_WAVE_MM, 4) for _ in planes]) * self.bend_mm
        return super().sample(np.moveaxis(planes * float(np.exp(rng.normal(0, 0.1))) + shifts, 0, -1))


Draw = Callable[[np.random.Generator], Example]
"""Picks the next example to learn from."""


class Distorted:
    """A frame as another scanner might show it: with its own grey map, gain and field of view."""

    def __init__(self, frame: Image, rng: np.random.Generator) -> None:
        self._frame, self._seed = frame, rng.integers(1 << 62)

    def sample(self, points_mm: Array) -> tuple[Array, Array]:
        rng = np.random.default_rng(self._seed)
        echo, seen = self._frame.sample(points_mm)
        planes = np.moveaxis(points_mm, -1, 0)
        echo = (echo + rng.uniform(0.01, 0.2)) ** float(np.exp(rng.normal(0, 0.35)))
        echo += float(echo.std()) * rng.uniform(0, 0.45) * waves(rng, planes, rng.uniform(20, 70), 5)
        if rng.uniform() < 0.3:
            echo = np.minimum(echo, float(echo.max()) * rng.uniform(0.65, 1))
        for _ in range(rng.choice(4, p=[0.6, 0.25, 0.1, 0.05])):
            # Now and then through the gland's middle: a fit must carry on beyond the edge to report it.
            axis = rng.choice(3, p=[0.35, 0.2, 0.45])
            side = -1 if axis == 1 else int(rng.choice([-1, 1]))
            seen *= side * planes[axis] < rng.uniform(0 if rng.uniform() < 0.35 else 16, 40)
        return echo, seen


def random_point_in(example: Example, rng: np.random.Generator) -> Array:
    """Anywhere in the field of view."""
    levels = example.frame.levels
    for _ in range(50):
        index = rng.integers(levels.shape)
        if levels[tuple(index)]:
            break
    return transform(np.linalg.inv(example.frame.mm_to_index), index[::-1])
