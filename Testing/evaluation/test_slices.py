from dataclasses import replace

import numpy as np
import pytest

from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.evaluation.slices import axial_slices, planes
from ProstateSegmentationLib.scan import Scan
from Testing.cohort.samples import frame, volume


def heights_mm(labelled):
    return {
        region: sorted(each.center_lps[2] for each in found)
        for region, found in axial_slices(labelled).items()
    }


def test_mid_gland_is_the_centroids_slice_and_4_mm_either_side():
    heights = heights_mm(volume(0))
    assert heights["mid-gland"] == pytest.approx(volume(0).center_lps[2] + np.array([-4, 0, 4]), abs=1.2)
    assert heights["apex"][0] < heights["mid-gland"][0] < heights["mid-gland"][2] < heights["base"][0]


def test_slices_do_not_depend_on_how_the_volume_is_stored():
    scan, mask = volume(0).scan, volume(0).mask
    index_to_lps = scan.index_to_lps[:, [2, 1, 0, 3]] * [-1, 1, 1, 1]
    index_to_lps[2, 3] = (len(mask) - 1) * scan.spacing_mm[2]
    stored = LabelledScan(Scan(scan.pixels[::-1].T, index_to_lps, "volume"), mask[::-1].T)
    for region, heights in heights_mm(volume(0)).items():
        assert heights_mm(stored)[region] == pytest.approx(
            heights, abs=0.01 if region == "mid-gland" else 1.3
        )


def test_base_and_apex_follow_the_true_axes_not_the_header():
    head_down = replace(volume(0), scan=replace(volume(0).scan, to_patient=np.diag([-1.0, 1, -1])))
    assert heights_mm(head_down)["base"] == heights_mm(volume(0))["apex"]


def test_a_cine_is_scored_on_the_frames_that_show_the_gland():
    scan, mask = frame(0).scan, frame(0).mask
    cine = LabelledScan(
        Scan(np.stack([scan.pixels] * 3), scan.index_to_lps, "cine"), np.stack([mask, mask & False, mask])
    )
    assert [each.scan.kind for each in planes(cine)["whole"]] == ["image", "image"]
