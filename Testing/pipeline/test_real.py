"""The bundled models on the real scans. The mean gland at the click scores about 0.82 on them."""

import numpy as np
import pytest

from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.deformable.accuracy import real_scans, whole_scans
from Testing.benchmarks.deformable.corrections import corrected, miss_mm
from Testing.benchmarks.samples import column, score
from Testing.benchmarks.two_views import volume_shares

pytestmark = pytest.mark.usefixtures("real_data")


def test_one_click_is_accurate_and_its_range_holds():
    rows = [score(each) for each in real_scans()]
    assert column(rows).mean() >= 0.925
    assert column(rows).min() >= 0.87
    assert column(rows, "mean_distance_mm").mean() <= 1.2
    assert abs(column(rows, "volume_error")).mean() <= 0.07
    assert column(rows, "range_holds").mean() >= 0.8


@pytest.mark.parametrize("options", [{}, {"shift_mm": (3, -3, 2.65)}, {"click": False}], ids=str)
def test_a_poor_click_or_none_costs_little_and_a_good_fit_raises_no_alarm(options):
    rows = [score(each, **options) for each in whole_scans()]
    assert column(rows).mean() >= column([score(each) for each in whole_scans()]).mean() - 0.01
    assert [row["warnings"] for row in rows if row["dice"] > 0.91 and row["warnings"]] == []


def test_four_points_raise_dice_and_harm_no_scan():
    ends = [(each, corrected(each, 4)) for each in whole_scans()]
    before, after = (np.array([dice(results[n].mask, each.mask) for each, results in ends]) for n in (0, 4))
    assert after.mean() >= 0.94
    assert (after >= before).all()
    assert max(miss_mm(results[4]) for _, results in ends) < 0.5


def test_two_bare_pictures_give_a_volume_whose_range_holds():
    ours, low, high, *_ = np.array([volume_shares(each) for each in whole_scans()]).T
    assert abs(ours - 1).mean() <= 0.14
    assert np.mean((low <= 1) & (high >= 1)) >= 0.8
