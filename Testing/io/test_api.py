"""What ``segment`` and ``track`` check and arrange before a method sees the scan."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.scan import Region
from Testing.io.samples import cine, clean_result, image, volume


def on_a_screen(scan):
    """The scan as one region, with 10 white pixels above it and 20 on its left."""
    grid = scan.index_to_lps @ homogeneous(np.eye(3), [-20, -10, 0])
    pixels = np.pad(scan.pixels, [(0, 0), (10, 0), (20, 0)], constant_values=255)
    region = Region(range(20, pixels.shape[2]), range(10, pixels.shape[1]), grid)
    return replace(scan, pixels=pixels, index_to_lps=grid, regions=(region,))


def test_tracking_in_a_region_gives_masks_of_the_whole_screen():
    scan = on_a_screen(cine().scan)
    results = psl.track(scan, cine().center_lps)
    masks = np.stack([result.mask for result in results])
    assert masks.shape == scan.pixels.shape
    assert dice(masks[:, 10:, 20:], clean_result(cine).mask) > 0.999
    np.testing.assert_allclose(results[0].index_to_lps, scan.index_to_lps, atol=1e-9)


def test_tracking_a_volume_of_screens_gives_one_whole_screen_for_each_slice():
    scan = on_a_screen(volume().scan)
    results, plain = (psl.track(each, volume().center_lps) for each in (scan, volume().scan))
    masks = np.stack([result.mask for result in results])
    assert masks.shape == scan.pixels.shape
    assert dice(masks[:, 10:, 20:], np.stack([result.mask for result in plain])) > 0.99
    np.testing.assert_allclose(results[7].index_to_lps[:3, 3], scan.lps([0, 0, 7]), atol=1e-9)


def test_the_third_coordinate_of_a_click_on_a_cine_is_neither_space_nor_time():
    result = psl.segment(cine().scan, [*cine().center_lps[:2], 3])
    np.testing.assert_array_equal(result.mask, clean_result(cine).mask)


@pytest.mark.parametrize(
    ("sample", "options", "cause"),
    [
        (image, {"center_lps": "middle"}, "not a position"),
        (image, {"center_lps": (30, np.nan)}, "not a position"),
        (image, {"center_lps": (-5, 30)}, "outside the image"),
        (image, {"boundary_lps": (30, 30)}, "not a position"),
        (image, {"boundary_lps": 30}, "not positions"),
        (image, {"frame": 0}, "no frame"),
        (cine, {"frame": 4}, "no frame"),
        (cine, {"method": "deformable"}, "needs a volume"),
        (volume, {"method": "unet"}, "no method"),
        (volume, {"preset": "best"}, "no preset"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(sample, options, cause):
    with pytest.raises(psl.Refusal, match=cause):
        psl.segment(sample().scan, **options)


def test_two_numbers_cannot_place_a_click_in_an_upright_plane():
    upright = replace(image().scan, index_to_lps=image().scan.index_to_lps[[0, 2, 1, 3]])
    with pytest.raises(psl.Refusal, match="give three"):
        psl.segment(upright, (30, 30))


def test_a_refusal_is_one_line_and_keeps_its_remedy_between_processes():
    refusal = pickle.loads(pickle.dumps(psl.Refusal("two-lines", "Two\nlines", "spacing")))
    assert (refusal.doubt.code, refusal.remedy) == ("two-lines", "spacing")
    assert str(refusal) == "Two lines: check the pixel spacing, and give the true one."
