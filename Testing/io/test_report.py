"""The picture report shows the gland at its true size, upright, and nothing far from it."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.doubts import NO_GLAND
from ProstateSegmentationLib.io.report_marks import CHORD, OUTLINE, UNSURE, marked, through_chords
from ProstateSegmentationLib.io.report_panels import axial_panels, outlined_panels
from ProstateSegmentationLib.io.write import write_result
from Testing.cli.processes import run_command
from Testing.io.samples import PIXEL_MM, VOXEL_MM, cine, drawn, image, rearranged, saved_sample, volume


def panels(scan, mask):
    return outlined_panels(scan, [(mask, OUTLINE)], np.eye(3), 300)


def page(result, scan, folder, **options):
    write_result(result, scan, folder / "report.png", **options)
    return sitk.GetArrayFromImage(sitk.ReadImage(str(folder / "report.png")))


def painted(picture, *colours):
    return np.any([(np.asarray(picture) == colour).all(axis=-1) for colour in colours], axis=0)


def outlines_in(colours):
    """Above the page's key."""
    return ndimage.label(painted(colours[:-130], OUTLINE, CHORD, UNSURE), np.ones((3, 3)))[1]


@pytest.mark.parametrize(("sample", "count"), [(volume, 7), (image, 1), (cine, 3)])
def test_the_page_has_one_outline_for_each_plane(tmp_path, sample, count):
    colours = page(drawn(sample().scan, sample().mask), sample().scan, tmp_path)
    assert outlines_in(colours) == count


def test_the_outline_encloses_the_true_area():
    (panel,) = panels(image().scan, image().mask)
    line = (np.asarray(panel.picture) == OUTLINE).all(axis=-1)
    enclosed = ndimage.binary_fill_holes(line).sum() - line.sum() / 2
    assert enclosed * (panel.side_mm / 300) ** 2 == pytest.approx(image().mask.sum() * PIXEL_MM**2, rel=0.02)


def test_axial_planes_run_from_apex_to_base():
    k, j, i = np.indices(volume().mask.shape)
    cone = (np.hypot(i - 50, j - 40) < (k - 10) / 2) & (k <= 60)
    shown = axial_panels(volume().scan, (cone, OUTLINE), np.eye(3), 300, 4)
    for panel in shown:
        columns = np.flatnonzero((np.asarray(panel.picture) == OUTLINE).all(axis=-1).any(axis=0))
        depth_mm = float(panel.title.removesuffix(" mm"))
        assert np.ptp(columns) * panel.side_mm / 300 == pytest.approx(VOXEL_MM + depth_mm, abs=1.5)
    assert [panel.title for panel in shown] == ["5 mm", "15 mm", "24 mm", "34 mm"]


def test_the_planes_are_the_same_however_the_file_stores_them():
    scan, stored = volume().scan, ((1, 2, 0), (True, True, False))
    pixels, grid = rearranged(scan.pixels, scan.index_to_lps, *stored)
    mask, _ = rearranged(volume().mask, grid, *stored)
    shown = panels(replace(scan, pixels=pixels, index_to_lps=grid), mask)
    assert [panel.title for panel in shown] == ["Axial", "Sagittal", "Coronal"]
    for panel, plain in zip(shown, panels(scan, volume().mask), strict=True):
        assert np.abs(np.asarray(panel.picture, int) - plain.picture).mean() < 0.5


def test_the_patients_left_is_on_the_right_and_posterior_is_down():
    mask = np.zeros_like(image().mask)
    mask[50:150, 50:150] = True
    pixels = np.zeros_like(image().scan.pixels)
    pixels[120:140, 100:120] = 200
    (panel,) = panels(replace(image().scan, pixels=pixels), mask)
    down, right = np.argwhere(np.asarray(panel.picture)[..., 2] > 100).mean(axis=0) - 149.5
    np.testing.assert_allclose(np.array([right, down]) * panel.side_mm / 300, [3, 9], atol=0.2)


def test_text_burned_in_away_from_the_gland_is_not_shown(tmp_path):
    far = ndimage.distance_transform_edt(~image().mask) * PIXEL_MM > 11
    named = replace(image().scan, pixels=np.where(far, 255, image().scan.pixels))
    result = drawn(image().scan, image().mask)
    assert far.any()
    np.testing.assert_array_equal(page(result, named, tmp_path), page(result, image().scan, tmp_path))


def test_warnings_are_on_the_page_in_red_even_without_a_gland(tmp_path):
    for warnings in ((), (NO_GLAND,)):
        colours = page(drawn(image().scan, 0 * image().mask, doubts=warnings), image().scan, tmp_path)
        assert (colours[..., 0] > colours[..., 1] + np.int16(100)).any() == bool(warnings)


def test_each_diameter_is_drawn_with_both_ends_on_the_outline():
    result = drawn(volume().scan, volume().mask)
    pictures = outlined_panels(
        volume().scan, [(result.mask, OUTLINE)], np.eye(3), 400, through_chords(result)
    )
    for shown, chords in zip(pictures, (result.calipers_lps[:1], result.calipers_lps[1:]), strict=False):
        away_mm = ndimage.distance_transform_edt(~painted(shown.picture, OUTLINE)) * shown.side_mm / 400
        ends = tuple(np.rint(shown.place(chords.reshape(-1, 3))[0]).astype(int).T[::-1])
        assert away_mm[ends].max() < 0.5
        assert painted(marked(shown, result).picture, CHORD)[ends].all()


@pytest.mark.parametrize("sample", [volume, image])
def test_only_the_unsure_stretch_is_drawn_differently(sample):
    result = drawn(sample().scan, sample().mask, calipers_lps=None)
    left_mm = result.surface.vertices[:, 0]
    result = replace(result, unsure=left_mm > left_mm.max() - 10)
    shown = marked(panels(sample().scan, result.mask)[0], result)
    edge = shown.place(result.surface.vertices[result.unsure])[0][:, 0].min()
    assert np.argwhere(painted(shown.picture, UNSURE))[:, 1].min() == pytest.approx(edge, abs=5)
    assert np.argwhere(painted(shown.picture, OUTLINE))[:, 1].max() == pytest.approx(edge, abs=5)


def test_the_page_says_the_date_the_label_the_density_and_the_corrections(tmp_path, monkeypatch):
    texts = []
    monkeypatch.setattr(
        "PIL.ImageDraw.ImageDraw.text", lambda _draw, _place, text, *_, **__: texts.append(text)
    )
    figures = {"volume_ml": 50.0, "volume_range_ml": (40, 65), "psa_ng_ml": 6.5}
    result = drawn(volume().scan, volume().mask, edited=True, boundary_lps=np.ones((2, 3)), **figures)
    page(result, volume().scan, tmp_path, label="=Łódź <b>\n{0}")
    assert {
        f"Reported {date.today()}",
        "Case: =Łódź <b> {0}",
        "The outline was corrected with 2 boundary points and by hand.",
        "50 mL (40 to 65)",
        "0.130 ng/mL/mL (0.100 to 0.163)",
    } <= set(texts)


def test_a_stacks_chart_runs_from_the_apex_however_the_file_is_stored(tmp_path):
    scan, stored = volume().scan, ((0, 1, 2), (False, False, True))
    pixels, grid = rearranged(scan.pixels, scan.index_to_lps, *stored)
    cases = (scan, volume().mask), (replace(scan, pixels=pixels, index_to_lps=grid), volume().mask[::-1])
    first, second = (
        painted(page(drawn(*case, stack=True), case[0], tmp_path), (91, 132, 177)) for case in cases
    )
    assert first.any()
    np.testing.assert_array_equal(first, second)


def test_two_views_are_both_shown_and_never_one_on_the_others_picture(tmp_path):
    scans = image().scan, replace(image().scan, pixels=image().scan.pixels[:, ::-1])
    views = drawn(scans[0], image().mask), drawn(scans[1], image().mask[:, ::-1], plane="sagittal")
    result = drawn(volume().scan, volume().mask, views=views)
    assert outlines_in(page(result, scans, tmp_path)) == 2
    with pytest.raises(Refusal, match="shows them both"):
        page(result, scans[0], tmp_path)


def test_the_pdf_is_one_a4_page_in_a_process_that_has_read_no_jpeg(tmp_path):
    ran = run_command("segment", saved_sample(image, tmp_path / "a.nrrd"), "-o", tmp_path / "a.PDF")
    assert ran.returncode == 0, ran.stderr
    (box,) = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", (tmp_path / "a.PDF").read_bytes())
    np.testing.assert_allclose(np.array(box, float) / 72 * 25.4, [210, 297], atol=0.5)
