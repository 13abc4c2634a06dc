"""The one schedule and rule for adapting."""

import numpy as np
import pytest

from ProstateSegmentationLib.learning.network import Network
from ProstateSegmentationLib.training.schedule import Course, Schedule

FULL = Schedule(10_000, 4e-3)


def test_more_patients_are_learned_from_for_longer_and_count_for_more():
    assert Course(2000, adapting=False).schedule(FULL, 300) == FULL
    assert Course(4, adapting=False).schedule(FULL, 300).steps == 1000
    few, many = (Course(patients, adapting=True) for patients in (2, 20))
    assert few.rehearsal > 1 > many.rehearsal > Course(2, adapting=False).rehearsal == 0
    assert few.schedule(FULL, 300).steps == 300 < many.schedule(FULL, 300).steps
    assert few.schedule(FULL, 300).kept < many.schedule(FULL, 300).kept < 1


def test_adapting_keeps_only_its_share_of_what_was_learned():
    start = Network.random(np.random.default_rng(0), 1, (2, 8, 1), blocks=1)
    features = np.ones((1, 1, 2), np.float32)
    whole, quarter = (
        Schedule(80, 0.02, kept).teach(
            start, lambda: (features, lambda out: out - 3), None, lambda *_: None, ""
        )
        for kept in (1, 0.25)
    )
    assert whole(features).item() == pytest.approx(3, abs=0.1)
    for old, new, kept in zip(start.parameters, whole.parameters, quarter.parameters, strict=True):
        np.testing.assert_allclose(kept - old, (new - old) / 4, atol=3e-3)
