"""A volume from two pictures, in the panel."""

import json

import numpy as np
import pytest
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.io import wording
from Testing.slicer import scenes, stills

Layouts = slicer.vtkMRMLLayoutNode


@pytest.fixture
def views(host):
    with host.layout.slices() as layout:
        yield layout


@pytest.fixture
def user(views, user):
    return user


@pytest.fixture
def paths(tmp_path):
    return stills.dicom_pair(tmp_path / "visit")


@pytest.fixture
def pair(user, paths):
    user.press("loadButton", paths)
    return user.panel.pictures.pair


def by_library(*paths):
    return psl.combine_views(*(psl.segment(psl.read_scan(path)) for path in paths))


def volume_ml(user):
    """The pair's, as the headline has it; None where the headline is no volume."""
    gland, text = user.panel.pictures.gland, user.reads("sizeLabel") or ""
    assert text == wording.volume_text(gland) if gland else "mL" not in text
    return gland and gland.volume_ml


def backgrounds(views):
    ids = (
        views.sliceWidget(name).mrmlSliceCompositeNode().GetBackgroundVolumeID() for name in ("Red", "Yellow")
    )
    return [slicer.mrmlScene.GetNodeByID(each).GetName() for each in ids]


def point_at(user, views, name):
    crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
    if name:
        crosshair.SetCursorPositionXYZ([5.0, 5.0, 0.0], views.sliceWidget(name).mrmlSliceNode())
    else:
        crosshair.SetCursorPositionInvalid()
    user.settle()


def beyond(case):
    curve = slicer.util.arrayFromMarkupsCurvePoints(case.node("contour"), world=True)
    return curve[curve[:, 0].argmax()] + (3, 0, 0)


def test_two_files_give_the_librarys_volume_side_by_side_with_no_click(user, views, paths, pair):
    assert volume_ml(user) == pytest.approx(by_library(*paths).volume_ml, rel=1e-3)
    assert views.layout == Layouts.SlicerLayoutSideBySideView and backgrounds(views) == ["IM2", "IM1"]
    assert user.reads("pairLabel") == "Left: axial. Right: sagittal."
    for case, name in zip(pair.cases, ("Red", "Yellow"), strict=True):
        display = case.node("segmentation").GetDisplayNode()
        assert display.GetVisibility()
        assert display.GetViewNodeIDs() == (views.sliceWidget(name).mrmlSliceNode().GetID(),)


def test_a_folder_of_two_is_a_pair(user, paths):
    user.press("loadFolderButton", paths[0].parent)
    assert volume_ml(user) == pytest.approx(by_library(*paths).volume_ml, rel=1e-3)


def test_of_a_folder_of_more_the_sections_through_the_middle_are_taken(user, views, paths):
    folder = paths[0].parent
    stills.dicom(folder / "IM0.dcm", stills.picture("axial", level=-0.6), SeriesInstanceUID="2.25.7")
    (folder / "report.txt").write_text("No picture")
    user.press("loadFolderButton", folder)
    assert backgrounds(views) == ["IM2", "IM1"] and "Of 3 pictures" in user.reads("noticeLabel")
    assert volume_ml(user)


@pytest.mark.parametrize("loaded", [False, True])
def test_a_picture_takes_the_other_from_a_file_or_from_the_scene(user, paths, loaded):
    user.press("loadButton", paths[0])
    if loaded:
        user.ui.otherSelector.setCurrentNode(user.panel.logic.load(paths[1]))
        user.settle()
    else:
        user.press("otherFileButton", paths[1])
    assert volume_ml(user) == pytest.approx(by_library(*paths).volume_ml, rel=1e-3)


def test_two_frames_of_a_cine_are_a_pair(user, views):
    frames = [stills.picture(plane).scan.pixels for plane in ("axial", "axial", "sagittal")]
    pixels = np.stack([np.pad(each, ((0, 0), (0, frames[0].shape[1] - each.shape[1]))) for each in frames])
    cine = psl.Scan(pixels, stills.picture("axial").scan.index_to_lps, "cine")
    user.choose(user.panel.logic.addScan(cine, "Sweep"))
    user.press("takeFrameButton")
    scenes.nodes("SequenceBrowser")[0].SetSelectedItemNumber(2)
    user.settle()
    user.press("takeFrameButton")
    assert backgrounds(views) == ["Sweep frame 1", "Sweep frame 3"]
    expected = psl.combine_views(
        *(psl.segment(psl.Scan(each, cine.index_to_lps, "image")) for each in pixels[::2])
    )
    assert volume_ml(user) == pytest.approx(expected.volume_ml, rel=1e-3)


@pytest.mark.parametrize("regions", [True, False])
def test_a_split_screen_is_a_pair_at_once_if_its_file_says_so_or_else_on_request(
    user, views, tmp_path, regions
):
    halves = stills.picture("sagittal", 0.26 if regions else 0.3), stills.picture("axial")
    path = stills.dicom(tmp_path / "Both.dcm", *halves)
    screen = psl.read_scan(path)
    if not regions:
        screen = psl.Scan(screen.pixels, screen.index_to_lps, "image")
        user.choose(user.panel.logic.addScan(screen, "Both"))
        user.press("splitButton")
    else:
        user.press("loadButton", path)
    assert backgrounds(views) == ["Both axial", "Both sagittal"]
    expected = psl.combine_views(*psl.segment_split_screen(screen))
    assert volume_ml(user) == pytest.approx(expected.volume_ml, rel=0.01)


def test_a_click_corrects_the_picture_under_the_pointer_and_undo_the_last_one(user, views, pair):
    sizes = [volume_ml(user)]
    user.press("boundaryButton")
    for case, name in zip(pair.cases, ("Red", "Yellow"), strict=True):
        point_at(user, views, name)
        user.click(beyond(case))
        assert case.node("boundary").GetNumberOfControlPoints() == 1
        sizes.append(volume_ml(user))
    assert sizes[0] < sizes[1] < sizes[2]
    point_at(user, views, "Red")
    point_at(user, views, None)
    user.press("undoButton")
    assert volume_ml(user) == pytest.approx(sizes[1], rel=0.01)


def test_an_edit_of_the_picture_that_is_not_chosen_changes_the_volume(user, pair):
    before, other = volume_ml(user), pair.cases[1]
    assert user.volume is not other.volume
    scenes.erase_a_side(other.node("segmentation"), other.volume, user.settle)
    user.settle()
    assert volume_ml(user) < 0.9 * before and user.panel.pictures.gland.edited


def test_two_of_one_plane_give_no_volume_until_the_plane_is_overruled(user, tmp_path):
    levels = (0.0, 0.2)
    user.press(
        "loadButton", [stills.dicom(tmp_path / f"{z}.dcm", stills.picture("axial", level=z)) for z in levels]
    )
    assert not volume_ml(user) and "Both pictures seem to be axial" in user.reads("noticeLabel")
    user.pick("planeBox", 2)
    assert volume_ml(user) and user.panel.pictures.pair.volumes[1].GetName() == "0.0"


@pytest.mark.parametrize("same", [True, False])
def test_one_line_gives_the_scale_which_the_other_picture_takes_only_if_asked(user, tmp_path, same):
    from ProstateSegmentationSlicer.geometry import ijkToWorld

    def draw_line():
        for end in ijkToWorld(user.volume, [(10, 10, 0), (10, 210, 0)]):
            user.click(end)
        user.type("rulerEdit", "60")
        user.press("applyRulerButton")

    paths = [stills.png(tmp_path / f"{plane}.png", plane) for plane in stills.PLANES]
    user.press("loadButton", paths)
    user.press("remedyButton")
    draw_line()
    assert not volume_ml(user) and "depth and zoom" in user.reads("noticeLabel")
    user.press("sameScaleButton" if same else "ownScaleButton")
    if not same:
        draw_line()
    expected = psl.combine_views(*(psl.segment(psl.read_scan(path, (0.3, 0.3))) for path in paths))
    assert volume_ml(user) == pytest.approx(expected.volume_ml, rel=0.01)
    assert not user.ui.sameScaleButton.visible


def test_the_note_and_the_file_hold_the_pairs_figures_whichever_picture_is_chosen(user, pair, tmp_path):
    user.type("psaEdit", "6.4")
    user.choose(pair.volumes[1])
    assert user.ui.psaEdit.text == "6.4"
    user.press("copyButton")
    user.press("exportButton", tmp_path / "gland.json")
    saved, gland = json.loads((tmp_path / "gland.json").read_text()), user.panel.pictures.gland
    assert saved["psa_density"] == pytest.approx(6.4 / volume_ml(user), rel=0.01)
    assert slicer.app.clipboard().text().splitlines() == wording.note_lines(gland)
    user.type("psaEdit", "")
    user.choose(pair.volumes[0])
    assert user.panel.pictures.gland.psa_ng_ml is None and user.ui.psaEdit.text == ""


def test_a_saved_scene_opens_with_its_pair(user, views, pair, tmp_path):
    user.type("psaEdit", "6.4")
    before = volume_ml(user)
    user.host.save_scene(tmp_path / "scene.mrb")
    user.host.scene.Clear()
    user.settle()
    assert user.panel.pictures.pair is None and not volume_ml(user)
    user.host.load_scene(tmp_path / "scene.mrb")
    user.settle()
    assert volume_ml(user) == pytest.approx(before, rel=1e-3) and user.panel.pictures.gland.psa_ng_ml == 6.4
    assert backgrounds(views) == ["IM2", "IM1"]


def test_two_patients_files_are_refused(user, paths):
    stills.dicom(paths[1], stills.picture("axial", patient=1), PatientID="another")
    user.press("loadButton", paths)
    assert "different patients" in user.reads("noticeLabel") and not scenes.nodes("ScalarVolume")
    user.press("loadButton", paths[0])
    user.press("otherFileButton", paths[1])
    assert "different patients" in user.reads("noticeLabel") and user.panel.pictures.pair is None


def test_the_next_patient_has_nothing_of_the_last(user, views, pair, tmp_path):
    user.type("psaEdit", "6.4")
    before, others = volume_ml(user), stills.dicom_pair(tmp_path / "next", patient=1, PatientID="another")
    user.press("loadButton", others)
    assert volume_ml(user) == pytest.approx(by_library(*others).volume_ml, rel=1e-3)
    assert user.ui.psaEdit.text == "" and user.panel.pictures.gland.psa_ng_ml is None
    assert not any(case.node("contour").GetDisplayVisibility() for case in pair.cases)
    user.press("loadButton", scenes.written(scenes.frame_case(), tmp_path / "frame.nrrd"))
    assert not volume_ml(user) and views.layout == Layouts.SlicerLayoutFourUpView
    user.choose(pair.volumes[1])
    assert volume_ml(user) == before and user.ui.psaEdit.text == "6.4"
    assert all(case.node("contour").GetDisplayVisibility() for case in pair.cases)


@pytest.mark.parametrize("how", ["separated", "deleted", "another image"])
def test_the_volume_goes_with_the_other_picture(user, views, pair, how):
    own, other = pair.cases
    if how == "separated":
        user.press("separateButton")
    elif how == "deleted":
        slicer.mrmlScene.RemoveNode(other.volume)
    else:
        slicer.util.updateVolumeFromArray(
            other.volume, stills.picture("sagittal", patient=1).scan.pixels[None]
        )
    user.settle()
    assert not volume_ml(user) and "mm²" in user.reads("sizeLabel")
    assert views.layout == Layouts.SlicerLayoutFourUpView and backgrounds(views) == ["IM2", "IM2"]
    assert own.node("contour").GetDisplayNode().GetViewNodeIDs() == ()
