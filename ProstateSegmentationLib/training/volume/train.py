"""Training a 3D model: from scratch, or by adapting the bundled one to a site's scans."""

from collections.abc import Sequence

import numpy as np

from ...card import Card
from ...cases import Case, Progress
from ...deformable.learned.profile_cue import ProfileCue
from ...deformable.model import DeformableModel
from ...deformable.solver import ShapePrior
from ...io.model_file import load_model
from ...shape.star import LEVEL
from ...simulation import simulated_cases
from ..schedule import Course, Schedule, part
from .augment import rescanned
from .detector import train_detector, untrained_detector
from .examples import Draw, Example
from .profiles import train_cues, untrained_cues

CUES, _ADAPTING_STEPS = Schedule(14000, 4e-3), 300
_DETECTOR = Schedule(10000, 4e-3)
_DETECTOR_PATIENTS = 300  # fewer cannot teach what is and is not a prostate scan
_REHEARSED = 60
_REHEARSAL = 0.2  # of the usual: with more, the cues learn a site's scans by heart, not how it draws
_MEAN_WORTH = 30  # site patients, at which they count as much in a mean as the simulated ones
_PAPER_CASES = 500  # more do not change its means, and its machines cannot hold them
_CENTER_JITTER_MM = 1.5  # the rays never start exactly at the centroid


def train(
    cases: Sequence[Case], card: Card, course: Course, preset: str | None, progress: Progress
) -> DeformableModel:
    """See ``training.train``. The same cases give the same model, with one preset or both."""
    bundled = load_model(DeformableModel) if course.adapting else None
    own = _load(
        cases[: _PAPER_CASES if preset == "paper" else None], part(progress, 0, 0.25), "Reading the cases"
    )
    rehearsal = simulated_cases(range(min(course.count(_REHEARSED), _REHEARSED) if bundled else 0))
    rehearsed = _load(rehearsal, part(progress, 0.25, 0.35), "Simulating scans to rehearse")

    # A network can tell the site's scans from the rest. A mean cannot, and would take on their quirks.
    in_means = _MEAN_WORTH / course.patients if bundled else 0.0
    rng = np.random.default_rng(0)
    prior = shape_prior(_mixed(own, rehearsed, in_means), course.count(1500, 60), rng)
    detector, paper = bundled.detector if bundled else None, None
    profiles: tuple[ProfileCue, ...] = ()
    if preset != "paper":
        draw = _mixed(_with_rescans(own, rng), _with_rescans(rehearsed, rng), _REHEARSAL * course.rehearsal)
        start = bundled.profiles if bundled else untrained_cues(rng)
        schedule = course.schedule(CUES, _ADAPTING_STEPS)
        profiles = train_cues(start, prior, draw, schedule, rng, part(progress, 0.35, 0.75))
        if not bundled and course.patients >= _DETECTOR_PATIENTS:
            schedule = course.schedule(_DETECTOR, 0)
            detector = train_detector(untrained_detector(rng), draw, schedule, rng, part(progress, 0.75, 0.9))
    if preset != "default":
        from .paper import train_paper  # only this needs scikit-learn

        rng, draw = np.random.default_rng(1), _mixed(own[:_PAPER_CASES], [], 0)
        examples = [draw(rng) for _ in range(course.count(_PAPER_CASES, 4))]
        paper = train_paper(examples, course, bundled.paper if bundled else None, rng, part(progress, 0.9, 1))
    progress(1, "Done")
    return DeformableModel(card, prior, detector, profiles, paper)


def shape_prior(draw: Draw, glands: int, rng: np.random.Generator) -> ShapePrior:
    """From so many variations of the examples' glands."""
    stars = (draw(rng).varied(rng).truth(rng.normal(0, _CENTER_JITTER_MM, 3), LEVEL) for _ in range(glands))
    return ShapePrior.fit(np.array([star.radii for star in stars]))


def _load(cases: Sequence[Case], progress: Progress, task: str) -> list[Example]:
    examples: list[Example] = []
    for case in cases:
        progress(len(examples) / len(cases), task)
        examples.append(Example.load(case))
    return examples


def _with_rescans(examples: list[Example], rng: np.random.Generator) -> list[Example]:
    """Half as they are, and half as other scanners would show them: more of those, if examples are few."""
    copies = int(np.clip(60 // max(len(examples), 1), 1, 8))
    return [each for example in examples * copies for each in (example, rescanned(example, rng))]


def _mixed(own: list[Example], rehearsed: list[Example], rehearsal: float) -> Draw:
    """Draws ``rehearsal`` simulated examples for each of the site's own."""

    def draw(rng: np.random.Generator) -> Example:
        source = rehearsed if rng.uniform() * (1 + rehearsal) > 1 else own
        return source[rng.integers(len(source))]

    return draw
