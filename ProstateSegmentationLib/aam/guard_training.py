"""Train the two networks that guard a search: the scout before it, and the judge after."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..cases import Progress
from ..learning.network import Network, softmax
from ..learning.optimizer import Optimizer
from ..shape.contour import as_points, contains, overlap, radius
from . import scout
from .judge import ZOOM, Judge, View, hidden_share, logistic
from .model import Search
from .picture import Picture
from .regression_training import click_near
from .shapes import LANDMARKS
from .strips import HEARD, hearing, strips
from .supply import Source, Supply

_SCOUT_PICTURES, _SCOUT_POINTS = 12, 4
_JUDGE_BATCH, _JUDGE_FRESH = 32, 12  # a fit costs more than learning from it, so each is used a few times
_VIEW_SHARES = {
    View.AXIAL: 0.5,
    View.SAGITTAL: 0.2,
    View.NO_GLAND: 0.17,
    View.NOT_ULTRASOUND: 0.06,
    View.TURNED: 0.07,
}
_ON_GLAND = 0.35  # Dice below which a contour is on something else


def untrained_scout(rng: np.random.Generator) -> Network:
    """Small, because finding a gland runs it at a hundred points."""
    return Network.random(rng, scout.RAYS, (scout.INPUTS, 64, scout.OUTPUTS), 3, HEARD, 24)


def train_scout(
    sources: Sequence[Source],
    start: Network,
    steps: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress,
) -> scout.Scout:
    """On points in and round the gland, in pictures any way up."""
    supply, optimizer = Supply(sources, View.AXIAL, rng), Optimizer(start, steps, rate)
    for step in range(steps):
        if step % 20 == 0:
            progress(step / steps, "Learning to find the gland")
        quarters = rng.integers(4, size=_SCOUT_PICTURES)
        pictures, truths = zip(*(supply.draw(complex(scout.DOWN[q] / 1j)) for q in quarters), strict=True)
        outlines = np.repeat(truths, _SCOUT_POINTS, axis=0)
        spread = radius(outlines) * rng.choice([0.25, 0.6, 1.4], len(outlines))
        points = spread * (rng.normal(size=len(outlines)) + 1j * rng.normal(size=len(outlines)))
        inside = np.array([contains(*pair) for pair in zip(outlines, points, strict=True)])
        near = np.abs(points) < 1.3 * radius(outlines)
        slope = partial(
            _scout_slope,
            inside,
            near,
            as_points(-points / scout.CENTRE_UNIT_MM),
            quarters.repeat(_SCOUT_POINTS),
        )
        optimizer.step(scout.rays(pictures, points), slope, hearing(scout.RAYS))
    return scout.Scout(optimizer.finished())


def _scout_slope(inside: Array, near: Array, shifts: Array, quarters: Array, outputs: Array) -> Array:
    """Of cross-entropy for inside and down, and of Huber's loss for the centre."""
    votes = outputs.reshape(len(outputs), -1) @ scout.POOLING
    slopes = [
        logistic(votes[:, 0]) - inside,
        2 * np.clip(votes[:, 1:3] - shifts, -0.5, 0.5) * near[:, None],
        softmax(votes[:, 3:]) - np.eye(4)[quarters],
    ]
    return (np.column_stack(slopes) @ scout.POOLING.T).reshape(outputs.shape) / len(outputs)


def as_judge(network: Network) -> Network:
    """A network over strips, with the judge's outputs in place of its own."""
    last = np.zeros((network.place.shape[1], len(View) + 2), np.float32)
    return replace(network, weights=(*network.weights[:-1], last), biases=(*network.biases[:-1], last[0]))


def train_judge(
    sources: Sequence[Source], start: Judge, search: Search, steps: int, rate: float,
    rng: np.random.Generator, progress: Progress,
) -> Judge:  # fmt: skip
    """On what the search really does with good pictures, bad pictures and bad clicks."""
    supplies = {view: supply for view in View if (supply := Supply(sources, view, rng)).examples}
    shares = np.array([_VIEW_SHARES[view] for view in supplies])
    optimizer = Optimizer(start.network, steps, rate)
    fits: deque[tuple[Array, View, Array]] = deque(maxlen=4000)
    for step in range(steps):
        if step % 10 == 0:
            progress(step / steps, "Learning when to doubt")
        views = list(map(View, rng.choice(list(supplies), _JUDGE_FRESH, p=shares / shares.sum())))
        turns = [complex(rng.choice([1j, -1, -1, -1j])) if view == View.TURNED else 1 for view in views]
        pictures, truths = zip(
            *(supplies[v].draw(turn) for v, turn in zip(views, turns, strict=True)), strict=True
        )
        contours = _searched(search, pictures, np.stack(truths), rng)
        inputs = strips(pictures, contours, ZOOM, start.texture)
        for seen, picture, contour, truth, view in zip(
            inputs, pictures, contours, truths, views, strict=True
        ):
            dice = overlap(contour, truth)
            missed = view in (View.AXIAL, View.SAGITTAL) and dice < _ON_GLAND
            fits.append(
                (seen, View.NO_GLAND if missed else view, np.array([dice, hidden_share(picture, truth)]))
            )
        batch, *wanted = map(
            np.array, zip(*(fits[n] for n in rng.integers(len(fits), size=_JUDGE_BATCH)), strict=True)
        )
        optimizer.step(batch, partial(_judge_slope, *wanted), hearing())
    return Judge(optimizer.finished(), start.texture)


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


def _judge_slope(views: Array, shares: Array, outputs: Array) -> Array:
    """Of cross-entropy for all. Dice and the hidden share vary little, so their loss is weighted up."""
    logits = outputs.mean(axis=1)
    slopes = [
        softmax(logits[:, :-2]) - np.eye(len(View))[views],
        8 * (logistic(logits[:, -2:]) - shares) * (views == View.AXIAL)[:, None],
    ]
    return np.repeat(np.column_stack(slopes)[:, None], LANDMARKS, axis=1) / (len(outputs) * LANDMARKS)
