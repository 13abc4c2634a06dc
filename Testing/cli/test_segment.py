"""prostate-seg segment: clicks in each frame, each kind of scan, and its outputs."""

import csv
import json

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.model_file import BUNDLED_FOLDER
from ProstateSegmentationLib.io.write import write_labelled
from Testing.io import dicom_samples as dicom
from Testing.io.forms import FORMS
from Testing.io.samples import (
    PIXEL_MM,
    VOXEL_MM,
    cine,
    clean_result,
    image,
    rearranged,
    saved,
    saved_sample,
    volume,
)


def mask_in(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path)) > 0


def figures_of(ran):
    assert (ran.status, ran.err) == (0, "")
    return json.loads(ran.out)


@pytest.mark.parametrize("frame", ["--lps", "--ras", "--ijk"])
def test_the_centre_and_boundary_points_are_in_the_named_frame(command, tmp_path, frame):
    shift = homogeneous(np.eye(3), [-200, 50, -30])
    stored = rearranged(
        volume().scan.pixels, shift @ volume().scan.index_to_lps, (1, 2, 0), (True, False, False)
    )
    scan = psl.read_scan(saved(tmp_path / "a.nrrd", *stored))
    surface = clean_result(volume).surface.vertices
    points = np.array([volume().center_lps, *surface[surface.argmax(axis=0)[[0, 2]]]]) + shift[:3, 3]
    center, first, second = {"--lps": points, "--ras": points * [-1, -1, 1], "--ijk": scan.ijk(points)}[frame]

    figures = figures_of(
        command(
            "segment",
            "--boundary",
            *first,
            frame,
            *center,
            "a.nrrd",
            "--boundary",
            *second,
            "-o",
            "b.nrrd",
            "--json",
        )
    )

    np.testing.assert_allclose([figures["center_lps"], *figures["boundary_lps"]], points, atol=1e-3)
    assert sitk.ReadImage("b.nrrd").IsSameImageGeometryAs(sitk.ReadImage("a.nrrd"))
    expected = psl.segment(scan, points[0], boundary_lps=points[1:])
    assert dice(mask_in("b.nrrd"), expected.mask) > 0.999
    assert figures["volume_ml"] == pytest.approx(expected.volume_ml, abs=0.05)


def test_without_a_click_every_named_output_is_written_and_the_volume_printed(command, tmp_path):
    names = ["a.nii.gz", "a.seg.nrrd", "a.stl", "a.json", "a.csv", "a.pdf"]
    outputs = [word for name in names for word in ("-o", f"out/{name}")]
    ran = command("segment", saved_sample(volume, tmp_path / "scan.nrrd"), *outputs)
    assert ran.status == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(names)
    assert f"Volume: {json.loads((tmp_path / 'out/a.json').read_text())['volume_ml']:.0f} mL" in ran.out
    assert dice(mask_in("out/a.nii.gz"), clean_result(volume).mask) > 0.93


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(("frame", "scale"), [("--lps", 1), ("--ras", -1), ("--ijk", 1 / PIXEL_MM)])
def test_a_picture_takes_two_numbers_or_three(command, frame, scale, count):
    Image.fromarray(image().scan.pixels).save("a.png")
    click = (f"{value:e}" for value in scale * image().center_lps[:count])
    ran = command("segment", "a.png", "--spacing", PIXEL_MM, PIXEL_MM, frame, *click, "-o", "b.png", "--json")
    figures = figures_of(ran)
    assert (figures["volume_ml"], figures["method"]) == (None, "aam")
    assert figures["area_mm2"] == pytest.approx(clean_result(image).area_mm2, rel=1e-3)
    assert dice(mask_in("b.png"), clean_result(image).mask) > 0.999


def test_indices_are_in_the_files_own_order_where_its_first_axis_holds_one_pixel(command, tmp_path):
    saved(tmp_path / "a.nrrd", image().scan.pixels[..., None], image().scan.index_to_lps[:, [2, 0, 1, 3]])
    i, j, _ = image().center_lps / PIXEL_MM
    figures = figures_of(command("segment", "a.nrrd", "--ijk", 0, i, j, "--json"))
    np.testing.assert_allclose(figures["center_lps"], image().center_lps, atol=1e-3)


def test_a_pixel_of_a_split_screen_picks_its_region_and_that_scale_is_written(command, tmp_path):
    made = FORMS["image: dicom second region of a split screen"][1](tmp_path)
    ijk = (image().center_lps + made.moved[:3, 3]) / PIXEL_MM
    figures = figures_of(
        command("segment", made.path, "--ijk", *ijk, "-o", "b.nrrd", "-o", "b.dcm", "--json")
    )
    assert figures["area_mm2"] == pytest.approx(clean_result(image).area_mm2, rel=0.01)
    assert sitk.ReadImage("b.nrrd").GetSpacing()[:2] == pytest.approx([PIXEL_MM] * 2)
    assert dice(mask_in("b.nrrd")[0, :, -image().mask.shape[1] :], clean_result(image).mask) > 0.99


def test_a_cine_is_followed_both_ways_from_the_clicked_frame(command):
    write_labelled(cine(), "a.nrrd", "truth.nrrd")
    i, j, _ = cine().center_lps / PIXEL_MM
    figures = figures_of(command("segment", "a.nrrd", "--ijk", i, j, 2, "-o", "b.nrrd", "--json"))
    areas = mask_in("b.nrrd").sum(axis=(1, 2)) * PIXEL_MM**2
    assert [frame["area_mm2"] for frame in figures["frames"]] == pytest.approx(areas, abs=0.01)
    assert (figures["volume_ml"], figures["area_mm2"]) == (None, pytest.approx(areas[2], abs=0.01))
    assert dice(mask_in("b.nrrd"), cine().mask) > 0.85


def test_aam_on_a_volume_gives_one_slice_and_with_stack_a_surface(command, tmp_path):
    line = ["segment", saved_sample(volume, tmp_path / "a.nrrd"), "--lps", *volume().center_lps, "--json"]
    one = figures_of(command(*line, "--method", "aam", "-o", "one.nrrd"))
    assert (one["volume_ml"], len(one["slices"]), mask_in("one.nrrd").any(axis=(1, 2)).sum()) == (None, 1, 1)
    assert "as a stack" in command(*line, "--method", "aam", "-o", "one.stl").err

    stack = figures_of(command(*line, "--stack", "-o", "stack.nrrd", "-o", "stack.stl"))
    assert len(stack["slices"]) == mask_in("stack.nrrd").any(axis=(1, 2)).sum() > 20
    facets = np.fromfile("stack.stl", [("normal", "3f4"), ("corners", "(3,3)f4"), ("", "u2")], offset=84)
    assert np.linalg.det(facets["corners"].astype(float)).sum() / 6000 == pytest.approx(
        stack["volume_ml"], rel=0.02
    )


@pytest.mark.parametrize(("sample", "method"), [(image, "aam"), (volume, "deformable")])
def test_the_preset_and_the_model_reach_the_method(command, tmp_path, sample, method):
    line = ["segment", saved_sample(sample, tmp_path / "a.nrrd"), "--lps", *sample().center_lps, "--json"]
    figures = figures_of(command(*line, "--preset", "paper", "--model", BUNDLED_FOLDER / f"{method}.npz"))
    assert (figures["method"], figures["preset"]) == (method, "paper")
    assert "damaged" in command(*line, "--model", "a.nrrd").err


def test_a_model_file_brings_its_own_method(command, tmp_path):
    line = ["segment", saved_sample(volume, tmp_path / "a.nrrd"), "--lps", *volume().center_lps, "--json"]
    assert figures_of(command(*line, "--model", BUNDLED_FOLDER / "aam.npz"))["method"] == "aam"


@pytest.mark.parametrize("typed", [["41.5,31,36"], ["41.5,", "31,", "36"], ["41.5, 31, 36"]])
def test_a_point_may_be_pasted_with_its_commas(command, tmp_path, typed):
    ran = command("segment", "--lps", *typed, saved_sample(volume, tmp_path / "a.nrrd"), "--json")
    assert figures_of(ran)["center_lps"] == [41.5, 31, 36]


def test_a_scan_named_as_the_output_by_a_slip_is_kept(command, tmp_path):
    before = saved_sample(volume, tmp_path / "a.nrrd").read_bytes()
    ran = command("segment", "-o", "a.nrrd", saved_sample(image, tmp_path / "b.nrrd"))
    assert (ran.status, (tmp_path / "a.nrrd").read_bytes()) == (2, before)


def test_the_psa_and_the_ranges_are_in_every_output_that_holds_figures(command, tmp_path):
    ran = command(
        "segment", saved_sample(volume, tmp_path / "a.nrrd"), "--psa", 6.5, "-o", "b.json", "-o", "b.csv"
    )
    figures = json.loads((tmp_path / "b.json").read_text())
    (row,) = csv.DictReader((tmp_path / "b.csv").read_text().splitlines())
    size, (low, high) = figures["volume_ml"], figures["volume_range_ml"]
    assert low < size < high
    densities = [figures["psa_density"], *figures["psa_density_range"]]
    assert densities == pytest.approx([6.5 / size, 6.5 / high, 6.5 / low], rel=1e-3)
    columns = [
        "volume_low_ml",
        "volume_high_ml",
        "psa_ng_ml",
        "psa_density",
        "psa_density_low",
        "psa_density_high",
    ]
    assert [float(row[name]) for name in columns] == [low, high, figures["psa_ng_ml"], *densities]
    assert f"Volume: {size:.0f} mL ({low:.0f} to {high:.0f})" in ran.out
    assert f"PSA density: {6.5 / size:.3f}" in ran.out


@pytest.mark.parametrize("plane", ["axial", "sagittal"])
def test_the_user_can_say_the_plane(command, tmp_path, plane):
    ran = command("segment", saved_sample(image, tmp_path / "a.nrrd"), "--plane", plane, "--json")
    assert figures_of(ran)["plane"] == plane


def test_a_sweep_with_a_given_step_becomes_a_structure_set(command, tmp_path):
    sweep = dicom.dataset(volume().scan.pixels[::5], FrameTime=40, PixelSpacing=[VOXEL_MM] * 2)
    i, j, k = np.rint(volume().center_lps / VOXEL_MM / [1, 1, 5]).astype(int)
    ran = command(
        *f"segment --slice-step {5 * VOXEL_MM} --ijk {i} {j} {k} --urethra {i} {j} {k - 3} --urethra {i} {j} "
        f"{k + 3} --urethra-diameter 8 -o a.rtstruct.dcm -o a.nrrd --json --margin 4 0".split(),
        dicom.save(sweep, tmp_path / "sweep.dcm"),
    )
    assert ran.status == 0
    assert "Note: Left out of a.nrrd: PTV, Urethra." in ran.err
    assert "a-ultrasound" in ran.err
    assert json.loads(ran.out)["volume_ml"] == pytest.approx(clean_result(volume).volume_ml, rel=0.15)
    made = pydicom.dcmread("a.rtstruct.dcm")
    assert [roi.ROIName for roi in made.StructureSetROISequence] == ["Prostate", "PTV", "Urethra"]
    gland, grown, tube = (
        np.concatenate([np.reshape(contour.ContourData, (-1, 3)) for contour in roi.ContourSequence])
        for roi in made.ROIContourSequence
    )
    np.testing.assert_allclose((grown.max(axis=0) - gland.max(axis=0))[:2], [4, 0], atol=VOXEL_MM / 2)
    np.testing.assert_allclose(np.ptp(tube, axis=0), [8, 8, np.ptp(gland[:, 2])], atol=VOXEL_MM)
    np.testing.assert_allclose(tube.mean(axis=0)[:2], np.array([i, j]) * VOXEL_MM, atol=0.2)


def test_a_result_with_warnings_exits_0_and_shows_them(command, tmp_path):
    made = FORMS["volume: wrong axes found from the image"][1](tmp_path)
    ran = command("segment", made.path, "-o", "b.nrrd")
    assert ran.status == 0
    assert ran.err.startswith("Warning: ")
    assert command("segment", made.path, "-o", "b.nrrd", "--orientation", "SLP").err == ""


@pytest.mark.parametrize(
    ("sample", "options", "cause"),
    [
        (volume, "--lps 500 0 0", "outside the image"),
        (volume, "--ijk 5 5 -1", "outside the image"),
        (volume, "--ijk 5 5", "give I, J and K"),
        (volume, "--lps 30 30", "three numbers"),
        (volume, "--boundary 500 0 0", "boundary point"),
        (volume, "--psa -1", "from 0 up"),
        (volume, "--psa 6,5", "decimal point"),
        (volume, "--margin 3 0 1", "one or two numbers"),
        (volume, "--margin 300", "out of range"),
        (volume, "--urethra 40 30 30", "two or more points"),
        (volume, "--urethra-diameter 5", "no points"),
        (image, "--margin 3", "whole gland"),
        (image, "-o b.rtstruct.dcm", "slices of a volume"),
        (volume, "--orientation LLS", "--orientation"),
        (image, "--method deformable", "needs a volume"),
        (image, "--stack", "needs a volume"),
        (image, "--ijk 100 100 3", "outside the image"),
        (image, "--spacing 0 0", "--spacing"),
        (image, "--model gone.npz", "no model file"),
        (image, "-o a.nrrd", "is an input"),
        (image, "-o b.stl", "no surface"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(command, tmp_path, sample, options, cause):
    path = saved_sample(sample, tmp_path / "a.nrrd")
    status, out, err = command("segment", path, "-o", "b.nrrd", "--json", *options.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert list(tmp_path.iterdir()) == [path]
