"""The range, the unsure stretches and the next place to check."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import doubts
from ProstateSegmentationLib.pipeline.uncertainty import Z_90, Boundary, Calibration, ring
from ProstateSegmentationLib.shape.sphere import sphere
from Testing.benchmarks.deformable.corrections import checked
from Testing.benchmarks.samples import score, with_pixels

PLAIN = Calibration(scale=1, reach=0.5, shared=0, lean=0, floor=0, widest=0.2)
BALL, NO_POINTS = sphere(3), np.empty((0, 3))


def ball(spreads_mm, **changes):
    spreads_mm = np.broadcast_to(spreads_mm, len(BALL.directions))
    return Boundary(20.0 * BALL.directions, BALL.triangles, spreads_mm, replace(PLAIN, **changes))


def half_width(result):
    return np.ptp(result.volume_range_ml) / result.volume_ml / 2


def test_errors_that_are_all_one_scale_a_volume_by_their_cube_and_an_area_by_their_square():
    assert np.log(ball(1, shared=1).given(NO_POINTS).size_range) == pytest.approx([-Z_90 * 0.15, Z_90 * 0.15])
    circle = 20 * np.exp(2j * np.pi * np.arange(96) / 96)[:, None].view(float)
    disc = Boundary(circle, ring(96), np.ones(96), replace(PLAIN, shared=1))
    assert np.log(disc.given(np.empty((0, 2))).size_range[1]) == pytest.approx(Z_90 * 0.1)


def test_a_point_moves_what_is_unsure_and_settles_it():
    height = BALL.directions[:, 2]
    boundary = ball(np.where(height > 0.5, 4, 1))
    before, after = boundary.given(NO_POINTS), boundary.given(np.array([[0, 0, 25.0]]))
    assert np.array_equal(before.unsure, height > 0.5)
    assert height[before.next_check] > 0.9
    assert after.growth[abs(height - 0.57) < 0.06].mean() - 1 > 4 * (
        after.growth[abs(height - 0.43) < 0.06].mean() - 1
    )
    assert not after.unsure[height > 0.999].any()
    assert np.ptp(after.size_range) < 0.9 * np.ptp(before.size_range)


def test_a_wide_range_is_a_warning_and_a_narrow_one_is_worth_no_check():
    assert ball(4).given(NO_POINTS).doubts == (doubts.UNCLEAR,)
    narrow = ball(0.3).given(NO_POINTS)
    assert (narrow.doubts, narrow.next_check) == ((), None)


def test_no_check_is_asked_for_out_of_view():
    height = BALL.directions[:, 2]
    hidden = replace(ball(np.where(height > 0.5, 4, 2)), in_view=height < 0.5)
    assert height[hidden.given(NO_POINTS).next_check] < 0.5


def test_the_range_is_narrow_on_clear_scans_and_holds(patient):
    rows = [score(patient(n)) for n in range(5)]
    assert sum(row["range_holds"] for row in rows) >= 4
    assert np.median([half_width(row["result"]) for row in rows]) < 0.14


def test_a_washed_out_side_is_unsure_widens_the_range_and_lowers_the_confidence(patient):
    labelled = patient()
    pixels, side = labelled.scan.pixels.astype(float), round(labelled.scan.ijk(labelled.center_lps)[0]) + 8
    pixels[..., side:] = ndimage.gaussian_filter(pixels, 18)[..., side:] + 2
    clear, washed = (
        psl.segment(each.scan, each.center_lps) for each in (labelled, with_pixels(labelled, pixels))
    )
    assert half_width(washed) > 1.15 * half_width(clear)
    assert washed.confidence < clear.confidence - 0.01
    left = washed.surface.vertices[:, 0] - labelled.center_lps[0]
    assert washed.unsure[left > 12].mean() > washed.unsure[left < -12].mean() + 0.2


def test_each_check_narrows_the_range_until_more_are_not_worth_it(patient):
    results = checked(patient(), 25)
    assert results[0].next_check_lps is not None
    assert half_width(results[1]) < half_width(results[0]) - 0.003
    assert (np.diff([half_width(result) for result in results]) < 1e-3).all()
    assert results[-1].next_check_lps is None


def test_the_psa_density_has_the_volumes_range(patient):
    result = replace(psl.segment(patient().scan), psa_ng_ml=6.5)
    low_ml, high_ml = result.volume_range_ml
    assert (result.psa_density, *result.psa_density_range) == (
        6.5 / result.volume_ml,
        6.5 / high_ml,
        6.5 / low_ml,
    )
