"""The bundled model on the real scans."""

import numpy as np
import pytest

from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.deformable.corrections import corrected, miss_mm
from Testing.benchmarks.samples import column, real_cases, score


@pytest.fixture(scope="module")
def scans(real_data):
    return [case.load() for case in real_cases(None)]


def test_one_click_is_accurate_and_raises_no_false_alarm(scans):
    rows = [score(each) for each in scans]
    assert column(rows).mean() >= 0.90
    assert column(rows).min() >= 0.86
    assert column(rows, "mean_distance_mm").mean() <= 1.2
    assert abs(column(rows, "volume_error")).mean() <= 0.08
    assert [row["warnings"] for row in rows] == [[]] * len(scans)


@pytest.mark.parametrize(("options", "loss"), [({"shift_mm": (3, -3, 2.65)}, 0.01), ({"click": False}, 0.02)])
def test_a_poor_click_or_none_costs_little(scans, options, loss):
    rows = [score(each, **options) for each in scans]
    assert column(rows).mean() >= column([score(each) for each in scans]).mean() - loss
    assert [row["warnings"] for row in rows] == [[]] * len(scans)


def test_four_points_raise_dice_and_harm_no_scan(scans):
    ends = [(each, corrected(each, 4)) for each in scans]
    before, after = (np.array([dice(results[n].mask, each.mask) for each, results in ends]) for n in (0, 4))
    assert after.mean() >= 0.92
    assert (after >= before).all()
    assert max(miss_mm(results[4]) for _, results in ends) < 0.5
