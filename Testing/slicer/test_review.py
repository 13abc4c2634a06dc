"""Opening an outline that was made elsewhere, and reviewing a batch."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cohort.labels import open_outline
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.structures import Structure
from Testing.cohort.samples import frame, read_rows, run, volume, write_cohort
from Testing.slicer import scenes

TRUE_ML = pytest.approx(volume(0).mask.sum() * volume(0).scan.spacing_mm.prod() / 1000)


@pytest.fixture
def scan(user, tmp_path):
    user.press("loadButton", scenes.written(volume(0), tmp_path / "scan.nrrd"))
    return psl.read_scan(tmp_path / "scan.nrrd")


def segmentation(user, **masks):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Theirs")
    node.CreateDefaultDisplayNodes()
    for name, mask in masks.items():
        scenes.paint(node, user.volume, mask, node.GetSegmentation().AddEmptySegment(name, name))
    user.settle()
    return node


def point_outside(user, mm=4):
    return scenes.just_outside(user.panel.current.boxed, mm=mm)


@pytest.mark.parametrize("name", ["ours.seg.nrrd", "ours.nii.gz"])
def test_load_file_opens_an_outline_on_the_chosen_scan(user, scan, tmp_path, name):
    psl.write_result(psl.from_outline(scan, volume(0).mask), scan, tmp_path / name)
    image = user.volume
    user.press("loadButton", tmp_path / name)
    assert user.volume is image and user.size == TRUE_ML


def test_an_outline_without_its_scan_says_what_to_do(user, tmp_path):
    psl.write_result(
        psl.from_outline(volume(0).scan, volume(0).mask), volume(0).scan, tmp_path / "a.seg.nrrd"
    )
    user.press("outlineFileButton", tmp_path / "a.seg.nrrd")
    assert "load its scan first" in user.reads("noticeLabel") and not scenes.nodes("ScalarVolume")


def test_an_opened_outline_is_corrected_saved_and_trained_on_with_its_other_segments(user, scan, tmp_path):
    rectum = np.zeros(volume(0).mask.shape, np.uint8)
    rectum[5:20, -12:-4, 30:50] = 1
    theirs = replace(psl.from_outline(scan, volume(0).mask), structures=(Structure("Rectum", rectum),))
    psl.write_result(theirs, scan, tmp_path / "theirs.seg.nrrd")
    user.press("outlineFileButton", tmp_path / "theirs.seg.nrrd")
    before = user.size
    user.press("boundaryButton")
    user.click(point_outside(user))
    assert before < user.size < 1.1 * before
    user.press("exportButton", tmp_path / "theirs.seg.nrrd")
    saved = open_outline(tmp_path / "theirs.seg.nrrd", scan)
    assert saved.volume_ml == pytest.approx(user.size)
    assert [(each.name, np.array_equal(each.mask, rectum)) for each in saved.structures] == [("Rectum", True)]
    user.press("trainingFolderButton", tmp_path / "set")
    user.press("addCaseButton")
    assert np.array_equal(read_cases(tmp_path / "set")[0].load().mask, saved.mask)


def test_a_segmentation_in_the_scene_is_offered_and_left_as_it_was(user, scan):
    assert user.reads("outlineOfferLabel") is None
    node = segmentation(user, Segment_1=volume(0).mask)
    assert "Theirs" in user.reads("outlineOfferLabel")
    user.press("outlineOfferButton")
    assert user.size == TRUE_ML and user.reads("outlineOfferLabel") is None
    user.press("boundaryButton")
    user.click(point_outside(user))
    kept = slicer.util.arrayFromSegmentBinaryLabelmap(node, "Segment_1", user.volume)
    assert np.array_equal(kept, volume(0).mask) and not node.GetDisplayVisibility()


def test_an_outline_that_misses_the_gland_is_doubted(user, scan):
    segmentation(user, Prostate=volume(0).mask & np.roll(volume(0).mask, 30, 2))
    user.press("outlineOfferButton")
    assert "check that it is this scan's" in user.reads("noticeLabel")


def test_zones_are_joined_once_they_are_named(user, scan):
    front = (
        volume(0).mask
        & (np.arange(volume(0).mask.shape[1]) < np.argwhere(volume(0).mask)[:, 1].mean())[:, None]
    )
    segmentation(user, TZ=front, PZ=volume(0).mask & ~front)
    user.press("outlineOfferButton")
    assert "'TZ', 'PZ'" in user.reads("noticeLabel") and user.size is None
    user.type("glandEdit", "tz+pz")
    user.press("remedyButton")
    assert user.size == TRUE_ML


def test_a_label_map_is_taken_where_it_lies(user, scan, tmp_path):
    volumes = slicer.modules.volumes.logic()
    label = volumes.AddArchetypeVolume(str(tmp_path / "label.nrrd"), "label", volumes.LabelMap)
    parent = scenes.put_under(label, scenes.turn(0, 0, 0, shift=(300, 0, 0)))
    user.settle()
    user.press("outlineOfferButton")
    assert "mostly outside" in user.reads("noticeLabel")
    parent.SetMatrixTransformToParent(
        slicer.util.vtkMatrixFromArray(scenes.turn(0, 0, 0, shift=(-1.8, 0, 0)))
    )
    user.press("outlineOfferButton")
    assert np.array_equal(
        scenes.mask_of(user.node("segmentation"), user.volume), np.roll(volume(0).mask, 2, 2)
    )


@pytest.fixture
def out(tmp_path):
    run(write_cohort(tmp_path, [volume(0), volume(1), frame(2)]), tmp_path / "out", formats=["seg.nrrd"])
    return tmp_path / "out"


def rows(out):
    return {row["case"]: row for row in read_rows(out / "results.csv")}


def size_in(row):
    return pytest.approx(float(row["volume_ml"] or row["area_mm2"]), abs=1e-3)


def test_a_batchs_outline_brings_its_own_scan(user, scan, out):
    user.press("outlineFileButton", out / "case1.seg.nrrd")
    assert user.volume.GetName() == "case1" and user.size == size_in(rows(out)["case1"])


def test_each_decision_is_saved_as_it_is_made(user, out):
    user.press("reviewFolderButton", out)
    first, second, third = user.panel.review.review.decisions
    assert user.volume.GetName() == first and user.size == size_in(rows(out)[first])
    user.press("nextCaseButton")
    user.press("acceptButton")
    assert rows(out)[second]["review"] == "accepted" and user.volume.GetName() == third

    before = user.size
    user.press("correctButton")
    user.click(point_outside(user))
    corrected = user.size
    user.press("nextCaseButton")
    assert "is not saved" in user.reads("noticeLabel") and user.size == corrected > before
    assert user.ui.acceptButton.text == "Save correction"
    user.press("acceptButton")
    assert rows(out)[third]["review"] == "corrected" and corrected == size_in(rows(out)[third])

    user.press("rejectButton")
    assert rows(out)[first]["status"] == "rejected" and "Every case" in user.reads("noticeLabel")
    assert {case.name for case in read_cases(out)} == {second, third}
    user.pick("reviewCaseBox", 2)
    assert user.size == pytest.approx(corrected)


def test_the_scene_does_not_grow_with_the_cases_seen(user, out):
    user.press("reviewFolderButton", out)
    counts = []
    for _ in range(3):
        user.press("correctButton")
        user.click(point_outside(user))
        user.press("nextCaseButton")
        user.press("remedyButton")
        user.press("nextCaseButton")
        user.press("nextCaseButton")
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        counts.append((slicer.mrmlScene.GetNumberOfNodes(), tree.GetNumberOfItems()))
    assert counts[0] == counts[2] and len(scenes.nodes("ScalarVolume")) == 1
    assert not any(row["review"] for row in rows(out).values())


def test_only_the_case_in_view_can_be_decided(user, out):
    user.press("reviewFolderButton", out)
    user.choose(user.panel.logic.addScan(frame(0).scan))
    user.press("findButton")
    assert not (user.ui.acceptButton.enabled or user.ui.rejectButton.enabled)


def test_a_case_whose_scan_is_gone_can_be_passed_over(user, out, tmp_path):
    user.press("reviewFolderButton", out)
    _, second, third = user.panel.review.review.decisions
    (tmp_path / f"images/{second}.nrrd").unlink()
    user.press("acceptButton")
    assert "There is no file" in user.reads("noticeLabel") and user.size is None
    user.press("nextCaseButton")
    assert user.volume.GetName() == third


def test_the_reviewed_cases_are_trained_on(user, out, monkeypatch):
    train = user.panel.logic.train
    monkeypatch.setattr(user.panel.logic, "train", lambda *given: train(*given, "--effort", "0.01"))
    user.press("reviewFolderButton", out)
    user.pick("reviewCaseBox", list(user.panel.review.review.decisions).index("case2"))
    user.press("acceptButton")
    user.press("trainReviewedButton", settle=False)
    user.host.wait(lambda: not user.panel.training.running, seconds=600)
    user.settle()
    assert "Trained on 1 site scan" in user.reads("trainingResultLabel")
