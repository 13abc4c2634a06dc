"""The physicist's job in the module: the margin, the urethra, and saving every structure."""

import nrrd
import numpy as np
import pydicom
import pytest
import slicer

from ProstateSegmentationLib import Refusal
from Testing.io import dicom_samples as dicom
from Testing.slicer.scenes import (
    RAS,
    center,
    erase_a_side,
    just_outside,
    mask_of,
    nodes,
    paint,
    put_under,
    turn,
    volume_case,
    written,
)

VOXEL_MM = 0.8


def segmented(logic, patient=0):
    volume = logic.addScan(volume_case(patient).scan)
    return volume, logic.segment(volume, center(volume_case(patient)))


def planning_user(user):
    volume, outputs = segmented(user.panel.logic)
    user.choose(volume)
    user.press("moreButton")
    return volume, outputs


def segment(node, volume, name):
    return slicer.util.arrayFromSegmentBinaryLabelmap(node, name, volume) > 0


def growth_mm(gland, grown):
    """To the right, front and apex; then to the left, back and base."""
    inner, outer = np.argwhere(gland)[:, ::-1], np.argwhere(grown)[:, ::-1]
    return np.append(inner.min(axis=0) - outer.min(axis=0), outer.max(axis=0) - inner.max(axis=0)) * VOXEL_MM


def saved_segments(path):
    layers, header = nrrd.read(str(path), index_order="C")
    layers = layers.reshape(*layers.shape[:3], -1)
    return {header[f"Segment{n}_Name"]: layers[..., n] > 0 for n in range(layers.shape[-1])}, header


def urethra_points():
    return [center(volume_case()) + np.array([0, 2, side]) for side in (-10, 10)]


def test_the_margin_follows_points_and_painting(user):
    volume, outputs = planning_user(user)
    user.type("marginEdit", "4")
    user.type("posteriorEdit", "0")
    margins = []
    for correct in (
        lambda: None,
        lambda: user.panel.logic.correct(volume, [just_outside(outputs.result)]),
        lambda: erase_a_side(user.node("segmentation"), volume, user.settle),
    ):
        correct()
        user.settle()
        margins.append(segment(user.node("plan"), volume, "PTV"))
        gland = mask_of(user.node("segmentation"), volume)
        np.testing.assert_allclose(growth_mm(gland, margins[-1]), [4, 4, 4, 4, 0, 4])
    assert len({margin.sum() for margin in margins}) == 3
    user.type("marginEdit", "")
    assert not user.node("plan").GetSegmentation().GetNumberOfSegments()


def test_from_clicks_to_a_structure_set_with_a_drawn_rectum(user, tmp_path):
    volume, outputs = planning_user(user)
    rectum = np.zeros_like(volume_case().mask)
    rectum[10:30, -8:-2, 40:60] = True
    outputs.segmentation.GetSegmentation().AddEmptySegment("Segment_1", "Rectum", (0, 0, 1))
    paint(outputs.segmentation, volume, rectum, "Segment_1")
    user.type("marginEdit", "3")
    user.press("urethraButton")
    user.click(urethra_points()[0])
    assert "two or more" in user.reads("planningLabel")
    user.click(urethra_points()[1])
    user.press("urethraButton")
    assert user.reads("planningLabel") is None
    user.type("patientIdEdit", "P7")
    user.press("rtstructButton", tmp_path / "plan")

    made = pydicom.dcmread(tmp_path / "plan.rtstruct.dcm")
    assert [roi.ROIName for roi in made.StructureSetROISequence] == ["Prostate", "PTV", "Urethra", "Rectum"]
    assert (made.PatientID, list(made.ROIContourSequence[3].ROIDisplayColor)) == ("P7", [0, 0, 255])
    assert made.RTROIObservationsSequence[3].RTROIIdentificationCodeSequence[0].CodeValue == "34402009"
    ring = np.reshape(made.ROIContourSequence[2].ContourSequence[5].ContourData, (-1, 3))
    np.testing.assert_allclose(ring.mean(axis=0)[:2], (urethra_points()[0] * RAS)[:2], atol=0.3)
    assert "plan-ultrasound" in user.reads("noticeLabel")

    user.press("exportButton", tmp_path / "gland.stl")
    assert "Left out of gland.stl: PTV, Urethra, Rectum" in user.reads("noticeLabel")
    user.press("clearUrethraButton")
    user.press("exportButton", tmp_path / "all.seg.nrrd")
    segments, _ = saved_segments(tmp_path / "all.seg.nrrd")
    assert list(segments) == ["Prostate", "PTV", "Rectum"]
    np.testing.assert_array_equal(segments["Rectum"], rectum)


def test_a_mistyped_margin_is_not_saved_as_another(user, tmp_path):
    planning_user(user)
    user.type("marginEdit", "3")
    user.type("posteriorEdit", "O")
    user.press("rtstructButton")
    assert '"O" is not a number' in user.reads("planningLabel")
    assert '"O" is not a number' in user.reads("noticeLabel")


def test_an_edited_margin_is_saved_and_outlives_the_next_correction(logic, tmp_path):
    volume, outputs = segmented(logic)
    logic.setMargin(volume, 4)
    (plan,) = set(nodes("Segmentation")) - {outputs.segmentation}
    trimmed = segment(plan, volume, "PTV") & (np.arange(volume_case().mask.shape[2]) > 40)
    paint(plan, volume, trimmed, "PTV")
    logic.export(volume, tmp_path / "a.seg.nrrd")
    np.testing.assert_array_equal(saved_segments(tmp_path / "a.seg.nrrd")[0]["PTV"], trimmed)
    logic.correct(volume, [just_outside(outputs.result)])
    (note,) = logic.export(volume, tmp_path / "a.seg.nrrd")
    segments, _ = saved_segments(tmp_path / "a.seg.nrrd")
    assert '"PTV (edited)"' in note
    np.testing.assert_array_equal(segments["PTV (edited)"], trimmed)
    np.testing.assert_allclose(growth_mm(segments["Prostate"], segments["PTV"]), 4)


def test_a_plan_survives_saving_the_scene(user, tmp_path):
    volume, _ = planning_user(user)
    user.panel.logic.setMargin(volume, 4, 0)
    user.panel.logic.setUrethra(volume, urethra_points(), 5)
    user.panel.logic.export(volume, tmp_path / "before.seg.nrrd")
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    user.settle()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    user.settle()
    assert [field.text for field in (user.ui.marginEdit, user.ui.posteriorEdit, user.ui.urethraEdit)] == list(
        "405"
    )
    assert user.panel.logic.export(user.volume, tmp_path / "after.seg.nrrd") == []
    before, after = (saved_segments(tmp_path / f"{name}.seg.nrrd")[0] for name in ("before", "after"))
    assert list(after) == ["Prostate", "PTV", "Urethra"]
    np.testing.assert_equal(after, before)


def test_the_next_patient_in_the_same_node_inherits_no_plan(logic, tmp_path):
    volume, _ = segmented(logic)
    logic.setMargin(volume, 4)
    logic.setUrethra(volume, urethra_points())
    slicer.util.updateVolumeFromArray(volume, volume_case(1).scan.pixels)
    logic.segment(volume, center(volume_case(1)))
    logic.export(volume, tmp_path / "a.seg.nrrd")
    assert list(saved_segments(tmp_path / "a.seg.nrrd")[0]) == ["Prostate"]


@pytest.mark.parametrize("hardened", [False, True])
def test_segments_moved_without_their_image_are_saved_where_they_lie(logic, tmp_path, hardened):
    volume, outputs = segmented(logic)
    gland = mask_of(outputs.segmentation, volume)
    outputs.segmentation.GetSegmentation().AddEmptySegment("Lesion", "Lesion")
    paint(outputs.segmentation, volume, np.roll(gland, 3, 0) & gland, "Lesion")
    put_under(outputs.segmentation, turn(0, 0, 0, shift=[-5 * VOXEL_MM, 0, 0]))
    if hardened:
        outputs.segmentation.HardenTransform()
    logic.export(volume, tmp_path / "a.seg.nrrd")
    segments, header = saved_segments(tmp_path / "a.seg.nrrd")
    np.testing.assert_allclose(header["space origin"], volume_case().scan.index_to_lps[:3, 3], atol=1e-6)
    np.testing.assert_array_equal(segments["Prostate"], np.roll(gland, 5, 2))
    np.testing.assert_array_equal(segments["Lesion"], np.roll(np.roll(gland, 3, 0) & gland, 5, 2))


def test_export_never_replaces_another_scan(logic, tmp_path):
    volume, _ = segmented(logic)
    before = written(volume_case(1), tmp_path / "other.nrrd").read_bytes()
    with pytest.raises(Refusal, match="not an earlier result"):
        logic.export(volume, tmp_path / "other.nrrd")
    assert (tmp_path / "other.nrrd").read_bytes() == before


def test_files_that_have_become_the_next_patients_are_not_referred_to(logic, tmp_path):
    def export(patient):
        scan = volume_case().scan
        grid = scan.index_to_lps * [1, 1, 5, 1]
        return dicom.save_series(dicom.slices(scan.pixels[::5], grid, PatientID=patient), tmp_path / "export")

    volume = logic.load(export("First"))
    logic.segment(volume, center(volume_case()))
    assert logic.export(volume, tmp_path / "a.rtstruct.dcm") == []
    assert pydicom.dcmread(tmp_path / "a.rtstruct.dcm").PatientID == "First"
    export("Second")
    assert "names no patient" in " ".join(logic.export(volume, tmp_path / "a.rtstruct.dcm"))
    assert pydicom.dcmread(tmp_path / "a.rtstruct.dcm").PatientID == ""
