"""Following a node as it changes, and whole sequences."""

import threading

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
    from ProstateSegmentationLib.pipeline.follow import Follower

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


def correct(user, side=0):
    """Place a boundary point 3 mm beyond the outline."""
    if not user.ui.boundaryButton.checked:
        user.press("boundaryButton")
    outline = slicer.util.arrayFromMarkupsControlPoints(user.node("contour"))
    user.click(outline[outline[:, side].argmax()] + np.eye(3)[side] * 3)


def count(user, role):
    return user.node(role).GetNumberOfControlPoints()


def test_another_frame_shows_nothing_of_the_last_until_that_one_returns(user, cine):
    user.choose(cine)
    user.click(center(cine_case()))
    correct(user)
    size, shown = user.size, [user.node(role) for role in ("segmentation", "contour", "width")]
    play(5)
    user.settle()
    assert user.size is None and "changed" in user.reads("hintLabel")
    assert not any(node.GetDisplayVisibility() for node in shown)
    assert count(user, "center") == count(user, "boundary") == 0
    assert not (user.ui.boundaryButton.checked or user.ui.centerButton.checked or user.ui.undoButton.enabled)
    play(0)
    user.settle()
    assert user.size == size and count(user, "center") == count(user, "boundary") == 1
    assert all(node.GetDisplayVisibility() for node in shown)


def test_a_calibration_added_on_another_frame_reaches_the_result(logic, cine):
    area = logic.segment(cine, center(cine_case())).result.area_mm2
    play(3)
    scenes.put_under(cine, scenes.turn(0, 0, 0, scale=1.1))
    assert logic.measure(cine) is None
    play(0)
    assert logic.measure(cine).areaMm2 == pytest.approx(area * 1.21)


def test_one_click_segments_the_next_frame(user, cine):
    user.choose(cine)
    user.click(center(cine_case()))
    play(3)
    user.settle()
    user.click(center(cine_case()))
    assert dice(mask_of(user.node("segmentation"), cine)[0], cine_case().mask[3]) > 0.85
    assert len(nodes("Segmentation")) == 1 and user.node("segmentation").GetDisplayVisibility()


def test_each_frame_of_a_segmented_sequence_keeps_its_own_correction(user, cine):
    user.choose(cine)
    user.click(center(cine_case()))
    correct(user)
    sizes = {0: user.size}
    user.press("sequenceButton")
    assert user.size == sizes[0]
    for number in (2, 3):
        play(number)
        user.settle()
        before = user.size
        assert count(user, "boundary") == 0
        correct(user, side=number % 2)
        sizes[number] = user.size
        assert count(user, "boundary") == 1 and user.size > before
    user.press("followCheck")
    for number, size in sizes.items():
        play(number)
        user.settle()
        assert user.size == size and count(user, "boundary") == 1


def test_follow_starts_from_the_click_and_sets_a_corrected_frame_aside(user, cine, monkeypatch):
    starts, follower = [], psl.Follower
    monkeypatch.setattr(psl, "Follower", lambda at, **given: (starts.append(at), follower(at, **given))[1])
    user.choose(cine)
    user.click(center(cine_case()))
    correct(user)
    corrected = user.node("segmentation")
    mask = mask_of(corrected, cine)
    user.press("followCheck")
    play(1)
    user.settle()
    assert np.allclose(starts, [cine_case().center_lps], atol=0.01) and count(user, "boundary") == 0
    assert corrected.GetName() in user.reads("noticeLabel") and np.array_equal(mask_of(corrected, cine), mask)


def test_a_stream_of_volumes_that_outruns_the_fit_still_shows_figures(host, user, logic, monkeypatch):
    live, segment = user.choose(logic.addScan(volume_case().scan)), psl.segment
    turn = threading.Semaphore(0)
    monkeypatch.setattr(psl, "segment", lambda *a, **k: turn.acquire(timeout=60) and segment(*a, **k))
    user.press("followCheck", settle=False)
    host.wait(lambda: user.panel.jobs.busy)
    slicer.util.updateVolumeFromArray(live, np.roll(volume_case().scan.pixels, 4, axis=2))
    turn.release()
    host.wait(lambda: user.size, seconds=20)
    assert user.panel.jobs.busy and user.node("segmentation").GetDisplayVisibility()
    turn.release()
    user.settle()


def receive(live, pixels, grid):
    """What the OpenIGTLink connector does with each image message."""
    live.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(grid))
    slicer.util.updateVolumeFromArray(live, pixels[None])
    live.Modified()


def test_a_stream_without_a_scale_keeps_the_one_that_the_user_sets(user):
    frames, unscaled = cine_case().scan.pixels, np.diag([-1.0, -1, 1, 1])
    live = user.choose(slicer.util.addVolumeFromArray(frames[:1], unscaled))
    assert "placeholder" in user.reads("noticeLabel")
    for number, mm in enumerate((0.36, 0.4)):
        user.type("spacingIEdit", str(mm))
        user.type("spacingJEdit", str(mm))
        user.press("applySpacingButton")
        receive(live, frames[number], unscaled)
        user.settle()
    user.press("followCheck")
    receive(live, frames[2], unscaled)
    user.settle()
    mask = mask_of(user.node("segmentation"), live)[0]
    assert dice(mask, cine_case().mask[2]) > 0.85 and user.size == pytest.approx(mask.sum() * 0.4**2, abs=1)
    assert "depth" in user.reads("noticeLabel") and user.ui.remedyButton.text == "Set the scale"


def test_follow_keeps_the_gland_of_a_tracked_probe(user, logic):
    frames = cine_case().scan.pixels
    live = user.choose(logic.addScan(psl.Scan(frames[0], cine_case().scan.index_to_lps, "image")))
    grid = scenes.grid_of(live)
    user.click(center(cine_case()))
    user.press("followCheck")
    for number in range(1, 6):
        receive(live, frames[number], scenes.turn(9 * number, 0, 25 * number, shift=8 * number) @ grid)
        user.settle()
        mask = mask_of(user.node("segmentation"), live)[0]
        assert dice(mask, cine_case().mask[number]) > 0.85
        assert user.size == pytest.approx(mask.sum() * 0.4**2, abs=1)
    assert len(nodes("Segmentation")) == 1


def test_a_psa_holds_for_all_volumes_of_a_recording_and_for_no_later_one(host, logic):
    volume, pixels = logic.addScan(volume_case().scan), volume_case().scan.pixels
    sequence, browser = (host.scene.AddNewNodeByClass(f"vtkMRMLSequence{k}Node") for k in ("", "Browser"))
    for shift in (0, 1):
        slicer.util.updateVolumeFromArray(volume, np.roll(pixels, shift, axis=2))
        sequence.SetDataNodeAtValue(volume, str(shift))
    browser.AddProxyNode(volume, sequence, False)
    play(0)
    logic.setPsa(volume, 5)
    logic.segmentSequence(volume, center(volume_case()))
    play(1)
    recorded = logic.measure(volume)
    assert recorded.psaDensity == 5 / recorded.volumeMl
    slicer.util.updateVolumeFromArray(volume, np.roll(pixels, 6, axis=2))  # live again
    live = logic.segment(volume, center(volume_case())).segmentation
    assert logic.measure(volume).psaDensity is None and not browser.IsProxyNodeID(live.GetID())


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


def test_a_cines_results_are_named_after_it(logic, cine):
    play(3)
    assert logic.segment(cine, center(cine_case())).segmentation.GetName() == "Sweep prostate"
    (browser,), (sequence,) = nodes("SequenceBrowser"), nodes("Sequence")
    sequence.SetName("Recording")
    browser.SetOverwriteProxyName(sequence, True)  # as in a sequence that Slicer has loaded
    play(1)
    assert logic.segmentSequence(cine, center(cine_case())).GetName() == "Recording prostate frames"


def test_an_image_that_is_no_sequence_is_refused(logic):
    with pytest.raises(psl.Refusal, match="not a frame of a sequence"):
        logic.segmentSequence(logic.addScan(frame_case().scan))
