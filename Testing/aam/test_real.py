"""On the real development scans, where they are present."""

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from Testing.benchmarks.aam import samples
from Testing.benchmarks.aam.samples import beside_the_gland, half_in_view, real_pictures
from Testing.benchmarks.samples import DEGRADATIONS, column, real_cases, score


@pytest.mark.parametrize(("kind", "least"), [("mid-gland", 0.925), ("end-fire", 0.9), ("sagittal", 0.89)])
def test_real_pictures_are_segmented_well_and_their_plane_told(real_data, kind, least):
    rows = [score(each) for each in real_pictures(kind)]
    assert column(rows).mean() > least > samples.blind_dice(real_pictures(kind))
    assert np.mean([(row["result"].plane == "sagittal") == (kind == "sagittal") for row in rows]) > 0.9


def test_poor_contours_are_warned_of_and_good_ones_seldom(real_data):
    rows = [score(each) for kind in ("mid-gland", "end-fire") for each in real_pictures(kind)]
    assert sum(row["dice"] < 0.82 and not row["warnings"] for row in rows) <= 1
    assert np.mean([bool(row["warnings"]) for row in rows if row["dice"] > 0.92]) <= 0.1


def test_tracking_draws_no_unwarned_contour_beyond_the_gland(real_data):
    (case,) = (
        each for each in real_cases() if each.name == "case72"
    )  # whose bladder wall is most like gland
    results = samples.beyond_the_ends(case.load())
    assert results and all(each.warnings for each in results)


def test_a_click_beside_the_gland_is_doubted(real_data):
    assert sum(not score(each, beside_the_gland(each))["warnings"] for each in real_pictures()) <= 1


def test_half_a_gland_never_gives_a_clean_result(real_data):
    assert all(score(half_in_view(each))["warnings"] for each in real_pictures())


def test_a_slice_cropped_without_its_probe_is_taken_the_right_way_up_or_doubted(real_data):
    rows = [score(DEGRADATIONS["cropped 4 mm from the gland"](each)) for each in real_pictures()]
    turned = [row for row in rows if row["result"].to_patient[1, 1] < 0.5]
    assert len(turned) <= len(rows) / 10 and all(row["warnings"] for row in turned)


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


def test_an_end_fire_gland_that_lies_beside_its_probe_is_found_without_a_click(real_data):
    assert column([score(each, click=False) for each in real_pictures("end-fire")]).mean() > 0.835
