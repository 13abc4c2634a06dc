"""The search: from the mean gland at the click, through three resolutions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, homogeneous
from ..frame import Frame, without_padding, working_frame
from ..scan import Scan
from ..shape.star import Star
from .solver import Evidence, ShapePrior

STEP_MM = 0.8  # fine enough for the boundary, coarse enough to average sharp speckle away
_REACH_MM = 72.0  # a 200 mL gland, from a click well off its centre, with context
_MAX_SHIFT_MM = 6.0

Cue = Callable[[Frame, Star], Evidence]


class Stage(NamedTuple):
    """A boundary cue, and how many times the surface moves to it.

    pooled: its evidence is averaged with that of the stage before, along the same rays.
    """

    cue: Cue
    iterations: int
    pooled: bool = False


class Fitted(NamedTuple):
    """The surface, and each stage's last evidence with the centre that its rays start from."""

    star: Star
    evidence: list[tuple[Array, Evidence]]


def volume_frame(scan: Scan, center_lps: Array | None, reach_mm: float = _REACH_MM) -> Frame:
    """The working frame round a centre, or of the whole scan, addressed in the file's LPS."""
    box = without_padding(scan.pixels)
    to_lps = scan.index_to_lps @ homogeneous(np.eye(3), [side.start for side in box[::-1]])
    return working_frame(scan.pixels[box], to_lps, STEP_MM, center_lps, reach_mm)


def fit(frame: Frame, center: Array, prior: ShapePrior, stages: Sequence[Stage]) -> Fitted:
    """Fit in a frame that is addressed in the patient's axes.

    The rays move to the surface's centroid before each step, which is how the fit forgets the click.
    """
    star = prior.mean_star(center)
    last: dict[int, tuple[Array, Evidence]] = {}
    for number, (cue, iterations, pooled) in enumerate(stages):
        for _ in range(iterations):
            star = recentred(star) if last and not pooled else star
            evidence = cue(frame, star)
            last[number] = star.center, evidence
            if pooled:
                evidence = Evidence(*np.mean([evidence, last[number - 1][1]], axis=0))
            star = prior.solve(star.center, evidence)
    return Fitted(star, list(last.values()))


def recentred(star: Star) -> Star:
    """The same surface, with its rays moved toward its centroid."""
    shift = star.centroid - star.center
    return star.seen_from(star.center + shift / max(np.linalg.norm(shift) / _MAX_SHIFT_MM, 1))
