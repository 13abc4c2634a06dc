"""Sagittal pictures, and telling them from axial ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.aam.learned.quality import Content
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.pipeline.plane_doubts import AXIAL_ONLY
from ProstateSegmentationLib.pipeline.plane_fit import Fitter
from ProstateSegmentationLib.pipeline.planes import Planes
from ProstateSegmentationLib.pipeline.tracking import Tracker
from ProstateSegmentationLib.simulation import simulate_frame
from Testing.benchmarks.aam.samples import blind_dice, rearranged
from Testing.benchmarks.samples import column, score

FORMAT_1 = Path(__file__).parents[1] / "released" / "aam.npz"


@pytest.fixture(scope="module")
def sagittal():
    """With the base on the left, from either kind of probe."""
    return [
        simulate_frame(100_000 + n, plane="sagittal", geometry=geometry, pixel_mm=0.6, clear=True)
        for n, geometry in enumerate(["side-fire", "end-fire"] * 3)
    ]


@pytest.mark.parametrize("click", [True, False])
@pytest.mark.parametrize("change", [np.asarray, np.flip])
def test_a_sagittal_picture_is_outlined_and_named_any_way_round(sagittal, change, click):
    rows = [score(rearranged(each, change), click=click) for each in sagittal]
    assert column(rows).mean() > max(0.9, blind_dice(sagittal) + 0.03)
    assert {row["result"].plane for row in rows} == {"sagittal"}
    assert sum(bool(row["warnings"]) for row in rows) <= 1


def test_axial_pictures_are_named_as_such(frames):
    assert {psl.segment(each.scan).plane for each in frames} == {"axial"}


def test_the_user_overrules_the_plane(frame, sagittal):
    assert psl.segment(frame.scan, plane="sagittal").plane == "sagittal"
    assert psl.segment(sagittal[0].scan, plane="axial").plane == "axial"


@pytest.mark.parametrize(("change", "left"), [(np.asarray, True), (np.fliplr, False), (np.flipud, True)])
def test_the_side_of_the_base_is_told(sagittal, fitter, change, left):
    for scan in (rearranged(each, change).scan for each in sagittal):
        assert fitter.asked_for(Planes.of(scan), None).base_left is left


def test_a_model_that_knows_axial_pictures_only_says_so(sagittal, frame):
    def doubts(labelled, **options):
        return psl.segment(labelled.scan, labelled.center_lps, model=FORMAT_1, **options).doubts

    assert all(doubts(each) for each in sagittal)
    assert AXIAL_ONLY in doubts(frame, plane="sagittal")
    assert AXIAL_ONLY not in doubts(frame)


def test_tracking_follows_a_change_of_plane():
    planes = ["axial", "axial", "sagittal", "sagittal", "axial"]
    shown = {
        plane: simulate_frame(
            100_004, plane=plane, geometry="side-fire", pixel_mm=0.6, size=(170, 140), clear=True
        )
        for plane in set(planes)
    }
    cine = replace(
        shown["axial"].scan, pixels=np.stack([shown[plane].scan.pixels for plane in planes]), kind="cine"
    )
    results = psl.track(cine, shown["axial"].center_lps)
    assert [result.plane for result in results] == planes
    assert min(dice(result.mask, shown[result.plane].mask) for result in results) > 0.9


def test_a_change_of_plane_brings_a_fresh_search_however_well_the_old_contour_fits(sagittal, fitter):
    searches = []

    class Counting(Fitter):
        def first(self, *arguments):
            searches.append(fit := super().first(*arguments))
            # As if the frame before had been axial.
            return replace(fit, verdict=fit.verdict.in_plane(Content.AXIAL))

    tracker = Tracker(Counting(fitter.model, "default", fitter.search), None)
    for _ in range(2):
        tracker.step(sagittal[0].scan)
    assert len(searches) == 2
