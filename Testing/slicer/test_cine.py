"""Following a node as it changes, and whole sequences."""

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.slicer import scenes
from Testing.slicer.scenes import center, cine_case, frame_case, mask_of, nodes, volume_case


@pytest.fixture
def cine(logic):
    return logic.addScan(cine_case().scan, "Sweep")


def play(number):
    (browser,) = nodes("SequenceBrowser")
    browser.SetSelectedItemNumber(number)


def test_a_cine_becomes_a_sequence_and_never_a_volume(cine):
    assert nodes("ScalarVolume") == [cine]
    play(3)
    assert np.array_equal(slicer.util.arrayFromVolume(cine), cine_case().scan.pixels[3:4])


def test_follow_keeps_up_with_a_playing_sequence(user, cine):
    user.choose(cine)
    user.click(center(cine_case()))
    user.press("followCheck")
    for number in range(1, 6):
        play(number)
        user.settle()
        mask = mask_of(user.node("segmentation"), cine)[0]
        assert dice(mask, cine_case().mask[number]) > 0.85
        assert user.size == pytest.approx(mask.sum() * 0.4**2, abs=1)
    assert len(nodes("Segmentation")) == 1 and not user.ui.undoButton.enabled


def test_follow_takes_only_the_newest_frame_of_a_stream(user, logic, monkeypatch):
    from ProstateSegmentationLib.aam.live import Follower

    seen, step, frames = [], Follower.step, cine_case().scan.pixels
    monkeypatch.setattr(Follower, "step", lambda self, scan: (seen.append(scan.pixels), step(self, scan))[1])
    live = slicer.util.addVolumeFromArray(frames[:1], np.diag([-0.4, -0.4, 1, 1]))
    user.choose(live)
    user.press("followCheck")
    for frame in frames[1:]:  # as OpenIGTLink does: into the same memory
        slicer.util.arrayFromVolume(live)[0] = frame
        slicer.util.arrayFromVolumeModified(live)
    user.settle()
    assert len(seen) == 2 and np.array_equal(seen[1], frames[-1])


def test_follow_says_when_the_gland_is_gone_and_finds_it_again(user, logic):
    live = user.choose(logic.addScan(frame_case().scan))
    user.click(center(frame_case()))
    user.press("followCheck")
    slicer.util.updateVolumeFromArray(live, frame_case().scan.pixels[None] * 0)
    user.settle()
    assert user.reads("sizeLabel") == "No gland" and user.reads("noticeLabel")
    slicer.util.updateVolumeFromArray(live, frame_case().scan.pixels[None])
    user.settle()
    assert dice(mask_of(user.node("segmentation"), live)[0], frame_case().mask) > 0.85
    assert user.reads("noticeLabel") is None


def test_follow_works_on_a_stream_of_volumes(user, logic):
    live = user.choose(logic.addScan(volume_case().scan))
    user.click(center(volume_case()))
    user.press("followCheck")
    slicer.util.updateVolumeFromArray(live, np.roll(volume_case().scan.pixels, 4, axis=2))
    user.settle()
    assert dice(mask_of(user.node("segmentation"), live), np.roll(volume_case().mask, 4, axis=2)) > 0.85


def test_another_frame_shows_no_old_figure_and_takes_no_old_boundary_point(user, logic, cine):
    user.choose(cine)
    result = logic.segment(cine, center(cine_case())).result
    user.settle()
    user.press("boundaryButton")
    user.click(scenes.just_outside(result))
    play(5)
    user.settle()
    assert user.size is None and "changed" in user.reads("hintLabel")
    user.click(scenes.just_outside(result, side=1, mm=-1))
    assert user.size and user.node("boundary").GetNumberOfControlPoints() == 1


def test_a_whole_sequence_is_segmented_edited_saved_and_exported(host, user, logic, cine, tmp_path):
    user.choose(cine)
    play(2)
    user.click(center(cine_case()))
    user.press("sequenceButton")
    assert "All 6 frames" in user.reads("noticeLabel")
    play(4)
    edited = scenes.erase_a_side(user.node("segmentation"), cine)
    play(0)
    host.save_scene(tmp_path / "cine.mrb")
    host.load_scene(tmp_path / "cine.mrb")
    user.settle()

    logic.export(user.volume, tmp_path / "frames.nrrd")
    exported = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "frames.nrrd")) > 0
    for number, truth in enumerate(cine_case().mask):
        play(number)
        user.settle()
        mask = mask_of(user.node("segmentation"), user.volume)
        assert np.array_equal(mask, edited) if number == 4 else dice(mask[0], truth) > 0.85
        assert np.array_equal(exported[number], mask[0])
        assert user.size == pytest.approx(mask.sum() * 0.4**2, abs=1)


def test_segmenting_a_sequence_again_replaces_it_unless_it_was_edited(logic, cine):
    logic.segmentSequence(cine, center(cine_case()))
    second = logic.segmentSequence(cine, center(cine_case()))
    (proxy,) = nodes("Segmentation")
    assert len(nodes("Sequence")) == 2
    edited = scenes.erase_a_side(proxy, cine)
    play(1)
    logic.segmentSequence(cine, center(cine_case()))
    play(0)
    assert second.GetScene() and np.array_equal(mask_of(proxy, cine), edited)


def test_an_image_that_is_no_sequence_is_refused(logic):
    with pytest.raises(psl.Refusal, match="not a frame of a sequence"):
        logic.segmentSequence(logic.addScan(frame_case().scan))
