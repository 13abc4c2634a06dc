"""Labelled volumes as training needs them: in the working frame, with the gland at the origin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Array, bounding_box, homogeneous, transform
from ...cases import Case
from ...deformable.fit import volume_frame
from ...doubts import Refusal, Remedy
from ...frame import Frame
from ...shape.star import Star, cast_rays


@dataclass(frozen=True, eq=False)
class Example:
    """An image and its gland, both in the patient's axes with the gland's centroid at the origin."""

    frame: Frame
    gland: Frame

    @classmethod
    def load(cls, case: Case) -> "Example":
        labelled = case.load()
        scan = labelled.scan
        if scan.kind != "volume":
            cause = f"{case.name} is 2D, and the deformable method learns from volumes"
            raise Refusal("not-a-volume", cause, Remedy.METHOD_2D)
        to_patient = np.eye(3) if scan.to_patient is None else scan.to_patient
        center = labelled.center_lps
        from_patient = homogeneous(to_patient.T, center)
        frame = volume_frame(scan, center, reach_mm=62).moved(from_patient)
        box = bounding_box(labelled.mask)
        assert box is not None, "a gland with a centre has a box"
        to_box = homogeneous(np.eye(3), [-side.start for side in box[::-1]]) @ np.linalg.inv(
            scan.index_to_lps
        )
        return cls(frame, Frame(np.array(labelled.mask[box], np.uint8), to_box @ from_patient))

    def truth(self, center: Array, level: int) -> Star:
        return cast_rays(lambda points: self.gland.sample(points)[1], center, level)

    def moved(self, linear: Array) -> "Example":
        """Addressed by positions that ``linear`` takes to today's."""
        affine = homogeneous(linear)
        return Example(self.frame.moved(affine), self.gland.moved(affine))

    def varied(self, rng: np.random.Generator) -> "Example":
        """Another patient much like this one: mirrored, turned and stretched."""
        turn = Rotation.from_rotvec(rng.normal(0, [0.13, 0.07, 0.1])).as_matrix()
        stretch = np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.06)) * [1 - 2 * rng.integers(2), 1, 1]
        return self.moved(turn * stretch)

    def random_point(self, rng: np.random.Generator) -> Array:
        """Anywhere in the field of view."""
        levels = self.frame.levels
        for _ in range(50):
            index = rng.integers(levels.shape)
            if levels[tuple(index)]:
                break
        return transform(np.linalg.inv(self.frame.mm_to_index), index[::-1])


Draw = Callable[[np.random.Generator], Example]
"""Picks the next example to learn from."""
