"""On the real development scans, where they are present."""

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from Testing.benchmarks.aam.doubt import beside_the_gland, half_in_view
from Testing.benchmarks.aam.samples import real_slices, real_third
from Testing.benchmarks.samples import DEGRADATIONS, column, real_cases, score


@pytest.fixture(scope="module")
def rows(real_data):
    return [score(each) for each in real_slices()]


def test_mid_gland_slices_are_segmented_well(rows):
    assert column(rows).mean() >= 0.93
    assert column(rows, "mean_distance_mm").mean() <= 1.3


def test_no_well_segmented_slice_raises_an_alarm(rows):
    assert [row["warnings"] for row in rows if row["dice"] >= 0.9 and row["warnings"]] == []


def test_the_bladder_is_never_silently_taken_for_the_base(real_data):
    rows = [score(each) for each in real_third(2)]
    assert column(rows).mean() > 0.8
    assert [row["dice"] for row in rows if row["dice"] < 0.7 and not row["warnings"]] == []


def test_a_click_beside_the_gland_never_gives_a_clean_result(real_data):
    assert all(score(each, beside_the_gland(each))["warnings"] for each in real_slices())


def test_half_a_gland_never_gives_a_clean_result(real_data):
    assert all(score(half_in_view(each))["warnings"] for each in real_slices())


def test_a_slice_cropped_without_its_probe_is_still_taken_the_right_way_up(real_data):
    cropped = map(DEGRADATIONS["cropped 4 mm from the gland"], real_slices())
    assert all(psl.segment(each.scan, each.center_lps).to_patient[1, 1] > 0 for each in cropped)


def test_without_a_click_a_volumes_slice_is_mid_gland_and_not_the_bladder_wall(real_data):
    for labelled in (case.load() for case in real_cases()):
        mask = psl.segment(labelled.scan, None, "aam").mask
        (k,) = np.flatnonzero(mask.any(axis=(1, 2)))
        assert labelled.mask[k].sum() > 0.7 * labelled.mask.sum(axis=(1, 2)).max()


def test_a_phantom_cine_has_one_result_a_frame_and_no_volume(real_data):
    scan = psl.read_scan(real_data / "phantom-cine" / "Prostate10_video.igs.mhd")
    results = psl.track(scan, scan.lps([400, 250, 0]))
    assert np.shape([result.mask for result in results]) == (10, 480, 640)
    assert all(result.mask.any() and result.warnings for result in results)
    assert {result.volume_ml for result in results} == {None}
