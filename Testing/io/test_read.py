"""Kinds, axes, colour and orientation codes of files and of arrays in memory."""

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image

from ProstateSegmentationLib import Refusal, read_scan
from ProstateSegmentationLib.io.intake import scan_from_array
from ProstateSegmentationLib.io.read import read_raster
from ProstateSegmentationLib.io.write import write_result
from Testing.io.samples import drawn, itk_geometry, saved

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 40, 50), np.uint8)
GRID = np.diag([0.7, 0.8, 0.9, 1])


def test_pixels_are_indexed_as_simpleitk_indexes_them(tmp_path):
    scan = read_scan(str(saved(tmp_path / "a.nii.gz", PIXELS, GRID)))
    assert scan.kind == "volume"
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    np.testing.assert_allclose(scan.index_to_lps, GRID, atol=1e-6)
    assert scan.to_patient is None
    assert scan.notes == ()


def test_a_picture_has_its_first_pixel_at_the_origin_and_y_down(tmp_path):
    Image.fromarray(PIXELS[0]).save(tmp_path / "a.bmp")
    scan = read_scan(tmp_path / "a.bmp", spacing=(0.5, 0.6))
    assert scan.kind == "image"
    np.testing.assert_array_equal(scan.pixels, PIXELS[0])
    np.testing.assert_allclose(scan.lps([10, 20, 0]), [5, 12, 0])


def test_a_packed_nifti_is_not_taken_for_the_plain_one_beside_it(tmp_path):
    saved(tmp_path / "a.nii", 255 - PIXELS, GRID)
    np.testing.assert_array_equal(read_scan(saved(tmp_path / "a.nii.gz", PIXELS, GRID)).pixels, PIXELS)


@pytest.mark.parametrize("order", ["<", ">"])
def test_nan_in_a_nifti_of_decibels_becomes_the_darkest_echo_not_zero(tmp_path, order):
    decibels = np.where(PIXELS == 7, np.nan, PIXELS / 4 - 64).astype(np.float32)
    nibabel.Nifti1Image(decibels.T, GRID, nibabel.Nifti1Header(endianness=order)).to_filename(
        tmp_path / "a.nii.gz"
    )
    np.testing.assert_array_equal(read_scan(tmp_path / "a.nii.gz").pixels, np.nan_to_num(decibels, nan=-64))


@pytest.mark.parametrize(
    ("name", "kind", "channels"),
    [
        ("a.tif", "int8", 1),
        ("a.tif", "int16", 1),
        ("a.tif", "float32", 1),
        ("a.tif", "uint16", 3),
        ("a.png", "uint16", 3),
    ],
)
def test_a_picture_keeps_its_sign_and_all_its_bits(tmp_path, name, kind, channels):
    levels = (PIXELS[0].astype(int) - (0 if kind == "uint16" else 128)).astype(kind)
    saved(tmp_path / name, np.stack([levels] * channels, -1).squeeze(), GRID, colour=channels > 1)
    np.testing.assert_array_equal(read_scan(tmp_path / name, (1, 1)).pixels, levels)


@pytest.mark.parametrize("kind", ["uint8", "uint16", "uint32"])
def test_an_unsigned_tiff_keeps_its_order_of_brightness(tmp_path, kind):
    levels = PIXELS[0].astype(kind) * (np.iinfo(kind).max // 255)
    tifffile.imwrite(tmp_path / "a.tif", levels)
    np.testing.assert_array_equal(read_scan(tmp_path / "a.tif", (1, 1)).pixels, levels)
    if kind != "uint32":  # which pillow refuses
        tifffile.imwrite(tmp_path / "a.tif", ~levels, photometric="miniswhite")
        np.testing.assert_array_equal(read_scan(tmp_path / "a.tif", (1, 1)).pixels, levels)


@pytest.mark.parametrize("shear", [0.002, 0.3])
def test_a_nifti_with_rounded_or_sheared_axes_keeps_them(tmp_path, shear):
    grid = GRID + np.array([[0, 0, 0, 5], [0, 0, shear, 6], [0, 0, 0, 7], [0, 0, 0, 0]])
    nibabel.Nifti1Image(PIXELS.T, np.diag([-1, -1, 1, 1]) @ grid).to_filename(tmp_path / "a.nii.gz")
    scan = read_scan(tmp_path / "a.nii.gz")
    np.testing.assert_allclose(scan.index_to_lps, grid, atol=1e-5)
    assert scan.notes == ()
    if shear < 0.01:
        write_result(drawn(scan, PIXELS > 250), scan, tmp_path / "b.nii")
        np.testing.assert_allclose(itk_geometry(sitk.ReadImage(tmp_path / "b.nii")), grid, atol=2e-3)


def test_frames_that_the_file_calls_slices_are_a_cine_if_the_user_says_so(tmp_path):
    path = saved(tmp_path / "a.mha", PIXELS, np.eye(4))
    with pytest.raises(Refusal, match="between its slices"):
        read_scan(path, (0.7, 0.8))
    scan = read_scan(path, (0.7, 0.8), cine=True)
    assert (scan.kind, scan.size.tolist()) == ("cine", [50, 40, 1])


def test_a_jpeg_named_png_is_read(tmp_path):
    Image.fromarray(PIXELS[0]).save(tmp_path / "a.png", "JPEG")
    assert read_scan(tmp_path / "a.png", (1, 1)).pixels.shape == (40, 50)


def test_a_detached_header_lists_its_data_file_as_a_source(tmp_path):
    scan = read_scan(saved(tmp_path / "a.mhd", PIXELS, GRID))
    assert [source.name for source in scan.sources] == ["a.mhd", "a.raw"]


@pytest.mark.parametrize("kind", ["time", "list"])
def test_a_nrrd_axis_of_time_is_never_space_even_with_three_spacings(tmp_path, kind):
    header = {"kinds": ["domain", "domain", kind], "spacings": [0.7, 0.8, 40]}
    nrrd.write(str(tmp_path / "a.nrrd"), PIXELS.T, header)
    for spacing in (None, (0.7, 0.8, 0.9)):
        scan = read_scan(tmp_path / "a.nrrd", spacing)
        assert scan.kind == "cine"
        assert scan.size[2] == 1
        np.testing.assert_array_equal(scan.pixels, PIXELS)


def test_a_sequence_of_three_frames_is_not_taken_for_colour(tmp_path):
    header = {"kinds": ["list", "domain", "domain"], "spacings": [np.nan, 0.7, 0.8]}
    nrrd.write(str(tmp_path / "a.nrrd"), PIXELS[:3].transpose(0, 2, 1), header)
    np.testing.assert_array_equal(read_scan(tmp_path / "a.nrrd").pixels, PIXELS[:3])


def test_tiff_pages_are_a_cine_or_a_volume_as_the_spacing_says(tmp_path):
    first, *others = map(Image.fromarray, PIXELS)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[*others, first.resize((5, 4))])
    assert read_scan(tmp_path / "a.tif", (0.7, 0.8)).kind == "cine"
    np.testing.assert_array_equal(read_scan(tmp_path / "a.tif", (0.7, 0.8, 0.9)).pixels, PIXELS)
    with pytest.raises(Refusal, match="slices or moments"):
        read_scan(tmp_path / "a.tif")


def test_a_volume_with_numpys_trailing_axis_is_a_volume(tmp_path):
    made = sitk.GetImageFromArray(PIXELS[..., None], isVector=False)
    made.SetSpacing([1, 0.7, 0.8, 0.9])
    sitk.WriteImage(made, str(tmp_path / "a.nrrd"))
    scan = read_scan(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    np.testing.assert_allclose(scan.index_to_lps, GRID)


def test_several_volumes_are_no_scan_but_are_channels_of_a_label(tmp_path):
    stacked = np.stack([PIXELS.T, PIXELS.T // 2, PIXELS.T // 3], axis=-1)
    nibabel.Nifti1Image(stacked, GRID).to_filename(tmp_path / "a.nii")
    with pytest.raises(Refusal, match="3 volumes"):
        read_scan(tmp_path / "a.nii")
    np.testing.assert_array_equal(read_raster(tmp_path / "a.nii").array[..., 1], PIXELS // 2)


def test_an_array_of_integers_is_not_copied():
    scan = scan_from_array(PIXELS[:1], GRID)
    assert scan.kind == "image"
    assert np.shares_memory(scan.pixels, PIXELS)


def test_grey_stored_as_colour_keeps_its_levels():
    np.testing.assert_array_equal(
        scan_from_array(np.stack([PIXELS] * 4, -1), GRID, colour=True).pixels, PIXELS
    )


def test_missing_values_become_the_darkest_echo_and_the_callers_array_is_kept():
    pixels = PIXELS - np.float32(300)
    pixels[0, 0, :3] = np.nan, np.inf, -np.inf
    assert scan_from_array(pixels, GRID).pixels[0, 0, :3].tolist() == [-300] * 3
    assert np.isnan(pixels[0, 0, 0])


@pytest.mark.parametrize(("marker", "level"), [(-32768, 0), (32767, 255)])
def test_a_padding_value_or_white_far_beyond_the_echoes_is_brought_to_their_range(marker, level):
    pixels = PIXELS.astype(np.int16)
    assert np.shares_memory(scan_from_array(pixels, GRID).pixels, pixels)
    pixels[:, 1:4] = marker
    tamed = scan_from_array(pixels, GRID).pixels
    assert (tamed[:, 1:4] == level).all()
    np.testing.assert_array_equal(tamed[:, 4:], PIXELS[:, 4:])


@pytest.mark.parametrize(
    ("pixels", "grid", "cause"),
    [
        (np.full((40, 50), np.nan), GRID, "blank"),
        (PIXELS.astype(complex), GRID, "complex"),
        (PIXELS[0, 0], GRID, "shape"),
        (PIXELS[:0], GRID, "too small"),
        (PIXELS[0, :2], GRID, "too small"),
        (PIXELS, GRID * np.nan, "not numbers"),
        (PIXELS, GRID[:, [0, 0, 2, 3]], "parallel"),
        (PIXELS, None, "no pixel size"),
        (np.broadcast_to(np.uint8(0), (1025, 1024, 1024)), GRID, "size limit"),
    ],
)
def test_an_unusable_array_is_refused_with_its_cause(pixels, grid, cause):
    with pytest.raises(Refusal, match=cause):
        scan_from_array(pixels, grid)


def test_an_orientation_code_says_where_the_axes_run_whatever_the_header_claims():
    scan = scan_from_array(PIXELS, GRID[:, [1, 2, 0, 3]] * [1, -1, 1, 1], orientation="ila")
    runs = scan.to_patient @ scan.index_to_lps[:3, :3] / scan.spacing_mm
    np.testing.assert_allclose(runs.T, [[0, 0, -1], [1, 0, 0], [0, -1, 0]], atol=1e-12)


@pytest.mark.parametrize("code", ["LA", "LAI"])
def test_a_picture_takes_two_letters_or_three(code):
    np.testing.assert_allclose(
        scan_from_array(PIXELS[0], GRID, orientation=code).to_patient, np.diag([1, -1, -1])
    )


@pytest.mark.parametrize("code", ["LP", "LRS", "XYZ", "LPSI", ""])
def test_a_code_that_names_no_three_directions_is_refused(code):
    with pytest.raises(Refusal, match="not an orientation") as refusal:
        scan_from_array(PIXELS, GRID, orientation=code)
    assert refusal.value.remedy == "orientation"
