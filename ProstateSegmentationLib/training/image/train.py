"""Train a 2D model: from the cases alone, or starting from the bundled one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...aam.learned.quality import Content, QualityEstimator
from ...aam.model import AamModel
from ...aam.textures import parse_texture
from ...card import Card
from ...cases import Case, Progress
from ...doubts import Refusal
from ...io.model_file import load_model
from ..schedule import Course, part
from .appearance import train_paper
from .bundled import simulated_2d_cases
from .detector import train_detector, untrained_detector
from .examples import gather
from .quality import as_quality, train_quality
from .regression import train_cascade, untrained_network, with_texture
from .settings import CASCADE, DETECTOR, QUALITY, CascadeSettings, PaperSettings
from .supply import Source

_REHEARSED_PATIENTS = 80


def train(
    cases: Sequence[Case], card: Card, course: Course, preset: str | None, progress: Progress,
    texture: str | None = None,
) -> AamModel:  # fmt: skip
    """A model with that preset or, for None, both. ``texture`` replaces each preset's own."""
    # Each stage has its own stream, so that one can be rebuilt alone.
    rng, for_paper, for_cascade, for_quality, for_detector = np.random.default_rng(0).spawn(5)
    cascade_settings, paper_settings = CascadeSettings(), PaperSettings()
    if texture is not None:
        cascade_settings = replace(cascade_settings, texture=parse_texture(texture))
        paper_settings = replace(paper_settings, texture=parse_texture(texture))
    sources = [Source(gather(cases, rng, part(progress, 0, 0.15)))]
    if not any(example.view == Content.AXIAL for example in sources[0].examples):
        cause = "No case has an axial slice with a labelled gland in it"
        raise Refusal("no-labelled-gland", cause, "check the labels and their scale")
    bundled = load_model(AamModel) if course.adapting else None
    if bundled is None or bundled.default is None:
        network, detector = untrained_network(rng, cascade_settings), untrained_detector(rng)
    else:
        network = with_texture(bundled.default.network, bundled.default.texture, cascade_settings.texture)
        detector = bundled.detector.network
        rehearsed = simulated_2d_cases(min(course.count(_REHEARSED_PATIENTS, 8), _REHEARSED_PATIENTS), False)
        sources.append(Source(gather(rehearsed, rng, part(progress, 0.15, 0.2)), course.rehearsal))

    default = paper = None
    if preset != "default":
        paper = train_paper(sources, paper_settings, for_paper, part(progress, 0.2, 0.25))
        search = paper.search
    if preset != "paper":
        schedule = course.schedule(*CASCADE)
        default = train_cascade(
            sources, network, cascade_settings, schedule, for_cascade, part(progress, 0.25, 0.7)
        )
        search, network = default.search, default.network
    # A new quality estimate starts from the cascade, which has already learned what a boundary looks like.
    quality = bundled.quality if bundled else QualityEstimator(as_quality(network), cascade_settings.texture)
    quality = train_quality(
        sources, quality, search, course.schedule(*QUALITY), for_quality, part(progress, 0.7, 0.9)
    )
    finder = train_detector(
        sources, detector, course.schedule(*DETECTOR), for_detector, part(progress, 0.9, 1)
    )
    return AamModel(card, finder, quality, default, paper)
