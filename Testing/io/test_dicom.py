"""DICOM: order, scale, regions, encodings, and folders as they are really exported."""

import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal, read_scan, segment
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.pipeline.screen import ScreenView
from Testing.io.dicom_samples import artemis, dataset, enhanced, item, region, save, save_series, slices
from Testing.io.samples import itk_geometry, saved

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 60, 80), np.uint8)
GRID = homogeneous(Rotation.from_rotvec([0.2, -0.3, 0.1]).as_matrix() * [0.5, 0.6, 4], [10, -20, 30])
SPACED = {"PixelSpacing": [0.6, 0.5]}


@pytest.fixture
def read(tmp_path):
    return lambda made, *options: read_scan(save(made, tmp_path / "a.dcm"), *options)


def assert_is_the_volume(scan, grid=GRID):
    assert scan.kind == "volume"
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    np.testing.assert_allclose(scan.index_to_lps, grid, atol=1e-4)


def test_a_series_is_ordered_by_position_as_simpleitk_orders_it(tmp_path):
    folder = save_series(slices(PIXELS, GRID, SOPClassUID=uid.CTImageStorage), tmp_path)
    theirs = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert_is_the_volume(read_scan(folder), itk_geometry(theirs))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(theirs), PIXELS)


def test_an_export_with_its_clutter_and_wrapping_folders_is_read(tmp_path):
    folder = save_series(slices(PIXELS, GRID), tmp_path / "patient" / "study")
    for name in ("DICOMDIR", ".DS_Store", "._IM0.dcm", "README.txt", "Thumbs.db"):
        (folder / name).write_text("clutter")
    shutil.copy(folder / "IM3", folder / "IM3 - Copy")
    save(dataset(PIXELS, Modality="SEG", SeriesInstanceUID="2.25.9"), folder / "prostate.dcm")
    assert_is_the_volume(read_scan(tmp_path))


def test_slices_with_a_tilt_keep_their_positions(tmp_path):
    sheared = GRID.copy()
    sheared[:3, 2] += GRID[:3, 1]
    assert_is_the_volume(read_scan(save_series(slices(PIXELS, sheared), tmp_path)), sheared)


@pytest.mark.parametrize("by", ["SliceLocation", "SpacingBetweenSlices"])
def test_stepper_slices_without_positions_are_placed_by_what_they_have(tmp_path, by):
    datasets = [
        dataset(plane, InstanceNumber=k + 1, **SPACED, **{by: 5 * k if by == "SliceLocation" else 5})
        for k, plane in enumerate(PIXELS)
    ]
    assert_is_the_volume(read_scan(save_series(datasets, tmp_path)), np.diag([0.5, 0.6, 5, 1]))


def test_slices_with_only_a_thickness_need_the_users_spacing(tmp_path):
    datasets = [
        dataset(plane, InstanceNumber=k, SliceThickness=1, **SPACED) for k, plane in enumerate(PIXELS)
    ]
    with pytest.raises(Refusal, match="slices or moments"):
        read_scan(save_series(datasets, tmp_path))
    assert_is_the_volume(read_scan(tmp_path, (0.5, 0.6, 5)), np.diag([0.5, 0.6, 5, 1]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda series: series.pop(3), "missing"),
        (lambda series: series.extend(slices(255 - PIXELS, GRID)), "several volumes"),
        (lambda series: series[0].update({"SeriesInstanceUID": "2.25.7"}), "2 DICOM series"),
        (lambda series: series[0].update({"ImageOrientationPatient": [0, 1, 0, 0, 0, 1]}), "not parallel"),
        (lambda series: series[0].update({"PixelSpacing": [0.7, 0.7]}), "changes from frame to frame"),
        (lambda series: series.append(dataset(PIXELS)), "choose one file"),
    ],
)
def test_a_folder_that_is_not_one_whole_volume_is_refused(tmp_path, change, cause):
    series = slices(PIXELS, GRID)
    change(series)
    with pytest.raises(Refusal, match=cause):
        read_scan(save_series(series, tmp_path))


@pytest.mark.parametrize("kept_bytes", [0, 140, 400, -100])
def test_a_truncated_end_slice_is_not_silently_left_out(tmp_path, kept_bytes):
    *_, last = [save(made, tmp_path / f"{k}.dcm") for k, made in enumerate(slices(PIXELS, GRID))]
    last.write_bytes(last.read_bytes()[:kept_bytes])
    with pytest.raises(Refusal, match="corrupt"):
        read_scan(tmp_path)


def test_each_slices_own_rescaling_is_applied(tmp_path):
    series = slices(PIXELS, GRID)
    halved = slices(PIXELS * np.uint16(2) + 10, GRID, RescaleSlope=0.5, RescaleIntercept=-5)
    assert_is_the_volume(read_scan(save_series([*series[:4], *halved[4:]], tmp_path)))


def test_an_enhanced_volumes_shuffled_frames_are_sorted(read):
    assert_is_the_volume(read(enhanced(PIXELS, GRID, order=[1, 0, 5, 2, 7, 3, 4, 6])))


def test_an_enhanced_volume_keeps_its_own_descending_order(read):
    descending = GRID * [1, 1, -1, 1]
    assert_is_the_volume(read(enhanced(PIXELS, descending)), descending)


@pytest.mark.parametrize("timing", [{}, {"FrameTime": 40, "SpacingBetweenSlices": 1, "SliceThickness": 1}])
def test_a_cines_time_is_never_space(read, timing):
    for spacing in (None, (0.5, 0.6, 1)):
        assert read(dataset(PIXELS, **SPACED, **timing), spacing).kind == "cine"


def test_untimed_frames_with_a_thickness_are_what_the_user_says(read):
    made = dataset(PIXELS, SliceThickness=4, **SPACED)
    with pytest.raises(Refusal, match="slices or moments"):
        read(made)
    assert [read(made, spacing).kind for spacing in ((0.5, 0.6, 4), (0.5, 0.6))] == ["volume", "cine"]


def test_a_screen_clip_from_an_artemis_is_no_volume(read):
    made = artemis(PIXELS)
    made.SequenceOfUltrasoundRegions = [region(PIXELS.shape[1:], 0.5)]
    assert read(made).kind == "cine"


def test_enhanced_frames_in_one_place_are_no_volume_despite_a_slice_spacing(read):
    made = enhanced(PIXELS, GRID * [1, 1, 0, 1])
    made.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].SpacingBetweenSlices = 4
    with pytest.raises(Refusal, match="slices or moments"):
        read(made)
    for moment, groups in enumerate(made.PerFrameFunctionalGroupsSequence):
        groups.FrameContentSequence = [item(TemporalPositionIndex=moment + 1)]
    assert read(made).kind == "cine"


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_compressed_frames_are_decoded(read, syntax):
    made = dataset(PIXELS // 4, **SPACED)
    made.compress(syntax)
    np.testing.assert_array_equal(read(made).pixels, PIXELS // 4)


def test_lossless_jpeg_is_decoded(tmp_path):
    made = sitk.GetImageFromArray(PIXELS[0])
    sitk.WriteImage(made, str(tmp_path / "a.dcm"), True, compressor="JPEG")
    assert pydicom.dcmread(tmp_path / "a.dcm").file_meta.TransferSyntaxUID == uid.JPEGLosslessSV1
    np.testing.assert_array_equal(read_scan(tmp_path / "a.dcm", (0.5, 0.5)).pixels, PIXELS[0])


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[0]])
def test_what_simpleitk_writes_keeps_its_scale(tmp_path, pixels):
    scan = read_scan(saved(tmp_path / "a.dcm", pixels, np.diag([0.5, 0.6, 4, 1])))
    np.testing.assert_array_equal(scan.pixels, pixels)
    np.testing.assert_allclose(scan.spacing_mm[: pixels.ndim], [0.5, 0.6, 4][: pixels.ndim])


def test_video_compression_is_refused_by_name(read):
    made = dataset(PIXELS, **SPACED)
    made.compress(uid.RLELossless)
    made.file_meta.TransferSyntaxUID = uid.MPEG4HP41
    with pytest.raises(Refusal, match=r"MPEG-4.*uncompressed"):
        read(made)


def test_a_dataset_without_preamble_is_read(tmp_path):
    made = dataset(PIXELS[0], **SPACED)
    del made.file_meta
    made.save_as(tmp_path / "bare", implicit_vr=True, little_endian=True)
    np.testing.assert_array_equal(read_scan(tmp_path / "bare").pixels, PIXELS[0])


@pytest.mark.parametrize(("kind", "bits"), [(np.uint16, 12), (np.int16, 16)])
def test_monochrome1_is_inverted(read, kind, bits):
    pixels = read(dataset((2000 - PIXELS[0].astype(int)).astype(kind), "MONOCHROME1", bits, **SPACED)).pixels
    np.testing.assert_array_equal(pixels - pixels.min(), PIXELS[0])


def test_another_modality_is_said(read):
    (note,) = read(dataset(PIXELS[0], Modality="MR", **SPACED), (0.5, 0.5)).notes
    assert "MR, not ultrasound" in note.cause


def screen(*regions, **attributes):
    return dataset(PIXELS[0], SequenceOfUltrasoundRegions=list(regions), **attributes)


def test_a_region_is_in_centimetres_and_beats_a_placeholder(read):
    scan = read(screen(region((60, 80), (0.5, 0.6)), PixelSpacing=[1, 1]))
    np.testing.assert_allclose(scan.spacing_mm[:2], [0.5, 0.6])


def test_a_doppler_trace_and_a_colour_box_are_no_views_of_their_own(read):
    trace = region((50, 80), 9, top=10, PhysicalUnitsXDirection=4, PhysicalUnitsYDirection=7)
    scan = read(screen(trace, region((10, 10), 0.5, 20, 20), region((50, 50), 0.5, 5, 2)))
    assert [(each.columns, each.rows) for each in scan.regions] == [(range(5, 55), range(2, 52))]
    np.testing.assert_array_equal(ScreenView.clicked(scan, None).scan.pixels, PIXELS[0, 2:52, 5:55])


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (screen(), "no pixel size"),
        (screen(NominalScannedPixelSpacing=[0.5, 0.5], PixelAspectRatio=[500, 500]), "no pixel size"),
        (screen(PixelSpacing=[0, 0]), "no pixel size"),
        (screen(region((60, 80), 0.5, PhysicalUnitsXDirection=0)), "no pixel size"),
        (screen(region((60, 80), 0.5), PixelSpacing=[0.7, 0.7]), "disagree"),
        (screen(region((120, 160), 0.5)), "resized"),
        (artemis(PIXELS, aspect_um=1), "no voxel size"),
    ],
)
def test_an_unknown_scale_asks_for_spacing(read, made, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        read(made)
    assert refusal.value.remedy == "spacing"
    assert read(made, (0.5, 0.5, 0.5)).spacing_mm[0] == 0.5


def test_the_clicked_region_gives_the_scale(read):
    scan = read(screen(region((60, 40), 0.5), region((60, 38), 0.8, left=42)))
    for ijk, pixel_mm, columns in (([20, 30, 0], 0.5, slice(40)), ([60, 30, 0], 0.8, slice(42, 80))):
        assert scan.region_at(ijk).spacing_mm[0] == pytest.approx(pixel_mm)
        view = ScreenView.clicked(scan, scan.lps(ijk)).scan
        np.testing.assert_array_equal(view.pixels, PIXELS[0, :, columns])
        np.testing.assert_allclose(view.lps([0, 1, 0]), np.array([columns.start or 0, 1, 0]) * pixel_mm)


@pytest.mark.parametrize(
    ("click", "cause"), [(None, "not clear which"), ((25, 10), "not clear which"), ((25, 90), "outside")]
)
def test_a_click_that_picks_no_one_region_is_refused(read, click, cause):
    scan = read(screen(region((60, 40), 0.8), region((60, 38), 0.5, left=42)))
    with pytest.raises(Refusal, match=cause):
        segment(scan, click)
