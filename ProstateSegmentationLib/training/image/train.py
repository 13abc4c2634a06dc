"""Train a 2D model: from the cases alone, or starting from the bundled one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...aam.learned.detector import Detector
from ...aam.learned.quality import Content, QualityEstimator
from ...aam.model import AamModel
from ...aam.textures import parse_texture
from ...cases import Case, Progress
from ...doubts import Refusal
from ...io.model_file import Card, load_model
from ...learning.network import Network
from .appearance import train_paper
from .bundled import simulated_2d_cases
from .examples import gather
from .guards import as_quality, train_detector, train_quality, untrained_detector
from .regression import train_cascade, untrained_network, with_texture
from .settings import ADAPTING, FROM_SCRATCH, CascadeSettings, PaperSettings
from .supply import Source

_REHEARSED_PATIENTS = 80  # simulated ones, so that adapting to a few cases forgets no other kind of gland
_REHEARSAL_WORTH = 3.0  # as many site patients as this would be drawn equally often
_BUNDLED_WORTH = 2.0  # as many site patients as this move the weights half way from the bundled ones
_FULL_EFFORT_PATIENTS = 400  # fewer are learned by heart sooner


def train(
    cases: Sequence[Case], card: Card, *, from_scratch: bool, preset: str | None, effort: float,
    progress: Progress, texture: str | None = None,
) -> AamModel:  # fmt: skip
    """A model with that preset or, for None, both. ``texture`` replaces each preset's own."""
    rng = np.random.default_rng(0)
    bundled = None if from_scratch else load_model(AamModel)
    cascade_settings, paper_settings = CascadeSettings(), PaperSettings()
    if texture is not None:
        cascade_settings = replace(cascade_settings, texture=parse_texture(texture))
        paper_settings = replace(paper_settings, texture=parse_texture(texture))

    def part(start: float, end: float) -> Progress:
        return lambda share, task: progress(start + share * (end - start), task)

    sources = [Source(gather(cases, rng, part(0, 0.15)))]
    if not any(example.view == Content.AXIAL for example in sources[0].examples):
        raise Refusal(
            "No case has an axial slice with a labelled gland in it: check the labels and their scale."
        )
    patients = len({case.patient for case in cases})
    if bundled is None or bundled.default is None:
        schedule = FROM_SCRATCH.times(effort * min(patients / _FULL_EFFORT_PATIENTS, 1) ** 0.5)
        network, detector_network = untrained_network(rng, cascade_settings), untrained_detector(rng)
        share = 1.0
    else:
        schedule = ADAPTING.times(effort * max(patients / 5, 1) ** 0.5)
        network = with_texture(bundled.default.network, bundled.default.texture, cascade_settings.texture)
        detector_network = bundled.detector.network
        share = patients / (patients + _BUNDLED_WORTH)
        rehearsed = simulated_2d_cases(max(round(_REHEARSED_PATIENTS * min(effort, 1)), 8), volumes=False)
        sources.append(Source(gather(rehearsed, rng, part(0.15, 0.2)), _REHEARSAL_WORTH / patients))

    default = paper = None
    if preset != "default":
        paper = train_paper(sources, paper_settings, rng, part(0.2, 0.25))
        search = paper.search
    if preset != "paper":
        default = train_cascade(
            sources, network, cascade_settings, schedule.cascade, schedule.rate, rng, part(0.25, 0.7)
        )
        default = replace(default, network=_between(network, default.network, share))
        search, network = default.search, default.network
    # A new judge starts from the cascade, which has already learned what a boundary looks like.
    start = bundled.quality if bundled else QualityEstimator(as_quality(network), cascade_settings.texture)
    judge = train_quality(sources, start, search, schedule.quality, schedule.rate / 2, rng, part(0.7, 0.9))
    judge = replace(judge, network=_between(start.network, judge.network, share))
    detector = train_detector(sources, detector_network, schedule.detector, schedule.rate, rng, part(0.9, 1))
    return AamModel(
        card, Detector(_between(detector_network, detector.network, share)), judge, default, paper
    )


def _between(start: Network, trained: Network, share: float) -> Network:
    """That share of the way, which keeps what a site's patients have in common and little of their quirks."""
    pairs = zip(start.parameters, trained.parameters, strict=True)
    return trained.with_parameters([old + share * (new - old) for old, new in pairs], np.float16)
