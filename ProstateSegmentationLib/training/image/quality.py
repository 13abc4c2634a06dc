"""Teach the quality estimate, on what the search really does with good and bad pictures and clicks."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...aam.learned.quality import DICE, MISSCALED, ZOOM, Content, QualityEstimator, hidden_share, logistic
from ...aam.learned.strips import neighbourhoods, strips
from ...aam.model import Search
from ...aam.picture import Picture
from ...aam.shapes import LANDMARKS
from ...arrays import Array
from ...cases import Progress
from ...learning.network import Network, softmax
from ...shape.contour import overlap
from ..schedule import Batch, Schedule
from .augment import impostor, misscaled
from .regression import click_near
from .supply import GLANDS, Drawn, Source, Supply

_BATCH, _FRESH = 32, 12  # a fit costs more than learning from it, so each is used a few times
_ON_GLAND = 0.35  # Dice below which a contour is on something else


def as_quality(network: Network) -> Network:
    """A network over strips, with the quality estimate's outputs in place of its own."""
    last = np.zeros((network.place.shape[1], MISSCALED + 1), np.float32)
    return replace(network, weights=(*network.weights[:-1], last), biases=(*network.biases[:-1], last[0]))


def train_quality(
    sources: Sequence[Source], start: QualityEstimator, search: Search, schedule: Schedule,
    rng: np.random.Generator, progress: Progress,
) -> QualityEstimator:  # fmt: skip
    glands = Supply(sources, GLANDS, rng)
    # Faults are shown on the last source alone, lest a site's own look come to be taken for one.
    rescaled = Supply(sources[-1:], GLANDS, rng, misscaled)
    kinds = [
        (glands, None, 0.62),
        (Supply(sources, {Content.NO_GLAND: 1}, rng), None, 0.15),
        (Supply(sources[-1:], GLANDS, rng, impostor), Content.NOT_ULTRASOUND, 0.05),
        (Supply(sources[-1:], GLANDS, rng), Content.TURNED, 0.08),
        (rescaled, None, 0.1),
    ]
    shares = np.array([share * bool(supply.examples) for supply, _, share in kinds])

    def draw() -> tuple[Drawn, bool]:
        supply, fault, _ = kinds[rng.choice(len(kinds), p=shares / shares.sum())]
        drawn = supply.draw(complex(rng.choice([1j, -1, -1, -1j])) if fault == Content.TURNED else 1)
        return drawn._replace(view=fault or drawn.view), supply is rescaled

    fits: deque[tuple[Array, Content, Array]] = deque(maxlen=4000)

    def batch() -> Batch:
        fresh, wrong = zip(*(draw() for _ in range(_FRESH)), strict=True)
        pictures = [each.picture for each in fresh]
        contours = _searched(search, pictures, np.stack([each.contour for each in fresh]), rng)
        inputs = strips(pictures, contours, ZOOM, start.texture)
        for n, (picture, truth, view, base_left) in enumerate(fresh):
            dice = overlap(contours[n], truth)
            view = Content.NO_GLAND if view in GLANDS and dice < _ON_GLAND else view
            fits.append(
                (inputs[n], view, np.array([dice, hidden_share(picture, truth), base_left, wrong[n]]))
            )
        inputs, *wanted = map(
            np.array, zip(*(fits[n] for n in rng.integers(len(fits), size=_BATCH)), strict=True)
        )
        return inputs, partial(_loss_gradient, *wanted)

    network = schedule.teach(start.network, batch, neighbourhoods(), progress, "Learning when to doubt")
    axial_only = start.axial_only and all(example.view == Content.AXIAL for example in glands.examples)
    return QualityEstimator(network, start.texture, axial_only)


def _searched(search: Search, pictures: Sequence[Picture], truths: Array, rng: np.random.Generator) -> Array:
    """Contours from good clicks and clicks beside the gland, or from the frame before; a few are spoiled."""
    count = len(truths)
    if rng.uniform() < 0.25:
        contours = search.run(pictures, truths * np.exp(rng.normal(0, 0.15, (count, 1))), near=True)
    else:
        clicks = [
            rng.uniform(1, 2.5) * rng.choice(truth) if rng.uniform() < 0.15 else click_near(truth, 4.0, rng)
            for truth in truths
        ]
        contours = search.run(pictures, np.add.outer(clicks, search.shapes.mean))
    # As a weaker search, or a user's points, may leave them.
    scale, across, down = rng.normal(size=(3, count, 1)) * (rng.uniform(size=(count, 1)) < 0.15)
    return contours * np.exp(0.2 * scale) + 4 * (across + 1j * down)


def _loss_gradient(views: Array, shares: Array, outputs: Array) -> Array:
    """Of cross-entropy for all. Dice and the hidden share vary little, so their loss is weighted up."""
    logits, sagittal = outputs.mean(axis=1), views == Content.SAGITTAL
    gland = sagittal | (views == Content.AXIAL)
    weights = np.column_stack([8 * gland, 8 * gland, sagittal, gland | (views == Content.NO_GLAND)])
    gradients = [
        softmax(logits[:, :DICE]) - np.eye(len(Content))[views],
        (logistic(logits[:, DICE:]) - shares) * weights,
    ]
    return np.repeat(np.column_stack(gradients)[:, None], LANDMARKS, axis=1) / (len(outputs) * LANDMARKS)
