"""The structure set and its derived series, held against dciodvfy, plastimatch and their own source."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal, read_scan, scan_from_array
from ProstateSegmentationLib.arrays import homogeneous, transform
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.slice_contours import slice_contours
from ProstateSegmentationLib.io.write import write_result
from ProstateSegmentationLib.planning import margin, urethra
from ProstateSegmentationLib.structures import Structure
from Testing.io import dicom_samples as dicom
from Testing.io.dicom_checks import by_plastimatch, errors_in
from Testing.io.samples import centroid_lps, drawn, itk_geometry, itk_image, rearranged, saved

OBLIQUE = Rotation.from_rotvec([0.25, -0.15, 0.2]).as_matrix()


def study(step_mm=5, turn=None):
    """Noise, a lopsided gland, and their grid."""
    shape, steps = (70 // step_mm, 100, 120), np.array([0.6, 0.55, step_mm])
    x, y, z = np.indices(shape)[::-1] * steps[:, None, None, None] - np.reshape([33, 26, 33], (3, 1, 1, 1))
    mask = (x / 22) ** 2 + ((y + x / 5) / 15) ** 2 + (z / 21) ** 2 < 1
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    return pixels, mask, homogeneous((np.eye(3) if turn is None else turn) * steps, [-30, 12, 100])


def planned(scan, mask, **changes):
    result = drawn(scan, mask, **changes)
    points = centroid_lps(mask, scan.index_to_lps) + np.array([[0, 3, -15], [1, 0, 0], [0, -5, 15]])
    return replace(result, structures=(margin(result, 3, 0), urethra(result, points)))


def points_of(rtstruct, number=0):
    contours = pydicom.dcmread(rtstruct).ROIContourSequence[number].ContourSequence
    return [np.reshape(contour.ContourData, (-1, 3)).astype(float) for contour in contours]


@pytest.mark.parametrize("source", ["dicom", "nrrd"])
@pytest.mark.parametrize(("step_mm", "turn"), [(1, None), (5, None), (1, OBLIQUE), (5, OBLIQUE)])
def test_plastimatch_gets_every_structure_back(tmp_path, source, step_mm, turn):
    pixels, mask, grid = study(step_mm, turn)
    if source == "dicom":
        scan = read_scan(images := dicom.save_series(dicom.slices(pixels, grid), tmp_path / "source"))
    else:
        scan, images = read_scan(saved(tmp_path / "scan.nrrd", pixels, grid)), tmp_path / "a-ultrasound"
    result = planned(scan, mask)
    write_result(result, scan, tmp_path / "a.rtstruct.dcm")

    theirs = by_plastimatch(tmp_path / "a.rtstruct.dcm", images, tmp_path / "theirs")
    ours = {"Prostate": result.mask} | {each.name: each.mask for each in result.structures}
    assert set(theirs) == set(ours) == {"Prostate", "PTV", "Urethra"}
    for name, expected in ours.items():
        np.testing.assert_allclose(itk_geometry(theirs[name]), grid, atol=1e-3)
        assert dice(sitk.GetArrayFromImage(theirs[name]), expected) > 0.99, name
    assert errors_in(tmp_path / "a.rtstruct.dcm") == []
    assert (tmp_path / "a-ultrasound").exists() == (source == "nrrd")


def test_each_contour_refers_to_the_slice_that_it_lies_on(tmp_path):
    pixels, mask, grid = study(turn=OBLIQUE)
    slices = dicom.slices(pixels, grid, SpecificCharacterSet="ISO_IR 101", PatientName="Größe^Łódź")
    scan = read_scan(dicom.save_series(slices, tmp_path / "source"))
    assert write_result(planned(scan, mask), scan, tmp_path / "a.rtstruct.dcm") == []
    made = pydicom.dcmread(tmp_path / "a.rtstruct.dcm")
    assert (made.PatientName, made.PatientID) == ("Größe^Łódź", dicom.PATIENT_ID)
    (frame,) = made.ReferencedFrameOfReferenceSequence
    (series,) = frame.RTReferencedStudySequence[0].RTReferencedSeriesSequence
    assert (made.StudyInstanceUID, series.SeriesInstanceUID) == ("2.25.1", "2.25.2")
    assert (frame.FrameOfReferenceUID, len(series.ContourImageSequence)) == ("2.25.3", len(pixels))
    uids = [each.SOPInstanceUID for each in slices]
    contours = made.ROIContourSequence[0].ContourSequence
    levels = [uids.index(each.ContourImageSequence[0].ReferencedSOPInstanceUID) for each in contours]
    assert levels == np.flatnonzero(mask.any(axis=(1, 2))).tolist()
    for k, points in zip(levels, points_of(tmp_path / "a.rtstruct.dcm"), strict=True):
        np.testing.assert_allclose(scan.ijk(points)[:, 2], k, atol=1e-3)
    observed = [
        (each.RTROIIdentificationCodeSequence[0].CodeValue, each.RTROIInterpretedType)
        for each in made.RTROIObservationsSequence
    ]
    assert observed == [("41216001", "ORGAN"), ("228793007", "PTV"), ("13648007", "ORGAN")]


def test_a_contour_is_smoother_than_its_pixels():
    disc = np.hypot(*np.indices((80, 80)) - 39.3) < 30
    ((_, points),) = slice_contours(disc[None])
    assert np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).sum() < 1.01 * 2 * np.pi * 30
    assert abs(np.linalg.norm(points - 39.3, axis=1) - 30).max() < 0.4


def test_holes_islands_specks_and_the_images_edge_survive(tmp_path):
    pixels, mask, grid = study()
    odd = np.zeros_like(mask)
    odd[3, :40, :50] = odd[3, 60:, 100:] = odd[5, 50, 50] = odd[5, 51, 51] = True
    odd[3, 5:25, 5:25] = odd[3, 30:35, 30:45] = False
    odd[3, 10:15, 10:15] = True
    scan = scan_from_array(pixels, grid)
    write_result(drawn(scan, mask, structures=(Structure("Odd", odd),)), scan, tmp_path / "a.rtstruct.dcm")
    theirs = by_plastimatch(tmp_path / "a.rtstruct.dcm", tmp_path / "a-ultrasound", tmp_path / "theirs")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(theirs["Odd"]), odd)


def test_a_derived_series_is_valid_axial_and_the_scan_itself(tmp_path):
    pixels, mask, grid = study()
    stored = (2, 0, 1), (True, False, True)
    scan = scan_from_array(*rearranged(pixels.astype(np.float32) * 4 - 100, grid, *stored))
    notes = write_result(drawn(scan, rearranged(mask, grid, *stored)[0]), scan, tmp_path / "a.rtstruct.dcm")
    assert [note.code for note in notes] == ["derived-series", "no-identity"]
    files = sorted((tmp_path / "a-ultrasound").iterdir())
    assert errors_in(files[0]) == errors_in(files[-1]) == []
    theirs = sitk.ReadImage(list(map(str, files)))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(theirs), pixels)
    np.testing.assert_allclose(itk_geometry(theirs), grid, atol=1e-5)
    for file in (files[0], tmp_path / "a.rtstruct.dcm"):
        assert (pydicom.dcmread(file).PatientID, pydicom.dcmread(file).PatientName) == ("", "")
    assert len(points_of(tmp_path / "a.rtstruct.dcm")) == mask.any(axis=(1, 2)).sum()


def test_a_derived_series_has_the_patients_true_axes_where_the_header_was_wrong(tmp_path):
    pixels, mask, grid = study()
    wrong = Rotation.from_rotvec([np.pi / 2, 0, 0]).as_matrix()
    scan = scan_from_array(pixels, homogeneous(wrong) @ grid)
    write_result(drawn(scan, mask, to_patient=wrong.T), scan, tmp_path / "a.rtstruct.dcm")
    theirs = by_plastimatch(tmp_path / "a.rtstruct.dcm", tmp_path / "a-ultrasound", tmp_path / "theirs")
    assert theirs["Prostate"].IsSameImageGeometryAs(itk_image(mask.view(np.uint8), grid))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(theirs["Prostate"]), mask)


@pytest.mark.parametrize("kind", ["artemis", "sweep", "rescaled"])
def test_dicom_with_nothing_to_refer_to_is_derived_under_its_own_patient(tmp_path, kind):
    pixels, mask, grid = study(1)
    made, options = {
        "artemis": (dicom.artemis(pixels, 600), {}),
        "sweep": (dicom.dataset(pixels, FrameTime=40, PixelSpacing=[0.6, 0.6]), {"slice_step_mm": 1.5}),
        "rescaled": (dicom.enhanced(pixels, grid), {"spacing": (0.7, 0.7, 1.1)}),
    }[kind]
    scan = read_scan(dicom.save(made, tmp_path / "source"), **options)
    result = drawn(scan, mask)
    notes = write_result(result, scan, [tmp_path / "a.rtstruct.dcm", tmp_path / "a.dcm"])
    assert [note.code for note in notes] == ["derived-series"]
    files = [tmp_path / name for name in ("a.rtstruct.dcm", "a.dcm", "a-ultrasound/US0001.dcm")]
    names = "PatientID", "StudyInstanceUID", "FrameOfReferenceUID"
    ((patient_id, study_uid, _),) = {tuple(map(pydicom.dcmread(file).get, names)) for file in files}
    assert (patient_id, study_uid) == (dicom.PATIENT_ID, "2.25.1")
    assert [errors_in(file) for file in files] == [[], [], []]
    again = read_scan(tmp_path / "a-ultrasound")
    assert abs(np.linalg.det(again.index_to_lps)) == pytest.approx(abs(np.linalg.det(scan.index_to_lps)))
    inside = transform(np.linalg.inv(again.index_to_lps), np.concatenate(points_of(files[0])))
    assert ((inside > -0.01) & (inside < again.size)).all()


def test_a_given_identity_fills_a_gap_and_never_overrules_the_scans(tmp_path):
    pixels, mask, grid = study()
    scan = scan_from_array(pixels, grid)
    notes = write_result(drawn(scan, mask), scan, tmp_path / "a.rtstruct.dcm", patient=("P7", "Łódź^Jan"))
    assert [note.code for note in notes] == ["derived-series"]
    scan = read_scan(tmp_path / "a-ultrasound")
    for file in (tmp_path / "a.rtstruct.dcm", *scan.sources):
        assert (pydicom.dcmread(file).PatientID, pydicom.dcmread(file).PatientName) == ("P7", "Łódź^Jan")
    for patient, cause in ((("P8", ""), "another patient"), (("P\\7", ""), "backslash")):
        with pytest.raises(Refusal, match=cause):
            write_result(drawn(scan, mask), scan, tmp_path / "b.rtstruct.dcm", patient=patient)


def test_a_derived_series_replaces_only_an_earlier_one_and_leaves_none_of_its_slices(tmp_path):
    def write(step_mm):
        pixels, mask, grid = study(step_mm)
        scan = scan_from_array(pixels, grid)
        write_result(drawn(scan, mask), scan, tmp_path / "a.rtstruct.dcm")
        return {file.name: file.read_bytes() for file in (tmp_path / "a-ultrasound").iterdir()}

    assert (len(write(2)), len(write(5))) == (35, 14)
    assert write(5) == write(5)
    (tmp_path / "a-ultrasound" / "notes.txt").write_text("mine")
    with pytest.raises(Refusal, match="a-ultrasound is there already"):
        write(2)
    assert len(list((tmp_path / "a-ultrasound").iterdir())) == 15
