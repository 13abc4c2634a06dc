"""The clinician's job in the panel."""

import json
import logging

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.io import report
from Testing.slicer import scenes
from Testing.slicer.scenes import beyond_the_surface, center, frame_case, mask_of, nodes, volume_case
from Testing.slicer.user import User


def test_load_and_one_click_give_a_volume(user, tmp_path):
    assert "not a medical device" in user.reads("disclaimerLabel")
    user.press("loadButton", scenes.written(volume_case(), tmp_path / "Müller 1.nrrd"))
    assert user.volume.GetName() == "Müller 1" and user.ui.methodBox.currentText.startswith("3D")
    user.click(center(volume_case()))
    assert user.size == pytest.approx(volume_case().mask.sum() * 0.8**3 / 1000, rel=0.2)
    assert "ellipsoid formula" in user.reads("detailsLabel") and user.reads("noticeLabel") is None
    assert user.ui.areasTable.model().rowCount() == user.node("table").GetNumberOfRows() > 20


def test_the_sample_is_segmented_without_a_click(user):
    user.press("sampleButton")
    user.press("findButton")
    assert 15 < user.size < 200 and user.node("center").GetNumberOfControlPoints() == 1


def test_a_frame_gets_the_2d_model(user, logic):
    user.choose(logic.addScan(frame_case().scan))
    assert user.ui.methodBox.currentText.startswith("2D") and user.ui.methodBox.count == 2
    user.click(center(frame_case()))
    assert user.reads("sizeLabel").endswith("mm²") and not user.ui.psaRow.visible


def test_each_model_in_the_box_is_the_one_that_it_names(user, segmented):
    expected = {
        "2D, learned shape model": ("aam", "default", False),
        "Each slice, cut from the 3D fit": ("deformable", "default", True),
        "3D, Zhan and Shen": ("deformable", "paper", False),
        "2D, Ghose": ("aam", "paper", False),
        "Each slice, Ghose": ("aam", "paper", True),
        "3D, with learned cues": ("deformable", "default", False),
    }
    for row, (name, wanted) in zip((1, 2, 3, 4, 5, 0), expected.items(), strict=True):
        user.pick("methodBox", row)
        result = user.panel.current.boxed
        assert user.ui.methodBox.currentText.startswith(name)
        assert (result.method, result.preset, result.stack) == wanted
        assert ("mm²" in user.reads("sizeLabel")) == name.startswith("2D")


def test_the_plane_of_a_picture_can_be_overruled(user, logic):
    user.choose(logic.addScan(frame_case().scan))
    user.click(center(frame_case()))
    assert user.reads("detailsLabel").startswith("Width × height") and user.node("width")
    user.pick("planeBox", 2)
    assert user.reads("detailsLabel").startswith("Length × height") and "sagittal" in user.reads(
        "detailsLabel"
    )
    lengths = [user.node(role).GetLineLengthWorld() for role in ("length", "height")]
    assert not user.node("width") and lengths == pytest.approx(user.panel.measured.diametersMm)


def test_new_outlines_do_not_take_the_clicks_meant_for_boundary_points(user, segmented):
    point = beyond_the_surface(user, mm=1)
    user.press("boundaryButton")
    user.pick("methodBox", 1)
    user.click((*point[:2], center(volume_case())[2]))
    assert user.ui.boundaryButton.checked and user.node("boundary").GetNumberOfControlPoints() == 1


def test_boundary_points_are_added_dragged_removed_and_undone(user, segmented):
    sizes, point = [user.size], beyond_the_surface(user)
    user.press("boundaryButton")
    user.click(point)
    sizes.append(user.size)
    markups = user.node("boundary")
    markups.InvokeEvent(markups.PointStartInteractionEvent)
    for mm in (1, 2):
        markups.SetNthControlPointPositionWorld(0, *(point + np.array([mm, 0, 0])))
        user.settle()
    sizes.append(user.size)
    markups.InvokeEvent(markups.PointEndInteractionEvent)
    user.settle()
    assert sizes[0] < sizes[1] < sizes[2]
    markups.RemoveNthControlPoint(0)
    user.settle()
    assert user.size == sizes[0]
    for size in sizes[::-1]:  # the drag is one step
        user.press("undoButton")
        assert user.size == size
    assert not user.ui.undoButton.enabled


def test_a_new_centre_takes_the_place_of_the_old(user, segmented):
    user.press("centerButton")
    user.click(center(volume_case()) + 3)
    assert slicer.util.arrayFromMarkupsControlPoints(user.node("center")) == pytest.approx(
        center(volume_case())[None] + 3
    )


def test_edits_in_segment_editor_are_measured_and_never_silently_overwritten(host, user, segmented):
    fitted, segmentation = user.size, user.node("segmentation")
    user.press("editorButton")
    assert host.selected_module == "SegmentEditor"
    assert (host.editor.segmentation, host.editor.source) == (segmentation, segmented)
    assert host.editor.segment_id == "Prostate"
    edited = scenes.erase_a_side(segmentation, segmented, user.settle)
    user.settle()
    assert user.size == pytest.approx(edited.sum() * 0.8**3 / 1000)

    host.open_panel()
    user.press("centerButton")
    user.click(center(volume_case()) + 1)
    assert "edited" in user.reads("noticeLabel") and np.array_equal(mask_of(segmentation, segmented), edited)
    user.press("remedyButton")
    (kept,) = set(nodes("Segmentation")) - {segmentation}
    assert user.size == pytest.approx(fitted, rel=0.05) and kept.GetName() in user.reads("noticeLabel")
    assert np.array_equal(mask_of(kept, segmented), edited)


@pytest.mark.parametrize(("typed", "psa"), [("6.5", 6.5), ("6,5", 6.5), ("<0.1", None), ("1,250", None)])
def test_psa_density_comes_from_a_typed_number_or_not_at_all(user, segmented, typed, psa):
    user.type("psaEdit", typed)
    if psa:
        assert float(user.reads("densityLabel").split()[1]) == pytest.approx(psa / user.size, abs=0.002)
    else:
        assert user.reads("densityLabel") == "" and typed in user.reads("noticeLabel")


def test_nothing_of_one_patient_is_carried_over_to_another(user, logic, segmented):
    user.type("psaEdit", "7")
    user.press("boundaryButton")
    user.click(beyond_the_surface(user))
    size, shown = user.size, [user.node(role) for role in ("segmentation", "surface", "boundary", "width")]

    user.choose(logic.addScan(volume_case(1).scan, "Patient B"))
    assert user.size is None and user.ui.psaEdit.text == "" and not user.ui.undoButton.enabled
    assert not any(node.GetDisplayVisibility() for node in shown)
    user.click(center(volume_case(1)))
    assert user.node("boundary") is None and user.reads("densityLabel") == ""

    user.choose(segmented)
    assert (user.size, user.ui.psaEdit.text) == (size, "7") and all(
        node.GetDisplayVisibility() for node in shown
    )


@pytest.mark.parametrize("follow", [False, True])
def test_nothing_is_carried_to_the_next_patient_in_the_same_node(user, segmented, follow):
    user.type("psaEdit", "7")
    user.type("patientEdit", "A")
    user.type("labelEdit", "A")
    user.press("boundaryButton")
    user.click(beyond_the_surface(user))
    user.press("boundaryButton")
    earlier = user.node("segmentation")
    earlier.GetSegmentation().AddEmptySegment("lesion")
    edited = scenes.erase_a_side(earlier, segmented)
    if follow:
        user.press("followCheck")

    next_patient = np.roll(volume_case().scan.pixels, 3, axis=2)
    slicer.util.updateVolumeFromArray(segmented, next_patient)
    user.settle()
    assert user.ui.psaEdit.text == user.ui.patientEdit.text == user.ui.labelEdit.text == ""
    assert not user.ui.undoButton.enabled
    assert not user.node("boundary").GetNumberOfControlPoints() and not earlier.GetDisplayVisibility()
    if not follow:
        assert user.size is None and not user.node("surface").GetDisplayVisibility()
        user.click(center(volume_case()))
    assert user.size and user.reads("densityLabel") == "" and user.node("surface").GetDisplayVisibility()
    assert user.node("segmentation").GetSegmentation().GetSegmentIDs() == ("Prostate",)
    assert earlier.GetName() in user.reads("noticeLabel") and not earlier.GetDisplayVisibility()
    assert np.array_equal(mask_of(earlier, segmented), edited)


def test_the_panel_moves_on_once_no_view_shows_its_image(host, user, logic, segmented):
    other, layers = logic.addScan(volume_case(1).scan, "Patient B"), []
    for name in ("Left", "Right"):
        view = slicer.vtkMRMLSliceNode()
        view.SetLayoutName(name)
        view.SetMappedInLayout(True)
        layers.append(slicer.vtkMRMLSliceCompositeNode())
        layers[-1].SetLayoutName(name)
        layers[-1].SetBackgroundVolumeID(segmented.GetID())
        for node in (layers[-1], view):
            host.scene.AddNode(node)
    try:
        for layer, expected in zip(layers, (segmented, other), strict=True):
            user.settle()
            layer.SetBackgroundVolumeID(other.GetID())
            user.settle()
            assert user.volume is expected
    finally:  # views outlast a closed scene
        for node in layers + nodes("Slice"):
            host.scene.RemoveNode(node)


def test_the_panel_moves_to_an_image_that_slicer_loads_and_shows(host, user, segmented, tmp_path):
    host.select_module("DICOM")
    other = scenes.loaded_by_slicer(scenes.written(volume_case(1), tmp_path / "other.nrrd"))
    slicer.app.applicationLogic().GetSelectionNode().SetActiveVolumeID(other.GetID())
    user.settle()
    assert user.volume is segmented
    host.open_panel()
    user.settle()
    assert user.volume is other and user.size is None
    user.click(center(volume_case(1)))
    assert user.size


def test_opening_the_module_waits_for_a_click_on_the_image_in_view(host, logic):
    volume = logic.addScan(frame_case().scan)
    slicer.app.applicationLogic().GetSelectionNode().SetActiveVolumeID(volume.GetID())
    user = User(host)
    assert user.volume is volume and user.ui.centerButton.checked
    host.select_module("Data")
    with pytest.raises(AssertionError, match="would place nothing"):
        user.click(center(frame_case()))


def test_deleting_the_image_does_not_move_on_to_another_patient(host, user, logic, segmented):
    logic.addScan(volume_case(1).scan, "Patient B")
    host.scene.RemoveNode(segmented)
    user.settle()
    assert user.volume is None and user.size is None and not nodes("MarkupsFiducial")


def test_state_survives_saving_closing_and_reopening(host, user, segmented, tmp_path):
    user.type("psaEdit", "7.25")
    user.press("boundaryButton")
    user.click(beyond_the_surface(user))
    labels = ("sizeLabel", "detailsLabel", "densityLabel")
    before = list(map(user.reads, labels))
    host.save_scene(tmp_path / "visit.mrb")
    host.scene.Clear()
    user.settle()
    assert user.size is None and user.ui.psaEdit.text == ""
    host.load_scene(tmp_path / "visit.mrb")
    user.settle()
    assert list(map(user.reads, labels)) == before and user.ui.psaEdit.text == "7.25"
    size = user.size
    user.press("clearButton")
    assert user.size < size and len(nodes("Segmentation")) == 1


def test_a_refusal_is_a_plain_notice_with_its_remedy(user, logic):
    user.choose(logic.addScan(volume_case().scan))
    user.click(center(volume_case()) + 500)
    assert "outside the image" in user.reads("noticeLabel") and user.size is None
    user.press("remedyButton")
    user.click(center(volume_case()))
    assert user.size and user.reads("noticeLabel") is None


def test_a_damaged_file_is_a_notice(user, tmp_path):
    (tmp_path / "scan.nrrd").write_bytes(b"NRRD0004\nnot")
    user.press("loadButton", tmp_path / "scan.nrrd")
    assert "scan.nrrd" in user.reads("noticeLabel") and not nodes("ScalarVolume")


def test_a_fault_in_the_code_is_logged_and_shown_without_a_traceback(user, segmented, monkeypatch):
    logged = []
    monkeypatch.setattr(logging, "exception", logged.append)
    monkeypatch.setattr(psl, "segment", lambda *_, **__: 1 / 0, raising=False)
    user.press("findButton")
    assert logged and user.reads("noticeLabel").startswith("Something went wrong") and user.size


@pytest.mark.parametrize("interruption", ["cancel", "another image", "closing the scene"])
def test_a_slow_fit_shows_progress_and_leaves_nothing_if_interrupted(
    host, user, logic, slow_fit, interruption
):
    user.choose(logic.addScan(frame_case().scan))
    user.click(center(frame_case()), settle=False)
    host.wait(lambda: user.ui.progressRow.visible)
    if interruption == "cancel":
        user.press("cancelButton")
    elif interruption == "another image":
        user.choose(logic.addScan(frame_case().scan))
    else:
        host.scene.Clear()
    slow_fit.set()
    host.wait(lambda: not user.panel.jobs.running)
    assert not nodes("Segmentation") and not user.ui.progressRow.visible


def test_saving_writes_the_edited_gland_on_the_files_own_grid(user, tmp_path):
    source = scenes.written(volume_case(), tmp_path / "scan.nrrd")
    user.press("loadButton", source)
    scenes.put_under(user.volume, scenes.turn(0, 0, 0, shift=40))
    user.settle()
    user.click(center(volume_case()) + 40)
    edited = scenes.erase_a_side(user.node("segmentation"), user.volume)
    for name in ("gland.nii.gz", "gland.json", "gland.stl", "gland.pdf", "gland"):
        user.press("exportButton", tmp_path / name)
        assert user.reads("noticeLabel").startswith("Saved")
    label = sitk.ReadImage(tmp_path / "gland.nii.gz")
    assert np.array_equal(sitk.GetArrayFromImage(label) > 0, edited)
    assert label.GetOrigin() == pytest.approx(sitk.ReadImage(source).GetOrigin(), abs=1e-3)
    assert json.loads((tmp_path / "gland.json").read_text())["volume_ml"] == pytest.approx(
        user.size, abs=0.06
    )
    assert (tmp_path / "gland.seg.nrrd").is_file()
    for name, refusal in (("scan.nrrd", "never replaced"), ("gland", "exists")):
        user.press("exportButton", tmp_path / name)
        assert refusal in user.reads("noticeLabel")


def test_a_fit_is_not_shown_on_an_image_that_came_while_it_ran(host, user, logic, slow_fit):
    live = user.choose(logic.addScan(frame_case().scan))
    user.click(center(frame_case()), settle=False)
    host.wait(lambda: user.panel.jobs.busy)
    slicer.util.updateVolumeFromArray(live, frame_case().scan.pixels[None, :, ::-1])
    slow_fit.set()
    user.settle()
    assert not nodes("Segmentation")


def test_the_psa_and_the_label_reach_the_files_and_the_note(user, segmented, tmp_path, monkeypatch):
    user.type("psaEdit", "6,5")
    user.type("labelEdit", "Visit 2 ")
    user.press("exportButton", tmp_path / "gland.json")
    saved, measured = json.loads((tmp_path / "gland.json").read_text()), user.panel.measured
    assert saved["psa_ng_ml"] == 6.5 and saved["psa_density"] == pytest.approx(6.5 / user.size, abs=1e-3)
    assert saved["volume_range_ml"] == pytest.approx(measured.volumeRangeMl, abs=0.06)
    reports = []
    monkeypatch.setattr(
        report, "write_report", lambda *given: (reports.append(given), given[2].write_text("-"))
    )
    user.press("exportButton", tmp_path / "gland.pdf")
    assert reports[0][0].psa_ng_ml == 6.5 and reports[0][3] == "Visit 2"
    user.press("copyButton")
    note = slicer.app.clipboard().text()
    assert user.reads("sizeLabel") in note and "PSA 6.5" in note and "Visit" not in note
    assert user.reads("densityLabel").removeprefix("Density ") in note and len(note.splitlines()) == 3


def test_a_file_that_is_no_model_is_not_taken(user, segmented, tmp_path):
    (tmp_path / "model.npz").write_bytes(b"nothing")
    user.press("chooseModelButton", tmp_path / "model.npz")
    assert "model.npz" in user.reads("noticeLabel") and "bundled" in user.reads("modelLabel")
