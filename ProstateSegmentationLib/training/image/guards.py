"""Train the two networks that guard a search: the detector before it, and the judge after."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...aam.learned import detector
from ...aam.learned.quality import ZOOM, Content, QualityEstimator, hidden_share, logistic
from ...aam.learned.strips import NEIGHBOURHOODS, neighbourhoods, strips
from ...aam.model import Search
from ...aam.picture import Picture
from ...aam.shapes import LANDMARKS
from ...arrays import Array
from ...cases import Progress
from ...learning.network import Network, softmax
from ...learning.optimizer import Optimizer
from ...shape.contour import as_points, contains, overlap, radius
from .regression import click_near
from .supply import Source, Supply

_DETECTOR_PICTURES, _DETECTOR_POINTS = 12, 4
_QUALITY_BATCH, _QUALITY_FRESH = 32, 12  # a fit costs more than learning from it, so each is used a few times
_VIEW_SHARES = {
    Content.AXIAL: 0.5,
    Content.SAGITTAL: 0.2,
    Content.NO_GLAND: 0.17,
    Content.NOT_ULTRASOUND: 0.06,
    Content.TURNED: 0.07,
}
_ON_GLAND = 0.35  # Dice below which a contour is on something else


def untrained_detector(rng: np.random.Generator) -> Network:
    """Small, because finding a gland runs it at a hundred points."""
    return Network.random(rng, detector.RAYS, (detector.INPUTS, 64, detector.OUTPUTS), 3, NEIGHBOURHOODS, 24)


def train_detector(
    sources: Sequence[Source],
    start: Network,
    steps: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress,
) -> detector.Detector:
    """On points in and round the gland, in pictures any way up."""
    supply, optimizer = Supply(sources, Content.AXIAL, rng), Optimizer(start, steps, rate)
    for step in range(steps):
        if step % 20 == 0:
            progress(step / steps, "Learning to find the gland")
        quarters = rng.integers(4, size=_DETECTOR_PICTURES)
        pictures, truths = zip(*(supply.draw(complex(detector.DOWN[q] / 1j)) for q in quarters), strict=True)
        outlines = np.repeat(truths, _DETECTOR_POINTS, axis=0)
        spread = radius(outlines) * rng.choice([0.25, 0.6, 1.4], len(outlines))
        points = spread * (rng.normal(size=len(outlines)) + 1j * rng.normal(size=len(outlines)))
        inside = np.array([contains(*pair) for pair in zip(outlines, points, strict=True)])
        near = np.abs(points) < 1.3 * radius(outlines)
        slope = partial(
            _detector_slope,
            inside,
            near,
            as_points(-points / detector.CENTRE_UNIT_MM),
            quarters.repeat(_DETECTOR_POINTS),
        )
        optimizer.step(detector.rays(pictures, points), slope, neighbourhoods(detector.RAYS))
    return detector.Detector(optimizer.finished())


def _detector_slope(inside: Array, near: Array, shifts: Array, quarters: Array, outputs: Array) -> Array:
    """Of cross-entropy for inside and down, and of Huber's loss for the centre."""
    votes = outputs.reshape(len(outputs), -1) @ detector.POOLING
    slopes = [
        logistic(votes[:, 0]) - inside,
        2 * np.clip(votes[:, 1:3] - shifts, -0.5, 0.5) * near[:, None],
        softmax(votes[:, 3:]) - np.eye(4)[quarters],
    ]
    return (np.column_stack(slopes) @ detector.POOLING.T).reshape(outputs.shape) / len(outputs)


def as_quality(network: Network) -> Network:
    """A network over strips, with the judge's outputs in place of its own."""
    last = np.zeros((network.place.shape[1], len(Content) + 2), np.float32)
    return replace(network, weights=(*network.weights[:-1], last), biases=(*network.biases[:-1], last[0]))


def train_quality(
    sources: Sequence[Source], start: QualityEstimator, search: Search, steps: int, rate: float,
    rng: np.random.Generator, progress: Progress,
) -> QualityEstimator:  # fmt: skip
    """On what the search really does with good pictures, bad pictures and bad clicks."""
    supplies = {view: supply for view in Content if (supply := Supply(sources, view, rng)).examples}
    shares = np.array([_VIEW_SHARES[view] for view in supplies])
    optimizer = Optimizer(start.network, steps, rate)
    fits: deque[tuple[Array, Content, Array]] = deque(maxlen=4000)
    for step in range(steps):
        if step % 10 == 0:
            progress(step / steps, "Learning when to doubt")
        views = list(map(Content, rng.choice(list(supplies), _QUALITY_FRESH, p=shares / shares.sum())))
        turns = [complex(rng.choice([1j, -1, -1, -1j])) if view == Content.TURNED else 1 for view in views]
        pictures, truths = zip(
            *(supplies[v].draw(turn) for v, turn in zip(views, turns, strict=True)), strict=True
        )
        contours = _searched(search, pictures, np.stack(truths), rng)
        inputs = strips(pictures, contours, ZOOM, start.texture)
        for seen, picture, contour, truth, view in zip(
            inputs, pictures, contours, truths, views, strict=True
        ):
            dice = overlap(contour, truth)
            missed = view in (Content.AXIAL, Content.SAGITTAL) and dice < _ON_GLAND
            fits.append(
                (seen, Content.NO_GLAND if missed else view, np.array([dice, hidden_share(picture, truth)]))
            )
        batch, *wanted = map(
            np.array, zip(*(fits[n] for n in rng.integers(len(fits), size=_QUALITY_BATCH)), strict=True)
        )
        optimizer.step(batch, partial(_quality_slope, *wanted), neighbourhoods())
    return QualityEstimator(optimizer.finished(), start.texture)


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


def _quality_slope(views: Array, shares: Array, outputs: Array) -> Array:
    """Of cross-entropy for all. Dice and the hidden share vary little, so their loss is weighted up."""
    logits = outputs.mean(axis=1)
    slopes = [
        softmax(logits[:, :-2]) - np.eye(len(Content))[views],
        8 * (logistic(logits[:, -2:]) - shares) * (views == Content.AXIAL)[:, None],
    ]
    return np.repeat(np.column_stack(slopes)[:, None], LANDMARKS, axis=1) / (len(outputs) * LANDMARKS)
