"""A pixel size is taken from the file only where it can be believed."""

import nibabel
import nrrd
import numpy as np
import pytest
from PIL import Image

from ProstateSegmentationLib import Refusal, read_scan
from Testing.io.samples import saved

PICTURE = np.zeros((480, 640), np.uint8)
VOLUME = np.zeros((60, 70, 80), np.uint8)


def assert_asks_for_spacing(path, cause, spacing=None, remedy="spacing"):
    with pytest.raises(Refusal, match=cause) as refusal:
        read_scan(path, spacing)
    assert refusal.value.remedy == remedy


@pytest.mark.parametrize("ending", [".jpg", ".png", ".tif", ".bmp"])
def test_print_resolution_is_never_scale(tmp_path, ending):
    Image.fromarray(PICTURE).save(tmp_path / f"a{ending}", dpi=(96, 96))
    assert_asks_for_spacing(tmp_path / f"a{ending}", "print resolution")


@pytest.mark.parametrize(
    ("pixels", "step_mm", "cause"),
    [
        (PICTURE, 1.0, "placeholder"),
        (np.zeros((176, 256, 256), np.uint8), 1.0, "placeholder"),
        (PICTURE, 25.4 / 96, "96 dpi"),
        (PICTURE, 1000 / 2835, "72 dpi"),
        (PICTURE, 2.0, "far too large"),
        (VOLUME, 0.08, "too small"),
    ],
)
def test_an_implausible_scale_is_refused_until_the_user_gives_one(tmp_path, pixels, step_mm, cause):
    path = saved(tmp_path / "a.nrrd", pixels, np.diag([step_mm] * 3 + [1]))
    assert_asks_for_spacing(path, cause)
    assert read_scan(path, (0.4,) * pixels.ndim).spacing_mm[0] == 0.4


@pytest.mark.parametrize("steps_mm", [(1, 1, 1), (0.3, 0.3, 1), (0.3, 0.3, 5)])
def test_a_volume_of_plausible_size_keeps_its_scale_even_at_1_mm(tmp_path, steps_mm):
    scan = read_scan(saved(tmp_path / "a.nrrd", VOLUME, np.diag([*steps_mm, 1])))
    np.testing.assert_allclose(scan.spacing_mm, steps_mm)
    assert scan.notes == ()


def test_a_volume_that_is_large_at_1_mm_but_not_impossible_is_doubted(tmp_path):
    path = saved(tmp_path / "a.nrrd", np.zeros((81, 88, 118), np.uint8), np.eye(4))
    (note,) = read_scan(path).notes
    assert note.code == "placeholder-scale"
    assert read_scan(path, (1, 1, 1)).notes == ()


def test_a_header_without_spacing_is_not_read_as_1_mm(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME)
    assert_asks_for_spacing(tmp_path / "a.nrrd", "no pixel size")
    header = b"NDims = 3\nDimSize = 80 70 60\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
    (tmp_path / "a.mha").write_bytes(header + VOLUME.tobytes())
    assert_asks_for_spacing(tmp_path / "a.mha", "no pixel size")
    assert_asks_for_spacing(tmp_path / "a.mha", "between its slices", (0.5, 0.5), "slice-step")


def test_stated_units_are_converted_to_mm(tmp_path):
    header = {"space": "LPS", "space directions": np.eye(3) * 0.05, "space origin": [1, 2, 3]}
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME, header | {"space units": ["cm"] * 3})
    np.testing.assert_allclose(read_scan(tmp_path / "a.nrrd").lps([2, 2, 2]), [11, 21, 31])
    nifti = nibabel.Nifti1Image(VOLUME, np.diag([5e-4, 5e-4, 5e-4, 1]))
    nifti.header.set_xyzt_units("meter")
    nifti.to_filename(tmp_path / "a.nii")
    scan = read_scan(tmp_path / "a.nii")
    np.testing.assert_allclose(scan.spacing_mm, 0.5, rtol=1e-5)
    assert not scan.notes


def test_the_users_spacing_keeps_origin_and_directions(tmp_path):
    grid = np.array([[0, -2, 0, 5], [2, 0, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1.0]])
    path = saved(tmp_path / "a.nrrd", VOLUME, grid)
    np.testing.assert_allclose(read_scan(path, (0.5, 0.6, 0.7)).lps([1, 1, 1]), [4.4, 6.5, 7.7])
    np.testing.assert_allclose(read_scan(path, (0.5, 0.6)).spacing_mm, [0.5, 0.6, 3])


@pytest.mark.parametrize(
    "spacing", [(0, 1, 1), (-1, 1, 1), (np.nan, 1, 1), (1,), "fine", (300,) * 3, (4,) * 3]
)
def test_a_users_spacing_that_cannot_be_one_is_refused(tmp_path, spacing):
    assert_asks_for_spacing(saved(tmp_path / "a.nrrd", VOLUME, np.eye(4)), "pixel size", spacing)


@pytest.mark.parametrize(("pixdim", "sform", "used"), [(0.8, 1, 0.8), (1, 0.8, 0.8), (0.5, 0.8, 0.5)])
def test_pixdim_against_sform_is_said_and_the_placeholder_loses(tmp_path, pixdim, sform, used):
    nifti = nibabel.Nifti1Image(VOLUME, np.diag([sform] * 3 + [1.0]))
    nifti.header["pixdim"][1:4] = pixdim
    nifti.to_filename(tmp_path / "a.nii")
    scan = read_scan(tmp_path / "a.nii")
    np.testing.assert_allclose(scan.spacing_mm, used, rtol=1e-6)
    (note,) = scan.notes
    assert "pixdim" in note.cause and "sform" in note.cause and note.remedy == "spacing"
    assert read_scan(tmp_path / "a.nii", (0.6,) * 3).notes == ()


def test_a_slice_spacing_that_the_header_leaves_out_is_not_read_as_1_mm(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME, {"spacings": [0.5, 0.5, np.nan]})
    nifti = bytearray(nibabel.Nifti1Image(VOLUME, None).to_bytes())
    nifti[80:92] = np.float32([0.5, 0.5, 0]).tobytes()
    (tmp_path / "a.nii").write_bytes(nifti)
    for name in ("a.nrrd", "a.nii"):
        assert_asks_for_spacing(tmp_path / name, "between its slices", remedy="slice-step")
        np.testing.assert_allclose(read_scan(tmp_path / name, slice_step_mm=2).spacing_mm, [0.5, 0.5, 2])
        np.testing.assert_allclose(read_scan(tmp_path / name, (0.5, 0.5, 2)).spacing_mm, [0.5, 0.5, 2])


def test_the_sform_gives_a_slice_spacing_that_pixdim_leaves_at_1_mm(tmp_path):
    nifti = nibabel.Nifti1Image(VOLUME, np.diag([0.5, 0.5, 2.5, 1]))
    nifti.header["pixdim"][3] = 1
    nifti.to_filename(tmp_path / "a.nii")
    np.testing.assert_allclose(read_scan(tmp_path / "a.nii").spacing_mm, [0.5, 0.5, 2.5], rtol=1e-6)


@pytest.fixture
def clip(tmp_path):
    nrrd.write(
        str(tmp_path / "a.nrrd"),
        VOLUME.T,
        {"kinds": ["domain", "domain", "time"], "spacings": [0.5, 0.6, 40]},
    )
    return tmp_path / "a.nrrd"


def test_a_slice_step_makes_a_volume_of_a_cine(clip):
    for spacing, steps_mm in ((None, [0.5, 0.6, 2]), ((0.4, 0.4), [0.4, 0.4, 2]), ((0.4, 0.4, 2),) * 2):
        scan = read_scan(clip, spacing, slice_step_mm=2)
        assert (scan.kind, scan.step_stated, scan.notes) == ("volume", True, ())
        np.testing.assert_allclose(scan.spacing_mm, steps_mm)


def test_a_slice_step_does_not_vouch_for_the_files_pixel_size(tmp_path):
    with pytest.raises(Refusal, match="placeholder"):
        read_scan(saved(tmp_path / "a.nrrd", np.stack([PICTURE] * 9), np.eye(4)), slice_step_mm=5)


def test_a_third_number_of_the_spacing_is_never_dropped_in_silence(tmp_path, clip):
    (note,) = read_scan(clip, (0.5, 0.5, 2)).notes
    assert (note.code, note.remedy) == ("unused-step", "slice-step")
    (note,) = read_scan(saved(tmp_path / "b.nrrd", PICTURE, np.eye(4)), (0.2, 0.2, 5)).notes
    assert "single picture" in note.cause


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"slice_step_mm": 0}, "bad-step"),
        ({"slice_step_mm": np.nan}, "bad-step"),
        ({"slice_step_mm": 50}, "no-step"),
        ({"slice_step_mm": 2, "cine": True}, "cine-with-step"),
        ({"slice_step_mm": 2, "spacing": (0.5, 0.5, 3)}, "two-steps"),
    ],
)
def test_a_step_that_cannot_be_is_refused(clip, options, code):
    with pytest.raises(Refusal) as refusal:
        read_scan(clip, **options)
    assert refusal.value.doubt.code == code


def test_one_picture_takes_no_step(tmp_path):
    with pytest.raises(Refusal, match="single picture"):
        read_scan(saved(tmp_path / "a.nrrd", PICTURE, np.diag([0.2, 0.2, 1, 1])), slice_step_mm=5)
