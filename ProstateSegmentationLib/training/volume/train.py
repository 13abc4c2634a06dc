"""Training a 3D model: from scratch, or by adapting the bundled one to a site's scans."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ...cases import Case, Progress
from ...deformable.learned.profile_cue import ProfileCue
from ...deformable.model import DeformableModel
from ...deformable.paper.texture_cue import SUB_SURFACES
from ...deformable.solver import ShapePrior
from ...io.model_file import Card, load_model
from ...shape.star import LEVEL
from ...simulation import simulated_cases
from .detector import train_detector, untrained_detector
from .examples import Draw, Example
from .profiles import train_cues, untrained_cues


@dataclass(frozen=True)
class Schedule:
    """How long and how fast each network learns."""

    least_steps: int
    steps_per_case: float  # more cases can be learned from for longer before they are learned by heart
    most_steps: int
    rate: float

    def steps(self, cases: int, effort: float) -> int:
        return max(round(effort * min(self.least_steps + self.steps_per_case * cases, self.most_steps)), 2)


FROM_SCRATCH = Schedule(500, 5, 7500, 4e-3)
ADAPTING = Schedule(250, 10, 2500, 8e-4)
_REHEARSED = 60  # simulated scans mixed into adaptation, so that a few cases do not erase all else
_REHEARSAL_WORTH = 30  # site cases, at which they count as much as the rehearsed ones
_DETECTOR_CASES = 300  # fewer cannot teach what is and is not a prostate scan
_MANY_CASES = 100  # fewer are bent into more
_BEND_MM = 3.0
_SHAPES = 1500
_CENTER_JITTER_MM = 1.5  # the rays never start exactly at the centroid


def train(
    cases: Sequence[Case],
    card: Card,
    *,
    from_scratch: bool,
    preset: str | None,
    effort: float,
    progress: Progress,
) -> DeformableModel:
    """See ``training.train``. The same cases give the same model."""
    own = _load(cases, lambda share: progress(0.25 * share, "Reading the cases"))
    if len(own) < _MANY_CASES:
        own = [replace(example, bend_mm=_BEND_MM) for example in own]
    rehearsal = simulated_cases(range(0 if from_scratch else max(round(_REHEARSED * min(effort, 1)), 2)))
    rehearsed = _load(rehearsal, lambda share: progress(0.25 + 0.1 * share, "Simulating scans to rehearse"))

    def mixed(own_share: float) -> Draw:
        def draw(rng: np.random.Generator) -> Example:
            source = own if rng.uniform() < own_share or from_scratch else rehearsed
            return source[rng.integers(len(source))]

        return draw

    # A network can tell the site's scans from the rest. A mean cannot, and would take on their quirks.
    weight = len(own) / (len(own) + _REHEARSAL_WORTH)
    draw, draw_for_means = mixed(0.5 + 0.4 * weight), mixed(weight)
    schedule = FROM_SCRATCH if from_scratch else ADAPTING
    steps = schedule.steps(len(own), effort)
    own_detector = from_scratch and preset != "paper" and len(own) >= _DETECTOR_CASES
    ticks = count(1)
    total = steps * ((preset != "paper") + own_detector) + (SUB_SURFACES + 2) * (preset != "default")

    def tick() -> None:
        done = next(ticks)
        if done * 100 // total != (done - 1) * 100 // total:
            progress(0.35 + 0.65 * done / total, "Learning the boundary")

    rng = np.random.default_rng(0)
    bundled = None if from_scratch else load_model(DeformableModel)
    prior = shape_prior(draw_for_means, max(round(_SHAPES * min(effort, 1)), 60), rng)
    profiles: tuple[ProfileCue, ...] = ()
    if preset != "paper":
        start = bundled.profiles if bundled else untrained_cues(rng)
        profiles = train_cues(start, prior, draw, steps, schedule.rate, rng, tick)
    detector = bundled.detector if bundled else None
    if own_detector:
        detector = train_detector(untrained_detector(rng), draw, steps, schedule.rate, rng, tick)
    paper = None
    if preset != "default":
        from .paper import train_paper

        examples = [draw_for_means(rng) for _ in range(max(round(500 * min(effort, 1)), 4))]
        paper = train_paper(examples, effort, rng, tick)
    return DeformableModel(card, prior, detector, profiles, paper)


def shape_prior(draw: Draw, glands: int, rng: np.random.Generator) -> ShapePrior:
    """From so many variations of the examples' glands."""
    stars = (draw(rng).varied(rng).truth(rng.normal(0, _CENTER_JITTER_MM, 3), LEVEL) for _ in range(glands))
    return ShapePrior.fit(np.array([star.radii for star in stars]))


def _load(cases: Sequence[Case], done: Callable[[float], None]) -> list[Example]:
    examples = []
    with ThreadPoolExecutor(2) as pool:
        for example in pool.map(Example.load, cases):
            examples.append(example)
            done(len(examples) / len(cases))
    return examples
