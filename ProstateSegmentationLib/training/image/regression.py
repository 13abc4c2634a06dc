"""Teach the cascade's network on the contours that it produces itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...aam.learned.regression import OFFSETS, moved
from ...aam.learned.strips import NEIGHBOURHOODS, PLAIN_INPUTS, input_count, neighbourhoods, stretch, strips
from ...aam.model import CascadeModel
from ...aam.picture import Picture
from ...aam.shapes import LANDMARKS, ShapeModel
from ...aam.textures import Texture
from ...arrays import Array
from ...cases import Progress
from ...learning.network import Network, softmax
from ...learning.offsets import soft_targets
from ...shape.contour import as_contour, normals, offsets_to, smooth_curve
from ..schedule import Schedule
from .settings import CascadeSettings
from .supply import GLANDS, Source, Supply

_SEARCHES = 12  # batches of searches under way at once, so that one step's pictures are not the next's
_TRACKING = 0.15  # share of searches that start near the truth, as from a neighbouring frame


def untrained_network(rng: np.random.Generator, settings: CascadeSettings) -> Network:
    """A network over strips with that texture."""
    sizes = input_count(settings.texture), settings.width, len(OFFSETS)
    return Network.random(rng, LANDMARKS, sizes, settings.blocks, NEIGHBOURHOODS, settings.shared)


def with_texture(network: Network, old: Texture, new: Texture) -> Network:
    """The network with inputs for another texture, of which it takes no notice yet."""
    if old == new:
        return network
    first = np.pad(network.weights[0][:PLAIN_INPUTS], [(0, input_count(new) - PLAIN_INPUTS), (0, 0)])
    return replace(network, weights=(first, *network.weights[1:]))


def click_near(truth: Array, spread_mm: float, rng: np.random.Generator) -> complex:
    """Where a user might click: mostly near the centre, and now and then well off it."""
    if rng.uniform() < 0.15:
        return complex(truth.mean() + rng.uniform(0, 0.8) * (rng.choice(truth) - truth.mean()))
    return complex(truth.mean() + complex(*rng.normal(0, spread_mm * rng.uniform(0.2, 1.2), 2)))


def train_cascade(
    sources: Sequence[Source],
    start: Network,
    settings: CascadeSettings,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress,
) -> CascadeModel:
    """Run many searches at once. Each step of learning also advances a batch of them by one level."""
    supply = Supply(sources, GLANDS, rng)
    shapes = ShapeModel.learn(np.stack([supply.draw().contour for _ in range(600)]), settings.modes)
    zooms, count = np.array(settings.zooms), _SEARCHES * settings.batch
    pictures: dict[int, Picture] = {}
    truths, contours = (
        np.zeros((count, 2 * LANDMARKS), np.complex64),
        np.zeros((count, LANDMARKS), np.complex64),
    )
    levels = np.full(count, len(zooms))
    optimizer = schedule.optimizer(start)
    for _ in schedule.run(progress, "Learning the boundary"):
        batch = rng.choice(count, settings.batch, replace=False)
        for n in batch[levels[batch] == len(zooms)]:
            pictures[n], truth, *_ = supply.draw()
            truths[n] = smooth_curve(truth, 2)
            levels[n], contours[n] = _start(shapes, truth, settings, rng)
        now, zoom = contours[batch], zooms[levels[batch]]
        wanted = _soft_targets(offsets_to(truths[batch], now, normals(now)) / stretch(now, zoom))
        inputs = strips([pictures[n] for n in batch], now, zoom, settings.texture)
        outputs = optimizer.step(inputs, partial(_loss_gradient, wanted), neighbourhoods())
        contours[batch] = _jolted(moved(shapes, now, softmax(outputs), zoom), settings.jolted, rng)
        levels[batch] += 1
    return CascadeModel(shapes, schedule.finish(start, optimizer), settings.texture, settings.zooms)


def _jolted(contours: Array, share: float, rng: np.random.Generator) -> Array:
    """That share of them shifted, scaled and bent, by as much as a search errs on real scans.

    On simulated ones it errs less, and a network that never met more would settle on the nearest edge.
    """
    count, centres = len(contours), contours.mean(axis=1, keepdims=True)
    bends = as_contour(rng.normal(0, [[0.11], [0.09], [0.06], [0.04]], (count, 4, 2)))
    waves = np.exp(2j * np.pi * np.outer(np.arange(4), np.arange(LANDMARKS)) / LANDMARKS)
    growth = (bends @ waves).real * (rng.uniform(size=(count, 1)) < share)
    return centres + (contours - centres) * np.exp(growth)


def _start(
    shapes: ShapeModel, truth: Array, settings: CascadeSettings, rng: np.random.Generator
) -> tuple[int, Array]:
    """The level and contour that a search begins with."""
    if rng.uniform() < _TRACKING:
        factor, shift = np.exp(complex(*rng.normal(0, [0.15, 0.06]))), complex(*rng.normal(0, 2.5, 2))
        return 1, truth.mean() + shift + (truth - truth.mean()) * factor
    return 0, click_near(truth, settings.click_mm, rng) + shapes.mean * np.exp(rng.normal(0, 0.2))


def _loss_gradient(wanted: Array, logits: Array) -> Array:
    """Of the mean cross-entropy."""
    return (softmax(logits) - wanted) / wanted[..., 0].size


def _soft_targets(offsets: Array) -> Array:
    """A narrow bell over ``OFFSETS`` at each true offset."""
    bins = np.arange(len(OFFSETS), dtype=np.float32)
    return soft_targets(bins, np.interp(offsets, OFFSETS, bins), 0.7)
