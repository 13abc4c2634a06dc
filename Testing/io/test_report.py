"""The picture report shows the gland at its true size, upright, and nothing far from it."""

import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from ProstateSegmentationLib.io.report import OUTLINE
from ProstateSegmentationLib.io.report_panels import axial_panels, outlined_panels
from ProstateSegmentationLib.io.write import write_result
from Testing.io.samples import PIXEL_MM, VOXEL_MM, cine, drawn, image, rearranged, volume


def panels(scan, mask):
    return outlined_panels(scan, [(mask, OUTLINE)], np.eye(3), 300)


def page(result, scan, folder):
    write_result(result, scan, folder / "report.png")
    return sitk.GetArrayFromImage(sitk.ReadImage(str(folder / "report.png")))


@pytest.mark.parametrize(("sample", "count"), [(volume, 7), (image, 1), (cine, 3)])
def test_the_page_has_one_outline_for_each_plane(tmp_path, sample, count):
    colours = page(drawn(sample().scan, sample().mask), sample().scan, tmp_path)
    assert ndimage.label((colours == OUTLINE).all(axis=-1), np.ones((3, 3)))[1] == count


def test_the_outline_encloses_the_true_area():
    (panel,) = panels(image().scan, image().mask)
    line = (np.asarray(panel.picture) == OUTLINE).all(axis=-1)
    enclosed = ndimage.binary_fill_holes(line).sum() - line.sum() / 2
    assert enclosed * (panel.side_mm / 300) ** 2 == pytest.approx(image().mask.sum() * PIXEL_MM**2, rel=0.02)


def test_axial_planes_run_from_base_to_apex():
    k, j, i = np.indices(volume().mask.shape)
    cone = (np.hypot(i - 50, j - 40) < (k - 10) / 2) & (k <= 60)
    shown = axial_panels(volume().scan, (cone, OUTLINE), np.eye(3), 300, 4)
    for panel in shown:
        columns = np.flatnonzero((np.asarray(panel.picture) == OUTLINE).all(axis=-1).any(axis=0))
        depth_mm = float(panel.title.removesuffix(" mm"))
        assert np.ptp(columns) * panel.side_mm / 300 == pytest.approx(50 * VOXEL_MM - depth_mm, abs=1.5)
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
    for warnings in ([], ["No prostate was found."]):
        colours = page(drawn(image().scan, 0 * image().mask, warnings=warnings), image().scan, tmp_path)
        assert (colours[..., 0] > colours[..., 1] + np.int16(100)).any() == bool(warnings)


def test_the_pdf_is_one_a4_page(tmp_path):
    write_result(drawn(image().scan, image().mask), image().scan, tmp_path / "a.PDF")
    (box,) = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", (tmp_path / "a.PDF").read_bytes())
    np.testing.assert_allclose(np.array(box, float) / 72 * 25.4, [210, 297], atol=0.5)
