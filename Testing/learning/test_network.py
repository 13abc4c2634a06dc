"""The network's gradient against finite differences, and that it learns."""

import numpy as np
import pytest

from ProstateSegmentationLib.learning.network import Network
from ProstateSegmentationLib.learning.offsets import moments, soft_targets
from ProstateSegmentationLib.learning.optimizer import Optimizer


def test_the_gradient_is_the_losses_finite_difference():
    rng = np.random.default_rng(0)
    network = Network.random(rng, 5, (4, 8, 3), blocks=2, means=2, shared=3)
    features, slope = rng.normal(size=(2, 5, 4)), rng.normal(size=(2, 5, 3))
    means, tape = rng.dirichlet(np.ones(5), (2, 5)), []
    network(features, means, tape)
    for values, gradient in zip(network.parameters, network.gradient(tape, slope, means), strict=True):
        before = values.copy()
        loss = np.sum(slope * network(features, means))
        values += 1e-5 * rng.normal(size=values.shape).astype(np.float32)
        change = np.sum(slope * network(features, means)) - loss
        assert change == pytest.approx(np.sum(gradient * (values - before)), rel=0.01, abs=1e-9)
        values[...] = before


def test_a_vertex_learns_what_only_its_neighbour_sees():
    rng = np.random.default_rng(0)
    neighbour = np.roll(np.eye(6, dtype=np.float32), 1, axis=1)[None]
    start = Network.random(rng, 6, (1, 16, 1), blocks=1, means=1, shared=8)
    optimizer = Optimizer(start, 300, 0.02)
    for _ in range(300):
        features = rng.standard_normal((8, 6, 1), np.float32)
        optimizer.step(features, lambda out, wanted=neighbour[0] @ features: (out - wanted) / 48, neighbour)
    before, after = (
        np.std(n(features, neighbour) - neighbour[0] @ features) for n in (start, optimizer.network)
    )
    assert after < 0.1 < 0.5 < before


def test_soft_targets_hold_their_offset_and_width():
    bins = np.linspace(-10, 10, 41)
    mean, variance = moments(soft_targets(bins, np.array([-3.2, 0.1, 4.0]), 0.8), bins)
    np.testing.assert_allclose(mean, [-3.2, 0.1, 4.0], atol=1e-4)
    np.testing.assert_allclose(variance, 0.64, atol=1e-3)
