"""Untidy files in the panel, and nodes that Slicer loaded itself: the right scale and axes, or a remedy."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
import slicer
from PIL import Image

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import transform
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.io import dicom_samples as dicom
from Testing.slicer import scenes
from Testing.slicer.scenes import center, cine_case, frame_case, mask_of, nodes, volume_case


@pytest.fixture(scope="module")
def area_mm2():
    return psl.segment(frame_case().scan, frame_case().center_lps).area_mm2


@pytest.fixture
def picture(tmp_path):
    Image.fromarray(frame_case().scan.pixels).save(tmp_path / "screen.png", dpi=(96, 96))
    return tmp_path / "screen.png"


def at(volume, ijk):
    return transform(scenes.grid_of(volume), ijk)


def gland_in(volume, labelled, shift=0):
    return at(volume, labelled.scan.ijk(labelled.center_lps) + shift)


def test_a_line_of_known_length_gives_a_picture_its_scale(user, picture, area_mm2):
    user.press("loadButton", picture)
    assert "--" not in user.reads("noticeLabel") and user.ui.remedyButton.text == "Set the scale"
    user.press("findButton")
    assert user.size is None
    user.press("remedyButton")
    for ijk in ((20, 10, 0), (20, 210, 0)):
        user.click(at(user.volume, ijk))
    user.press("applyRulerButton")
    assert "missing" in user.reads("noticeLabel")
    user.type("rulerEdit", "60")
    user.press("applyRulerButton")
    assert user.volume.GetSpacing()[:2] == pytest.approx((0.3, 0.3))
    user.click(gland_in(user.volume, frame_case()))
    assert user.size == pytest.approx(area_mm2, rel=0.01) and user.reads("noticeLabel") is None


def test_a_typed_pixel_size_is_checked_and_the_click_stays_on_the_gland(user, picture, area_mm2):
    user.press("loadButton", picture)
    assert user.ui.spacingIEdit.text == ""
    user.press("centerButton")
    user.click(gland_in(user.volume, frame_case()))
    user.type("spacingIEdit", "30")
    user.press("applySpacingButton")
    assert "too large" in user.reads("noticeLabel") and user.size is None
    user.type("spacingIEdit", "0,3")
    user.press("applySpacingButton")
    assert user.size == pytest.approx(area_mm2, rel=0.01)


def test_a_missing_scale_is_still_missing_after_the_scene_is_reopened(host, user, logic, picture, tmp_path):
    user.press("loadButton", picture)
    host.save_scene(tmp_path / "scene.mrb")
    host.load_scene(tmp_path / "scene.mrb")
    with pytest.raises(psl.Refusal) as refused:
        logic.segment(*nodes("ScalarVolume"))
    assert refused.value.remedy == "spacing"


def test_a_copy_of_a_picture_without_a_scale_has_none_either(user, logic, picture):
    user.press("loadButton", picture)
    copy = slicer.util.addVolumeFromArray(
        slicer.util.arrayFromVolume(user.volume), scenes.grid_of(user.volume)
    )
    with pytest.raises(psl.Refusal, match="no pixel size"):
        logic.segment(copy)


def test_a_new_scale_reaches_every_frame_and_its_segmentation(logic):
    cine = logic.addScan(cine_case().scan)
    logic.segmentSequence(cine, center(cine_case()))
    (browser,), before = nodes("SequenceBrowser"), []
    for scaled in (False, True):
        for number in (0, 3):
            browser.SetSelectedItemNumber(number)
            before.append(logic.measure(cine).areaMm2)
        if not scaled:
            logic.setScale(cine, (0.44, 0.44))
    assert before[2:] == pytest.approx(np.multiply(before[:2], 1.21))


def test_frames_without_a_scale_become_a_volume_when_three_sizes_are_typed(user, tmp_path):
    kind = pydicom.uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    capture = dicom.dataset(volume_case().scan.pixels, SOPClassUID=kind)
    user.press("loadButton", dicom.save(capture, tmp_path / "frames.dcm"))
    for axis in "IJK":
        user.type(f"spacing{axis}Edit", "0.8")
    user.press("applySpacingButton")
    assert slicer.util.arrayFromVolume(user.volume).shape == volume_case().mask.shape


def test_a_cine_that_its_file_calls_a_volume_is_loaded_again_as_a_cine(user, tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(cine_case().scan.pixels), tmp_path / "sweep.nrrd")
    user.press("loadButton", tmp_path / "sweep.nrrd")
    user.press("asCineButton")
    user.type("spacingIEdit", "0.4")
    user.press("applySpacingButton")
    user.click(gland_in(user.volume, cine_case()))
    assert dice(mask_of(user.node("segmentation"), user.volume)[0], cine_case().mask[0]) > 0.85
    assert user.ui.sequenceButton.enabled


def test_a_lying_header_is_mended_by_saying_where_probe_and_bladder_are(user, logic):
    truth = volume_case()
    volume = logic.addScan(replace(truth.scan, to_patient=None))
    scenes.regrid(volume, scenes.turn(90, 0, 0))  # posterior becomes inferior, and superior posterior
    user.choose(volume)
    user.pick("probeBox", 4)
    user.press("applyOrientationButton")
    assert "choose another side" in user.reads("noticeLabel")
    user.pick("baseBox", 0)
    user.press("applyOrientationButton")
    user.click(gland_in(volume, truth))
    expected = psl.segment(truth.scan, truth.center_lps).mask
    assert dice(mask_of(user.node("segmentation"), volume), expected) > 0.99
    assert user.reads("noticeLabel") is None
    user.press("resetOrientationButton")
    assert "probe" in user.reads("noticeLabel") and "--" not in user.reads("noticeLabel")
    assert user.ui.remedyButton.text == "Set the orientation"


def test_the_orientation_boxes_show_what_the_fit_assumed(user, logic):
    volume = logic.addScan(replace(volume_case().scan, to_patient=None))
    scenes.regrid(volume, scenes.turn(90, 0, 0))
    user.choose(volume)
    assert (user.ui.probeBox.currentText, user.ui.baseBox.currentText) == ("Posterior", "Superior")
    user.click(gland_in(volume, volume_case()))
    assert (user.ui.probeBox.currentText, user.ui.baseBox.currentText) == ("Inferior", "Posterior")


def test_the_clicked_view_of_a_split_screen_gives_the_scale(user, tmp_path, area_mm2):
    pixels = frame_case().scan.pixels
    width = pixels.shape[1]
    regions = [dicom.region(pixels.shape, 0.36), dicom.region(pixels.shape, 0.3, left=width)]
    screen = dicom.dataset(np.hstack([pixels, pixels]), SequenceOfUltrasoundRegions=regions)
    user.press("loadButton", dicom.save(screen, tmp_path / "screen.dcm"))
    user.click(gland_in(user.volume, frame_case(), (width, 0, 0)))
    assert user.size == pytest.approx(area_mm2, rel=0.02)
    assert not mask_of(user.node("segmentation"), user.volume)[..., :width].any()
    user.press("centerButton")
    user.click(gland_in(user.volume, frame_case()))
    assert user.size == pytest.approx(area_mm2 * 1.44, rel=0.1)


def test_a_dicom_series_is_loaded_and_its_segmentation_refers_to_it(user, tmp_path):
    scan = volume_case().scan
    user.press(
        "loadFolderButton", dicom.save_series(dicom.slices(scan.pixels, scan.index_to_lps), tmp_path / "us")
    )
    user.click(center(volume_case()))
    user.press("exportButton", tmp_path / "gland.dcm")
    written = pydicom.dcmread(tmp_path / "gland.dcm")
    assert written.ReferencedSeriesSequence[0].SeriesInstanceUID == "2.25.2"
    assert written.pixel_array.sum() * 0.8**3 / 1000 == pytest.approx(user.size, abs=0.06)


def test_another_image_in_the_node_is_never_filed_under_the_first_files_patient(logic, tmp_path):
    pixels = frame_case().scan.pixels
    picture = dicom.dataset(pixels, SequenceOfUltrasoundRegions=[dicom.region(pixels.shape, 0.3)])
    volume = logic.load(dicom.save(picture, tmp_path / "us.dcm"))
    logic.segment(volume)
    logic.export(volume, tmp_path / "first.dcm")
    slicer.util.updateVolumeFromArray(volume, pixels[None, :, ::-1])
    logic.segment(volume)
    logic.export(volume, tmp_path / "second.dcm")
    patients = [pydicom.dcmread(tmp_path / name).PatientID for name in ("first.dcm", "second.dcm")]
    assert patients[0] == dicom.PATIENT_ID != patients[1]
    with pytest.raises(psl.Refusal, match="never replaced"):
        logic.export(volume, tmp_path / "us.dcm")


def test_one_frame_of_a_dicom_cine_is_exported_as_a_picture(logic, tmp_path):
    pixels = cine_case().scan.pixels
    cine = dicom.dataset(
        pixels, FrameTime=33, SequenceOfUltrasoundRegions=[dicom.region(pixels.shape[1:], 0.4)]
    )
    volume = logic.load(dicom.save(cine, tmp_path / "cine.dcm"))
    nodes("SequenceBrowser")[0].SetSelectedItemNumber(3)
    result = logic.segment(volume).result
    logic.export(volume, tmp_path / "gland.png")
    assert np.array_equal(np.array(Image.open(tmp_path / "gland.png")) > 0, result.mask > 0)
    assert dice(result.mask, cine_case().mask[3]) > 0.85


def test_a_sound_file_that_slicer_loaded_is_left_as_it_is(logic, tmp_path):
    volume = scenes.loaded_by_slicer(scenes.written(volume_case(), tmp_path / "scan.nrrd"))
    grid = scenes.grid_of(volume)
    assert logic.segment(volume, center(volume_case())).result.warnings == []
    assert np.array_equal(scenes.grid_of(volume), grid)
    with pytest.raises(psl.Refusal, match="never replaced"):
        logic.export(volume, tmp_path / "scan.nrrd")


def test_a_scale_that_slicer_missed_is_taken_from_the_file(host, logic, tmp_path, area_mm2):
    pixels = frame_case().scan.pixels
    regions = [dicom.region(pixels.shape, 0.3), dicom.region((20, 20), 0.1, RegionSpatialFormat=3)]
    host.dicom_files["2.25.7"] = dicom.save(
        dicom.dataset(pixels, SequenceOfUltrasoundRegions=regions), tmp_path / "us"
    )
    volume = slicer.util.addVolumeFromArray(pixels[None], np.diag([-1.0, -1, 1, 1]))
    volume.SetAttribute("DICOM.instanceUIDs", "2.25.7")
    result = logic.segment(volume, gland_in(volume, frame_case())).result
    assert result.area_mm2 == pytest.approx(area_mm2, rel=0.01) and "as the file says" in result.warnings[0]
    assert volume.GetSpacing()[:2] == pytest.approx((0.3, 0.3))


def test_a_plausible_scale_that_the_file_does_not_give_is_refused_until_the_user_sets_one(logic, tmp_path):
    path = tmp_path / "screen.jpg"
    Image.fromarray(frame_case().scan.pixels).save(path, dpi=(100, 100), quality=95)
    # As the application's reader leaves it; slicer-core has none for JPEG.
    volume = slicer.util.addVolumeFromArray(frame_case().scan.pixels[None], np.diag([-0.254, -0.254, 1, 1]))
    volume.AddDefaultStorageNode(str(path.with_suffix(".nrrd")))
    volume.GetStorageNode().SetFileName(str(path))
    with pytest.raises(psl.Refusal) as refused:
        logic.segment(volume, gland_in(volume, frame_case()))
    assert refused.value.remedy == "spacing"
    volume.SetSpacing(0.3, 0.3, 1)  # in the Volumes module
    assert dice(logic.segment(volume, gland_in(volume, frame_case())).result.mask, frame_case().mask) > 0.85


def test_a_cropped_node_of_a_file_without_a_scale_is_refused_too(logic, picture):
    volume = slicer.util.addVolumeFromArray(frame_case().scan.pixels[None, 5:], np.diag([-0.25, -0.25, 1, 1]))
    Image.open(picture).save(picture.with_suffix(".tif"), dpi=(101.6, 101.6))
    volume.AddDefaultStorageNode()
    volume.GetStorageNode().SetFileName(str(picture.with_suffix(".tif")))
    with pytest.raises(psl.Refusal, match="pixel spacing"):
        logic.segment(volume)


def test_a_spacing_that_the_user_changed_is_used_and_the_difference_is_said(logic, tmp_path):
    volume = scenes.loaded_by_slicer(scenes.written(frame_case(), tmp_path / "frame.nrrd"))
    volume.SetSpacing(0.33, 0.33, 1)
    result = logic.segment(volume, gland_in(volume, frame_case())).result
    assert result.area_mm2 == pytest.approx(result.mask.sum() * 0.33**2) and "0.3 x 0.3" in result.warnings[0]


def test_a_cine_that_slicer_took_for_a_volume_is_refused_and_loaded_again(user, logic, tmp_path):
    image = sitk.GetImageFromArray(cine_case().scan.pixels)
    image.SetSpacing((0.4, 0.4, 1))
    image.SetMetaData("Seq_Frame0000_Timestamp", "0")
    sitk.WriteImage(image, tmp_path / "sweep.mha")
    misread = user.choose(scenes.loaded_by_slicer(tmp_path / "sweep.mha"))
    assert "cine as a volume" in user.reads("noticeLabel")
    with pytest.raises(psl.Refusal, match="cine as a volume"):
        logic.segment(misread)
    user.press("remedyButton")
    assert user.ui.sequenceButton.enabled and user.ui.methodBox.currentText.startswith("2D")


def test_an_artemis_volume_that_slicer_took_for_a_cine_is_refused(host, logic, tmp_path):
    pixels = volume_case().scan.pixels
    host.dicom_files["2.25.8"] = dicom.save(dicom.artemis(pixels, aspect_um=800), tmp_path / "us.dcm")
    proxy = logic.addScan(psl.Scan(pixels, np.diag([0.5, 0.5, 1, 1]), "cine"))
    for state in nodes("ScriptedModule"):  # leave only what Slicer's DICOM module makes
        host.scene.RemoveNode(state)
    proxy.SetAttribute("DICOM.instanceUIDs", "2.25.8")
    with pytest.raises(psl.Refusal, match="volume as a sequence"):
        logic.segment(proxy)


def test_the_published_nifti_gives_the_tidy_files_gland_when_slicer_loads_it(logic, real_data):
    (path,) = [path for path in (real_data / "as-published").rglob("*.nii*") if "us_images" in str(path)]
    tidy = psl.segment(psl.read_scan(real_data / "trus" / "images" / "case68.nrrd"))
    result = logic.segment(scenes.loaded_by_slicer(path)).result
    assert result.volume_ml == pytest.approx(tidy.volume_ml, rel=0.05) and result.warnings
