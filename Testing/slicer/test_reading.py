"""Nodes keep what their files show: copies, slices of a series, sweeps, and the files that Slicer writes."""

import nibabel
import nrrd
import numpy as np
import pytest
import slicer
from PIL import Image

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import transform
from Testing.io import dicom_samples as dicom
from Testing.io.samples import saved
from Testing.slicer import scenes
from Testing.slicer.scenes import center, cine_case, frame_case, nodes, volume_case
from Testing.slicer_host.pythonqt import unwrap


def scan_of(volume):
    from ProstateSegmentationSlicer import scans, source
    from ProstateSegmentationSlicer.case import SceneCase

    source.check(SceneCase.of(volume))
    return scans.scanOf(SceneCase.of(volume))


def codes(volume):
    """Of the node's notes or, after "refused", of its refusal."""
    try:
        return [note.code for note in scan_of(volume).notes]
    except psl.Refusal as refusal:
        return ["refused", refusal.doubt.code]


def copies(volume):
    clone = slicer.modules.volumes.logic().CloneVolume(slicer.mrmlScene, volume, "Clone")
    return clone, slicer.util.addVolumeFromArray(slicer.util.arrayFromVolume(volume), scenes.grid_of(volume))


def stepper(step=5):
    scan = volume_case().scan
    return scan.pixels[::step], scan.index_to_lps @ np.diag([1, 1, step, 1])


def series(folder, datasets=None):
    return [
        dicom.save(made, folder / f"{k}.dcm") for k, made in enumerate(datasets or dicom.slices(*stepper()))
    ]


def from_dicom_module(host, volume, files):
    host.dicom_files.update({f"2.25.{100 + n}": file for n, file in enumerate(files)})
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(f"2.25.{100 + n}" for n in range(len(files))))
    return volume


def sequence_of_one(host, logic, picture, pixel_mm):
    proxy = logic.addScan(psl.Scan(picture[None], np.diag([pixel_mm, pixel_mm, 1, 1]), "cine"))
    for state in nodes("ScriptedModule"):  # leave only what Slicer's DICOM module makes
        if state.GetNodeReference("volume") is proxy and not state.GetSingletonTag():
            host.scene.RemoveNode(state)
    return proxy


def test_a_still_that_slicer_gave_another_stills_scale_gets_its_own(host, logic, tmp_path):
    pixels = frame_case().scan.pixels
    still = dicom.dataset(pixels, SequenceOfUltrasoundRegions=[dicom.region(pixels.shape, 0.3)])
    proxy = from_dicom_module(host, sequence_of_one(host, logic, pixels, 0.26), series(tmp_path, [still]))
    np.testing.assert_allclose(scan_of(proxy).spacing_mm[:2], 0.3)


def test_an_array_at_1_mm_is_doubted_as_its_file_would_be(logic):
    volume = slicer.util.addVolumeFromArray(np.pad(volume_case().scan.pixels, 12), np.diag([-1.0, -1, 1, 1]))
    assert "placeholder-scale" in [doubt.code for doubt in logic.segment(volume).result.doubts]
    logic.setScale(volume, (1, 1, 1))
    assert codes(volume) == []


@pytest.mark.parametrize("used_first", [False, True])
def test_a_copy_is_doubted_or_refused_as_its_original_is(host, tmp_path, used_first):
    pixels = volume_case().scan.pixels
    nrrd.write(str(tmp_path / "bare.nrrd"), pixels[:90, :90, :90].T)
    nifti = nibabel.Nifti1Image(pixels.T, np.diag([-1, -1, 1, 1.0]))
    nifti.header["pixdim"][1:4] = 0.8
    nifti.to_filename(tmp_path / "two.nii")
    for name, expected in (("bare.nrrd", ["refused", "no-scale"]), ("two.nii", ["two-scales"])):
        original = scenes.loaded_by_slicer(tmp_path / name)
        if used_first:
            assert codes(original) == expected
            (tmp_path / name).unlink()
        assert [codes(copy) for copy in copies(original)] == [expected] * 2


def test_a_copy_of_a_picture_keeps_the_scale_that_it_was_given(user, logic, tmp_path):
    Image.fromarray(frame_case().scan.pixels[::3, ::3]).save(tmp_path / "small.png")
    user.press("loadButton", tmp_path / "small.png")
    picture = user.volume
    assert codes(copies(picture)[0]) == ["refused", "no-scale"]
    logic.setScale(picture, (0.9, 0.9))
    assert codes(copies(picture)[0]) == []


def test_a_series_that_slicer_made_a_sequence_for_each_slice_is_offered_whole(host, user, logic, tmp_path):
    files, (pixels, grid) = series(tmp_path), stepper()
    dicom.save(dicom.dataset(pixels[0], SeriesInstanceUID="2.25.9"), tmp_path / "still.dcm")
    proxy = sequence_of_one(host, logic, pixels[9], 0.8)
    user.choose(from_dicom_module(host, proxy, files[9:10]))
    assert f"series of {len(files)}" in user.reads("noticeLabel") and codes(proxy)[0] == "refused"
    user.press("remedyButton")
    np.testing.assert_array_equal(scan_of(user.volume).pixels, pixels)
    np.testing.assert_allclose(scan_of(user.volume).index_to_lps, grid, atol=1e-4)


def test_one_slice_that_the_user_chose_is_measured_and_its_series_offered(user, tmp_path):
    files = series(tmp_path)
    user.press("loadButton", files[len(files) // 2])
    user.press("findButton")
    assert user.size > 500 and user.ui.remedyButton.text == "Load the whole series"


@pytest.mark.parametrize(("thickness_mm", "expected"), [(None, []), (4, ["one-of-series"])])
def test_stills_of_one_series_are_slices_only_if_they_say_so(user, tmp_path, thickness_mm, expected):
    files = series(
        tmp_path,
        [
            dicom.dataset(plane, PixelSpacing=[0.8, 0.8], SliceThickness=thickness_mm)
            for plane in stepper()[0]
        ],
    )
    user.press("loadButton", files[0])
    assert codes(user.volume) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"PatientID": "ID-2"}, ["refused", "two-patients"]),
        ({"ImagePositionPatient": [0, 0, -40]}, ["missing-slices"]),
        ({"ImagesInAcquisition": 81}, ["incomplete-series"]),
    ],
)
def test_a_series_that_slicer_loaded_is_checked_against_its_files(host, logic, tmp_path, change, expected):
    (pixels, grid), datasets = stepper(), dicom.slices(*stepper())
    datasets[0].update(change)
    dicom.save(dicom.dataset(pixels[0], SeriesInstanceUID="2.25.9"), tmp_path / "still.dcm")
    volume = slicer.util.addVolumeFromArray(pixels, np.diag([-1, -1, 1, 1]) @ grid)
    assert codes(from_dicom_module(host, volume, series(tmp_path, datasets))) == expected
    logic.setScale(volume, (0.8, 0.8, 4))
    assert codes(volume) == expected


def test_a_scene_keeps_only_a_hash_of_the_patients_id(host, logic, tmp_path):
    first = logic.load(series(tmp_path / "a")[0].parent)
    other = logic.load(series(tmp_path / "b", dicom.slices(*stepper(6), PatientID="ID-2"))[0].parent)
    again = logic.addScan(scan_of(first))
    assert scan_of(first).patient_id == scan_of(again).patient_id != scan_of(other).patient_id
    host.scene.SetSaveToXMLString(1)
    host.scene.Commit()
    host.scene.SetSaveToXMLString(0)
    assert scan_of(first).patient_id in host.scene.GetSceneXMLString()
    assert dicom.PATIENT_ID not in host.scene.GetSceneXMLString()


def test_a_cine_becomes_a_volume_when_its_step_is_typed(user, tmp_path):
    pixels, grid = stepper()
    clip = dicom.dataset(
        pixels, FrameTime=500, SequenceOfUltrasoundRegions=[dicom.region(pixels.shape[1:], 0.8)]
    )
    user.press("loadButton", dicom.save(clip, tmp_path / "sweep.dcm"))
    user.type("spacingKEdit", "4")
    user.press("applySpacingButton")
    np.testing.assert_allclose(scan_of(user.volume).spacing_mm, [0.8, 0.8, 4])
    assert scan_of(user.volume).step_stated and scan_of(user.volume).sources
    user.click(center(volume_case()) - grid[:3, 3] * scenes.RAS)
    assert user.size == pytest.approx(volume_case().mask.sum() * 0.8**3 / 1000, rel=0.15)


def test_a_volume_without_its_step_asks_for_that_alone(user, tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), stepper()[0].T, {"spacings": [0.8, 0.8, np.nan]})
    user.press("loadButton", tmp_path / "a.nrrd")
    assert user.ui.remedyButton.text == "Set the slice step"
    user.press("remedyButton")
    assert [user.ui.spacingIEdit.text, user.ui.spacingKEdit.text] == ["0.8", ""]
    user.type("spacingKEdit", "4")
    user.press("applySpacingButton")
    np.testing.assert_allclose(scan_of(user.volume).spacing_mm, [0.8, 0.8, 4])


def test_a_third_number_given_for_a_cine_is_not_dropped_in_silence(logic):
    cine = logic.addScan(cine_case().scan)
    logic.setScale(cine, (0.4, 0.4, 5))
    assert codes(cine) == ["unused-step"]
    logic.setScale(cine, (0.4, 0.4))
    assert codes(cine) == []


def test_the_scale_and_orientation_sections_fit_the_dock(user):
    for section in (user.ui.scaleSection, user.ui.orientationSection):
        section.collapsed = False
        assert 100 < unwrap(section).minimumSizeHint().width() < 380


@pytest.mark.parametrize("count", [3, 6])
def test_a_sequence_that_slicer_saved_is_read_as_it_was(logic, tmp_path, count):
    grid = scenes.turn(10, 20, 30, scale=0.4, shift=[5, 6, 7])
    logic.addScan(psl.Scan(cine_case().scan.pixels[:count], grid, "cine"))
    storage = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    storage.SetFileName(str(tmp_path / "a.seq.nrrd"))
    assert storage.WriteData(*nodes("Sequence"))
    scan = psl.read_scan(tmp_path / "a.seq.nrrd")
    assert scan.kind == "cine"
    np.testing.assert_array_equal(scan.pixels, cine_case().scan.pixels[:count])
    np.testing.assert_allclose(scan.index_to_lps, grid, atol=1e-6)


@pytest.mark.parametrize("space", ["LAS", "left-anterior-superior", "RAS", "LPS", "scanner-xyz"])
def test_a_nrrd_lies_where_slicer_puts_it(host, tmp_path, space):
    path = saved(tmp_path / "a.nrrd", stepper()[0], scenes.turn(10, 20, 30, shift=[5, 6, 7]) @ stepper()[1])
    path.write_bytes(path.read_bytes().replace(b"left-posterior-superior", space.encode()))
    scan, volume = psl.read_scan(path), scenes.loaded_by_slicer(path)
    ijk = scan.ijk(transform(scenes.grid_of(volume), [40, 50, 3]) * scenes.RAS)  # it may reverse the slices
    np.testing.assert_allclose(
        ijk, [40, 50, 3 if np.linalg.det(scan.index_to_lps) > 0 else len(scan.pixels) - 4], atol=1e-4
    )
