"""What must never give a clean result."""

from dataclasses import replace

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import doubts
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.deformable.accuracy import stored_otherwise
from Testing.benchmarks.deformable.doubt import cropped
from Testing.benchmarks.deformable.impostors import IMPOSTORS


def said(scan, center=None, **options):
    try:
        return " ".join(psl.segment(scan, center, **options).warnings)
    except psl.Refusal as refusal:
        return str(refusal)


@pytest.mark.parametrize("level", [0, 90])
@pytest.mark.parametrize("center", [None, (30, 30, 30)])
def test_a_blank_volume_is_refused(level, center):
    with pytest.raises(psl.Refusal, match="blank"):
        psl.segment(psl.Scan(np.full((60, 60, 60), level), np.eye(4), "volume"), center)


@pytest.mark.parametrize("name", IMPOSTORS)
@pytest.mark.parametrize(("clicked", "preset"), [(True, "default"), (False, "default"), (True, "paper")])
def test_what_is_no_prostate_scan_is_doubted(patient, name, clicked, preset):
    labelled = patient()
    pixels = IMPOSTORS[name](labelled, np.random.default_rng(0))
    assert said(
        replace(labelled.scan, pixels=pixels), labelled.center_lps if clicked else None, preset=preset
    )


def test_a_click_outside_the_fan_is_refused(patient):
    scan = replace(patient().scan, pixels=np.pad(patient().scan.pixels, [(0, 0), (0, 0), (0, 40)]))
    with pytest.raises(psl.Refusal, match="outside the ultrasound fan"):
        psl.segment(scan, scan.lps(scan.size - [10, 20, 20]))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_click_beside_the_gland_is_doubted(patient, axis):
    labelled = patient()
    click = labelled.center_lps
    click[axis] = labelled.scan.lps(np.argwhere(labelled.mask)[:, ::-1])[:, axis].min() - 6
    assert said(labelled.scan, click)


@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("by", ["the grid", "the fan"])
def test_a_gland_half_out_of_view_is_doubted(patient, axis, by):
    scan, center = patient().scan, patient().center_lps
    last = round(scan.ijk(center)[2 - axis]) + 3
    pixels = scan.pixels.take(range(last), axis)
    if by == "the fan":
        pixels = np.pad(pixels, [(0, 40 * (n == axis)) for n in range(3)], constant_values=pixels[0, -1, 0])
    assert "outside the field of view" in said(replace(scan, pixels=pixels), center - 6 * np.eye(3)[2 - axis])


def test_a_scale_twice_too_large_is_doubted(patient):
    scan = patient(volume_ml=35).scan
    assert "scale may be wrong" in said(replace(scan, index_to_lps=scan.index_to_lps @ np.diag([2, 2, 2, 1])))


def test_stated_axes_that_put_the_probe_in_front_are_used_and_doubted(patient):
    turned = np.diag([-1.0, -1, 1])
    result = psl.segment(replace(patient().scan, to_patient=turned), patient().center_lps)
    assert doubts.WRONG_AXES in result.doubts
    assert np.array_equal(result.to_patient, turned)


@pytest.mark.parametrize("order", [(1, 0, 2), (2, 1, 0), (0, 2, 1), (1, 2, 0)])
@pytest.mark.parametrize("clicked", [True, False])
def test_a_header_that_lies_is_overruled_and_the_user_told(patient, order, clicked):
    labelled = patient(spacing_mm=(0.8, 0.8, 0.8))
    lying = replace(labelled, scan=replace(labelled.scan, pixels=labelled.scan.pixels.transpose(order)))
    lying = replace(lying, mask=labelled.mask.transpose(order))
    result = psl.segment(lying.scan, lying.center_lps if clicked else None)
    (note,) = result.warnings
    assert "reoriented" in note
    assert dice(result.mask, psl.segment(labelled.scan, labelled.center_lps).mask.transpose(order)) > 0.97


@pytest.mark.parametrize(("axis", "end"), [(0, 0), (0, 1), (1, 0), (2, 0), (2, 1)])
@pytest.mark.parametrize("padded", [False, True])
def test_a_seventh_cropped_away_is_doubted_and_blank_padding_does_not_hide_it(patient, axis, end, padded):
    labelled = cropped(patient(), axis, end)
    scan = labelled.scan
    if padded:
        scan = replace(scan, pixels=np.pad(scan.pixels, (0, 12)) if end else np.pad(scan.pixels, (12, 0)))
    assert "outside the field of view" in said(scan)


def test_a_placeholder_step_of_1_mm_is_named_and_a_true_one_is_not(patient):
    true = patient(geometry="side-fire", spacing_mm=(0.8, 0.8, 1.0), volume_ml=50).scan
    fine = patient(geometry="side-fire", spacing_mm=(0.8, 0.8, 0.55), volume_ml=50).scan
    joined = replace(fine, index_to_lps=true.index_to_lps)
    assert said(true) == ""
    assert "slice spacing" in said(joined)
    assert "slice spacing" not in said(replace(joined, step_stated=True))


def test_slices_stored_from_base_to_apex_give_the_same_gland(patient):
    labelled = patient(1, geometry="side-fire")
    plain, swapped = psl.segment(labelled.scan), psl.segment(stored_otherwise(labelled, (0, 1, 2), (0,)).scan)
    assert swapped.volume_ml == pytest.approx(plain.volume_ml, rel=0.02)
    assert swapped.to_patient[2, 2] == -1
