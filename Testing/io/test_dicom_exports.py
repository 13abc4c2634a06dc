"""DICOM as discs and planning systems leave it, and as copies that went wrong do."""

import io
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.fileset import FileSet

from ProstateSegmentationLib import Refusal, read_scan
from ProstateSegmentationLib.io.read import read_raster
from Testing.io import samples
from Testing.io.dicom_samples import PATIENT_ID, dataset, enhanced, item, region, save, save_series, slices

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 60, 80), np.uint8)
GRID = np.diag([0.5, 0.6, 4, 1])
SPACED = {"PixelSpacing": [0.6, 0.5]}


def assert_is_the_volume(scan):
    assert (scan.kind, scan.notes) == ("volume", ())
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    np.testing.assert_allclose(scan.index_to_lps, GRID, atol=1e-4)


def code_of(path, **options):
    with pytest.raises(Refusal) as refusal:
        read_scan(path, **options)
    return refusal.value.doubt.code


def without_pixels(sop_class, modality):
    made = dataset(PIXELS[0], SOPClassUID=sop_class, Modality=modality, SeriesInstanceUID=uid.generate_uid())
    del made[0x00280000:]
    return made


def test_a_series_beside_its_dose_plan_and_structures_is_read(tmp_path):
    save_series(slices(PIXELS, GRID), tmp_path)
    dose = dataset(PIXELS, SOPClassUID=uid.RTDoseStorage, Modality="RTDOSE", SeriesInstanceUID="2.25.8")
    save(dose, tmp_path / "DO001.dcm")
    save(without_pixels(uid.RTPlanStorage, "RTPLAN"), tmp_path / "PL001.dcm")
    save(without_pixels(uid.RTStructureSetStorage, "RTSTRUCT"), tmp_path / "SS001.dcm")
    save(without_pixels("1.3.46.670589.2.5.1.1", "OT"), tmp_path / "private.dcm")
    assert_is_the_volume(read_scan(tmp_path))
    assert [code_of(tmp_path / name) for name in ("SS001.dcm", "PL001.dcm")] == ["is-outline", "no-image"]


def test_a_segmentation_is_not_taken_for_a_scan(tmp_path):
    for order in (range(8), [0, 1, 5]):
        made = enhanced(PIXELS, GRID, order)
        made.Modality = "SEG"
        assert code_of(save(made, tmp_path / "a.dcm")) == "is-outline"


def test_a_disc_is_searched_for_its_ultrasound(tmp_path):
    save_series(slices(PIXELS, GRID), tmp_path / "DICOM" / "PA1" / "ST1" / "SE2")
    magnetic = slices(PIXELS // 2, GRID, Modality="MR", SeriesInstanceUID="2.25.5")
    save_series(magnetic, tmp_path / "DICOM" / "PA1" / "ST0" / "SE1")
    (tmp_path / "VIEWER").mkdir()
    (tmp_path / "VIEWER" / "viewer.exe").write_bytes(b"MZ" + bytes(200))
    assert_is_the_volume(read_scan(tmp_path))
    save_series(slices(PIXELS // 3, GRID, SeriesInstanceUID="2.25.6"), tmp_path / "DICOM" / "PA1" / "SE3")
    assert code_of(tmp_path) == "several-series"
    np.testing.assert_array_equal(read_raster(tmp_path, "2.25.6").array[..., 0], PIXELS // 3)


@pytest.mark.parametrize("other", [{"PatientID": "ID-2"}, {"PatientName": "Someone^Else"}])
def test_two_patients_slices_under_one_series_uid_are_refused(tmp_path, other):
    save_series([*slices(PIXELS, GRID)[:4], *slices(PIXELS, GRID, **other)[4:]], tmp_path)
    assert code_of(tmp_path) == "two-patients"


def test_a_scan_knows_its_patient_and_does_not_print_it(tmp_path):
    scan = read_scan(save_series(slices(PIXELS, GRID), tmp_path))
    assert scan.patient_id == PATIENT_ID and PATIENT_ID not in repr(scan)


def test_a_timed_series_with_a_slice_missing_is_no_cine(tmp_path):
    series = slices(PIXELS, GRID, FrameTime=100)
    assert_is_the_volume(read_scan(save_series(series, tmp_path / "whole")))
    assert code_of(save_series(series[:3] + series[4:], tmp_path / "cut")) == "missing-slices"
    clip = enhanced(PIXELS, GRID, [0, 1, 2, 4, 5, 6, 7])
    clip.FrameTime = 100
    assert code_of(save(clip, tmp_path / "a.dcm")) == "missing-slices"


def test_a_tracked_clip_that_goes_to_and_fro_is_a_cine(tmp_path):
    clip = enhanced(PIXELS, GRID, [0, 1, 2, 1, 0])
    clip.FrameTime = 100
    assert read_scan(save(clip, tmp_path / "a.dcm")).kind == "cine"


def test_without_positions_a_missing_slice_shows_in_the_numbers(tmp_path):
    def series(folder, **attributes):
        made = [dataset(PIXELS[k], InstanceNumber=k + 1, **SPACED, **attributes) for k in (0, 1, 2, 4, 5)]
        return save_series(made, tmp_path / folder)

    assert code_of(series("spaced", SpacingBetweenSlices=4)) == "missing-slices"
    (note,) = read_scan(series("bare"), slice_step_mm=4).notes
    assert "from 3 to 5" in note.cause


def assert_incomplete(folder, sign):
    (note,) = read_scan(folder).notes
    assert note.code == "incomplete-series" and sign in note.cause


@pytest.mark.parametrize("count", ["ImagesInAcquisition", "NumberOfSeriesRelatedInstances", "NumberOfSlices"])
def test_a_copy_that_stopped_early_is_told_by_the_headers_count(tmp_path, count):
    series = slices(PIXELS, GRID, **{count: 8})
    assert_is_the_volume(read_scan(save_series(series, tmp_path / "whole")))
    assert_incomplete(save_series(series[2:], tmp_path / "cut"), "8 images, and only 6")


def test_a_copy_that_stopped_early_is_told_by_its_numbers_or_its_empty_file(tmp_path):
    assert_incomplete(save_series(slices(PIXELS, GRID)[:6], tmp_path / "late"), "numbered from 3")
    folder = save_series(slices(PIXELS, GRID)[2:], tmp_path / "stub")
    (folder / "LOCKFILE").touch()
    assert read_scan(folder).notes == ()
    (folder / "IM6").touch()
    assert_incomplete(folder, "IM6 is empty")


def test_a_copy_that_stopped_early_is_told_by_the_discs_directory(tmp_path):
    disc, study = FileSet(), {"StudyDate": "20200101", "StudyTime": "1200", "StudyID": "1", "SeriesNumber": 1}
    for made in slices(PIXELS, GRID, **study):
        disc.add(pydicom.dcmread(save(made, tmp_path / "a.dcm")))
    disc.write(tmp_path / "disc")
    assert_is_the_volume(read_scan(tmp_path / "disc"))
    shutil.move(next(iter(disc)).path, tmp_path / "a.dcm")
    assert_incomplete(tmp_path / "disc", "8 images, and only 7")


@pytest.mark.parametrize("cut", [128, 132])
def test_a_meta_header_with_no_preamble_is_read(tmp_path, cut):
    for path in save_series(slices(PIXELS, GRID), tmp_path).iterdir():
        path.write_bytes(path.read_bytes()[cut:])
    assert_is_the_volume(read_scan(tmp_path))


def test_flow_frames_among_the_tissue_frames_are_left_out(tmp_path):
    made = enhanced(PIXELS, GRID, np.repeat(range(8), 2))
    made.PixelData = np.stack([255 - PIXELS, PIXELS], axis=1).tobytes()
    for n, groups in enumerate(made.PerFrameFunctionalGroupsSequence):
        groups.ImageDataTypeSequence = [item(DataType=("FLOW_VELOCITY", "TISSUE_INTENSITY")[n % 2])]
    assert_is_the_volume(read_scan(save(made, tmp_path / "a.dcm")))


@pytest.mark.parametrize(
    "syntax",
    [uid.JPEGBaseline8Bit, uid.JPEG2000Lossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.RLELossless],
)
def test_the_compressed_stream_decides_the_layout_of_colour(tmp_path, syntax):
    grey = samples.image().scan.pixels
    colour, path = np.stack([grey] * 3, -1), tmp_path / "a.dcm"
    made = dataset(colour, "RGB", **SPACED)
    if syntax == uid.JPEGLosslessSV1:
        sitk.WriteImage(sitk.GetImageFromArray(colour, isVector=True), path, True, compressor="JPEG")
        made = pydicom.dcmread(path)
    elif syntax in (uid.JPEGLSLossless, uid.RLELossless):
        made.compress(syntax)
    else:
        stream, lossy = io.BytesIO(), syntax == uid.JPEGBaseline8Bit
        Image.fromarray(colour).save(stream, "JPEG" if lossy else "JPEG2000", quality=98, no_jp2=True)
        made.PixelData, made.file_meta.TransferSyntaxUID = encapsulate([stream.getvalue()]), syntax
        made.PhotometricInterpretation = "YBR_FULL_422" if lossy else "RGB"
    made.PlanarConfiguration = 1
    assert abs(read_scan(save(made, path), (0.3, 0.3)).pixels - grey.astype(float)).mean() < 1.5


def test_a_clip_of_the_screen_becomes_a_volume_with_a_step(tmp_path):
    view = region((50, 70), (0.5, 0.6), left=5, top=5)
    path = save(dataset(PIXELS, FrameTime=500, SequenceOfUltrasoundRegions=[view]), tmp_path / "a.dcm")
    scan = read_scan(path, slice_step_mm=4)
    assert_is_the_volume(scan)
    np.testing.assert_allclose(scan.regions[0].index_to_lps, GRID)
