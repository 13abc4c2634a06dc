"""DICOM SEG, held against dciodvfy, highdicom and its source's headers."""

import highdicom as hd
import numpy as np
import pydicom
import pytest
from pydicom.sr.codedict import codes
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import read_scan
from ProstateSegmentationLib.arrays import homogeneous, transform
from ProstateSegmentationLib.io.write import write_result
from ProstateSegmentationLib.structures import Structure
from Testing.io import dicom_samples as dicom
from Testing.io.dicom_checks import errors_in
from Testing.io.samples import centroid_lps, drawn

PIXELS = np.random.default_rng(0).integers(0, 256, (9, 61, 75), np.uint8)
MASK = np.zeros(PIXELS.shape, bool)
MASK[2:6, 10:30, 20:70] = MASK[6, 10:15, 20:30] = True
GRID = homogeneous(Rotation.from_rotvec([0.2, -0.3, 0.1]).as_matrix() * [0.5, 0.6, 4], [10, -20, 30])
REGION = {"SequenceOfUltrasoundRegions": [dicom.region(PIXELS.shape[1:], (0.5, 0.6))]}
SOURCES = {
    "series": lambda path: dicom.save_series(dicom.slices(PIXELS, GRID), path),
    "series scaled by a region": lambda path: dicom.save_series(
        dicom.slices(PIXELS, GRID, PixelSpacing=None, **REGION), path
    ),
    "enhanced": lambda path: dicom.save(dicom.enhanced(PIXELS, GRID), path),
    "enhanced, shuffled": lambda path: dicom.save(
        dicom.enhanced(PIXELS, GRID, [1, 0, 5, 2, 7, 3, 8, 4, 6]), path
    ),
}


def written(scan, mask, folder, **changes):
    write_result(drawn(scan, mask, **changes), scan, folder / "seg.dcm")
    assert errors_in(folder / "seg.dcm") == []
    return pydicom.dcmread(folder / "seg.dcm")


@pytest.mark.parametrize("source", SOURCES)
def test_a_seg_keeps_position_and_volume_and_refers_to_its_source(tmp_path, source):
    scan = read_scan(SOURCES[source](tmp_path / "source"))
    seg = written(scan, MASK, tmp_path)

    (shared,) = seg.SharedFunctionalGroupsSequence
    (measures,) = shared.PixelMeasuresSequence
    steps = np.reshape(shared.PlaneOrientationSequence[0].ImageOrientationPatient, (2, 3))
    steps = steps * np.array(measures.PixelSpacing)[::-1, None]
    points, referred = [], set()
    for frame, groups in zip(seg.pixel_array, seg.PerFrameFunctionalGroupsSequence, strict=True):
        corner = groups.PlanePositionSequence[0].ImagePositionPatient
        points.extend(np.argwhere(frame)[:, ::-1] @ steps + corner)
        referred.add(groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID)
    np.testing.assert_allclose(np.mean(points, axis=0), centroid_lps(MASK, GRID), atol=1e-3)
    voxel_mm3 = np.prod(measures.PixelSpacing) * measures.SpacingBetweenSlices
    assert len(points) * voxel_mm3 == pytest.approx(MASK.sum() * np.linalg.det(GRID), rel=1e-4)
    assert referred == {pydicom.dcmread(file).SOPInstanceUID for file in scan.sources}
    assert (seg.PatientID, seg.StudyInstanceUID, seg.FrameOfReferenceUID) == (
        dicom.PATIENT_ID,
        "2.25.1",
        "2.25.3",
    )
    assert seg.SegmentSequence[0].SegmentedPropertyTypeCodeSequence[0].CodeValue == "41216001"


def test_a_seg_of_one_plain_ultrasound_frame_carries_the_regions_scale(tmp_path):
    scan = read_scan(dicom.save(dicom.dataset(PIXELS[0], **REGION), tmp_path / "source"))
    seg = written(scan, MASK[3], tmp_path)
    np.testing.assert_array_equal(seg.pixel_array, MASK[3])
    assert seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].PixelSpacing == [0.6, 0.5]


def test_a_seg_keeps_the_letters_of_the_patients_name(tmp_path):
    made = dicom.dataset(PIXELS[0], SpecificCharacterSet="ISO_IR 192", PatientName="Größe^Łódź", **REGION)
    assert (
        written(read_scan(dicom.save(made, tmp_path / "source")), MASK[3], tmp_path).PatientName
        == "Größe^Łódź"
    )


def test_a_seg_of_one_slice_lies_where_the_slice_does(tmp_path):
    scan = read_scan(dicom.save(dicom.slices(PIXELS, GRID)[3], tmp_path / "source"))
    (groups,) = written(scan, MASK[3], tmp_path).PerFrameFunctionalGroupsSequence
    position = groups.PlanePositionSequence[0].ImagePositionPatient
    np.testing.assert_allclose(position, transform(GRID, [0, 0, 3]), atol=1e-5)


@pytest.mark.parametrize(
    "made",
    [dicom.enhanced(PIXELS, GRID, frame="Volume"), dicom.dataset(PIXELS[0], StudyInstanceUID="", **REGION)],
)
def test_a_source_that_a_seg_cannot_refer_to_is_written_beside_it(tmp_path, made):
    scan = read_scan(dicom.save(made, tmp_path / "source"))
    seg = written(scan, MASK if scan.pixels.ndim == 3 else MASK[3], tmp_path)
    files = sorted((tmp_path / "seg-ultrasound").iterdir())
    referred = [
        each.ReferencedSOPInstanceUID for each in seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence
    ]
    assert referred == [pydicom.dcmread(file).SOPInstanceUID for file in files]
    np.testing.assert_array_equal(read_scan(files[0].parent).pixels, scan.pixels)
    assert (seg.PatientID, errors_in(files[0])) == (dicom.PATIENT_ID, [])


def test_highdicom_reads_every_structure_with_its_code_and_colour(tmp_path):
    scan = read_scan(SOURCES["series"](tmp_path / "source"))
    rectum = np.roll(MASK, (2, 15), (0, 1))
    others = (Structure("rectum", rectum), Structure("Empty", 0 * MASK), Structure("Prostate", MASK))
    seg = written(scan, MASK, tmp_path, structures=others)
    theirs = hd.seg.segread(tmp_path / "seg.dcm")
    uids = [pydicom.dcmread(file).SOPInstanceUID for file in scan.sources]
    masks = theirs.get_pixels_by_source_instance(uids, assert_missing_frames_are_empty=True)
    np.testing.assert_array_equal(masks, np.stack([MASK, rectum, MASK], axis=-1))
    assert [each.SegmentLabel for each in seg.SegmentSequence] == ["Prostate", "rectum", "Prostate 2"]
    assert theirs.get_segment_description(2).segmented_property_type == codes.SCT.Rectum
    colour = hd.color.CIELabColor.from_dicom_value(seg.SegmentSequence[0].RecommendedDisplayCIELabValue)
    assert colour.to_rgb() == pytest.approx((230, 158, 140), abs=1)


def test_no_other_output_names_the_patient_or_the_source(tmp_path):
    scan = read_scan(SOURCES["series"](tmp_path / "Testpatient"))
    names = [
        "a.nrrd",
        "a.seg.nrrd",
        "a.nii",
        "a.mha",
        "a.stl",
        "a.json",
        "a.csv",
        "Testpatient.pdf",
        "report.png",
    ]
    write_result(drawn(scan, MASK), scan, [tmp_path / name for name in names])
    for name in names:
        content = (tmp_path / name).read_bytes().replace(b"\0", b"")  # a PDF's text is UTF-16
        assert b"Testpatient" not in content
        assert dicom.PATIENT_ID.encode() not in content
