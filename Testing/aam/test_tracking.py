from dataclasses import replace

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.doubts import ABSENT
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.simulation import simulate_cine

SHOWN, GONE = [0, 1, 2, 3, 7, 8], [4, 5, 6]


@pytest.fixture(scope="module")
def cine():
    """A drifting gland, then a frame beyond it, a blank one and noise, then the gland somewhere else."""
    levels = [-0.2, -0.1, 0, 0.1, -1.6, 0, 0, 0.1, 0]
    plain = simulate_cine(100_001, levels, geometry="stepper", pixel_mm=0.4, volume_ml=45, clear=True)
    pixels, mask = (
        np.stack(
            [
                np.pad(frame, [(0, 0), (shift, 100 - shift)])
                for frame, shift in zip(array, [0, 5, 10, 15, 15, 15, 15, 100, 97], strict=True)
            ]
        )
        for array in (plain.scan.pixels, plain.mask)
    )
    pixels[5], pixels[6] = 0, np.random.default_rng(0).integers(255, size=pixels[6].shape)
    mask[GONE] = False
    return LabelledScan(replace(plain.scan, pixels=pixels), mask)


@pytest.mark.parametrize("click", [True, False])
def test_the_gland_is_followed_lost_and_found_again(cine, click):
    results = psl.track(cine.scan, cine.center_lps if click else None)
    assert min(dice(results[n].mask, cine.mask[n]) for n in SHOWN) > 0.88
    for n in GONE:
        assert (results[n].mask.any(), results[n].area_mm2, results[n].warnings) == (False, 0, [str(ABSENT)])
        assert len(results[n].surface.vertices) == 0
        assert results[n].diameters_mm is None


def test_a_jump_between_two_frames_is_caught_at_once(cine):
    results = psl.track(replace(cine.scan, pixels=cine.scan.pixels[[0, 7]]), cine.center_lps)
    assert dice(results[1].mask, cine.mask[7]) > 0.88


def test_segmenting_a_cine_masks_every_frame_and_never_gives_a_volume(cine):
    result = psl.segment(cine.scan, cine.center_lps)
    assert np.array_equal(result.mask, [each.mask for each in psl.track(cine.scan, cine.center_lps)])
    assert result.volume_ml is None
    assert result.area_mm2 == pytest.approx(result.mask[0].sum() * 0.16)
    assert f"Frames 4-6: {ABSENT}" in result.warnings


def test_a_click_in_a_later_frame_is_followed_both_ways(cine):
    click = LabelledScan(cine.scan, cine.mask[7:]).center_lps
    result = psl.segment(cine.scan, click, frame=7)
    assert min(dice(result.mask[n], cine.mask[n]) for n in SHOWN) > 0.88
    assert result.area_mm2 == pytest.approx(result.mask[7].sum() * 0.16)


def test_a_cine_with_the_probe_at_the_top_is_followed_alike(cine):
    flipped = psl.segment(replace(cine.scan, pixels=cine.scan.pixels[:, ::-1]))
    assert dice(flipped.mask[:, ::-1], psl.segment(cine.scan).mask) > 0.98


def test_what_the_user_insists_on_is_followed_with_a_warning_while_it_lasts():
    y, x = np.indices((200, 200))
    ball = np.hypot(x - 100, y - 100) < 50
    pixels = np.stack([np.roll(ball, 2 * n, axis=1) for n in range(4)] + [x % 40 < 20]) * 200 + y % 7
    results = psl.track(psl.Scan(pixels, np.diag([0.4, 0.4, 1, 1]), "cine"), (40, 40))
    assert [bool(result.mask.any()) for result in results] == [True] * 4 + [False]
    assert all(result.warnings for result in results)


def test_a_blank_cine_is_refused(cine):
    with pytest.raises(psl.Refusal, match="blank"):
        psl.segment(replace(cine.scan, pixels=np.zeros_like(cine.scan.pixels)))


def test_a_live_stream_gives_what_the_recording_does(cine):
    follower = psl.Follower(cine.center_lps)
    for pixels, expected in zip(cine.scan.pixels, psl.track(cine.scan, cine.center_lps), strict=True):
        assert np.array_equal(
            follower.step(replace(cine.scan, pixels=pixels, kind="image")).mask, expected.mask
        )


def test_a_live_stream_survives_a_change_of_depth(frames):
    follower = psl.Follower()
    for each in frames[1:3]:
        assert dice(follower.step(each.scan).mask, each.mask) > 0.85
