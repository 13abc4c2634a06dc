"""On the real development scans, where they are present."""

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from Testing.benchmarks.aam.samples import real_slices
from Testing.benchmarks.samples import column, score


@pytest.fixture(scope="module")
def rows(real_data):
    return [score(each) for each in real_slices()]


def test_mid_gland_slices_are_segmented_well(rows):
    assert column(rows).mean() >= 0.91
    assert column(rows, "mean_distance_mm").mean() <= 1.8


def test_no_well_segmented_slice_raises_an_alarm(rows):
    assert [row["warnings"] for row in rows if row["dice"] >= 0.9 and row["warnings"]] == []


def test_a_phantom_cine_has_one_result_a_frame_and_no_volume(real_data):
    scan = psl.read_scan(real_data / "phantom-cine" / "Prostate10_video.igs.mhd")
    results = psl.track(scan, scan.lps([400, 250, 0]))
    assert np.shape([result.mask for result in results]) == (10, 480, 640)
    assert {result.volume_ml for result in results} == {None}
