from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import doubts
from ProstateSegmentationLib.pipeline.plane import corrected
from ProstateSegmentationLib.pipeline.plane_doubts import plane_doubts
from ProstateSegmentationLib.pipeline.planes import Planes
from ProstateSegmentationLib.simulation import simulate_frame
from Testing.benchmarks.aam.samples import (
    beside_the_gland,
    clicked_in_the_middle,
    half_in_view,
    rearranged,
    rescaled,
)
from Testing.benchmarks.samples import score

NOISE = np.random.default_rng(0).uniform(0, 255, (300, 360))


@pytest.fixture(scope="module")
def fit(fitter, frame):
    return fitter.asked_for(Planes.of(frame.scan), frame.center_lps)


@pytest.mark.parametrize("click", [None, (20, 20)])
@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_image_is_refused(frame, level, click):
    with pytest.raises(psl.Refusal, match="blank"):
        psl.segment(replace(frame.scan, pixels=np.full_like(frame.scan.pixels, level)), click)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("click", [True, False])
@pytest.mark.parametrize(
    "pixels",
    [
        NOISE,
        ndimage.gaussian_filter(NOISE, 6),
        data.camera(),
        data.coins(),
        np.indices((300, 360))[1],
        NOISE[:3, :2],
    ],
    ids=["noise", "clouds", "photograph", "coins", "ramp", "six pixels"],
)
def test_what_is_no_scan_never_gives_a_clean_result(pixels, click, preset):
    assert score(clicked_in_the_middle(pixels, 0.25), click=click, preset=preset)["warnings"]


def test_a_click_outside_the_fan_is_refused(frame):
    padded = replace(
        frame.scan, pixels=np.pad(frame.scan.pixels, 60, constant_values=frame.scan.pixels[-1, 0])
    )
    with pytest.raises(psl.Refusal, match="outside the ultrasound fan") as refusal:
        psl.segment(padded, (3, 3))
    assert refusal.value.remedy == "click"


def test_a_click_outside_the_gland_is_doubted(frames):
    assert all(score(each, beside_the_gland(each))["warnings"] for each in frames)


def test_a_click_on_the_rim_is_doubted_or_finds_the_same_gland(frames):
    for each in frames:
        row = score(each, np.add(beside_the_gland(each), (0, 6)))
        assert row["warnings"] or row["dice"] > 0.88


@pytest.mark.parametrize("seed", [100_012, 100_097, 100_132])
def test_a_small_base_is_found_within_a_larger_outline(seed):
    assert score(simulate_frame(seed, 0.8, pixel_mm=0.5, clear=True))["dice"] > 0.75


@pytest.mark.parametrize("seed", [100_018, 100_106, 100_125])
def test_a_base_with_two_outlines_is_doubted_or_right(seed):
    row = score(simulate_frame(seed, 0.8, pixel_mm=0.5, clear=True))
    assert row["warnings"] or row["dice"] > 0.8


def test_half_a_gland_is_said_to_be_out_of_view(frames):
    assert all("out-of-view" in score(half_in_view(each))["codes"] for each in frames)


def test_a_gland_that_has_lost_a_flank_is_said_to_be_out_of_view(frames):
    def cropped(labelled):
        last = int(np.quantile(np.nonzero(labelled.mask)[1], 6 / 7))
        return rearranged(labelled, lambda array: array[:, :last])

    assert sum("out-of-view" in score(cropped(each))["codes"] for each in frames) >= 7


@pytest.mark.parametrize("factor", [2, 0.5])
def test_a_scale_that_is_wrong_by_two_is_doubted(frames, factor):
    assert sum("unusual-size" in score(rescaled(each, factor))["codes"] for each in frames) >= 7


@pytest.mark.parametrize(("volume_ml", "geometry"), [(18, "side-fire"), (150, "stepper")])
def test_a_small_or_large_gland_at_its_true_scale_is_not(volume_ml, geometry):
    row = score(simulate_frame(100_001, geometry=geometry, pixel_mm=0.6, volume_ml=volume_ml, clear=True))
    assert row["dice"] > 0.9 and "unusual-size" not in row["codes"]


def test_a_gland_of_128_by_97_mm_is_doubted_however_well_it_looks(fit):
    rays = fit.contour - fit.contour.mean()
    huge = fit.contour.mean() + rays.real * 128 / np.ptp(rays.real) + 1j * rays.imag * 97 / np.ptp(rays.imag)
    assert plane_doubts(fit) == []
    assert doubts.unusual_size("128 x 97 mm") in plane_doubts(replace(fit, contour=huge))


def test_a_poor_verdict_widens_the_range_to_a_warning(frame, fitter, fit):
    def codes(dice):
        judged = replace(fit, verdict=fit.verdict._replace(dice=dice))
        return [doubt.code for doubt in corrected(fitter, judged, np.empty((0, 3)))[2].doubts]

    assert (codes(0.95), codes(0.75)) == ([], ["unclear"])


def test_the_spreads_are_widest_where_the_boundary_is_wiped_out(frame, fitter, fit):
    column = round(frame.scan.ijk(frame.center_lps)[0] + 0.25 * np.ptp(fit.contour.real) / 0.35)
    pixels = frame.scan.pixels.copy()
    pixels[:, column:] = np.random.default_rng(0).choice(pixels[frame.mask], pixels[:, column:].shape)
    spreads_mm = fitter.asked_for(Planes.of(replace(frame.scan, pixels=pixels)), frame.center_lps).spreads_mm
    assert spreads_mm[6:11].mean() > 1.5 * max(spreads_mm[22:27].mean(), fit.spreads_mm[6:11].mean())


def test_a_black_cyst_is_not_taken_for_the_surround(frame):
    x, y = frame.scan.ijk(frame.center_lps)[:2]
    rows, columns = np.indices(frame.mask.shape)
    pixels = np.where(np.hypot(columns - x, rows - y) * 0.35 < 9, frame.scan.pixels[-1, 0], frame.scan.pixels)
    result = psl.segment(replace(frame.scan, pixels=pixels), frame.center_lps)
    assert not any("field of view" in warning for warning in result.warnings)


def test_the_readers_notes_are_passed_on(frame):
    note = doubts.Doubt("note", "A note")
    assert psl.segment(replace(frame.scan, notes=(note,)), frame.center_lps).doubts[0] == note


def test_a_base_whose_two_outlines_differ_is_no_surer_than_their_overlap(fitter):
    base = simulate_frame(100_097, 0.8, pixel_mm=0.5, clear=True)
    fit = fitter.asked_for(Planes.of(base.scan), base.center_lps)
    assert fit.verdict.dice < fitter.verdict(fit.picture, fit.contour).dice - 0.1


def test_a_click_on_what_is_probably_no_gland_is_told_so(fit):
    unlikely = fit.verdict._replace(views=np.array([0.6, 0, 0.4, 0, 0]))
    assert [doubt.code for doubt in plane_doubts(replace(fit, verdict=unlikely))] == ["not-here"]
