"""Real files as they were published."""

import json

import numpy as np
import pytest
import SimpleITK as sitk

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cli.main import main
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.read import read_raster
from Testing.io.samples import centroid_lps


@pytest.fixture(scope="module")
def published(real_data):
    return real_data / "as-published" / "case68_us_images.nii.gz"


@pytest.fixture(scope="module")
def tidy(real_data):
    return psl.read_scan(real_data / "trus" / "images" / "case68.nrrd")


@pytest.fixture(scope="module")
def label(published):
    return read_raster(published.with_name("case68_us_labels.nii.gz"))


@pytest.fixture(scope="module")
def tidy_result(tidy, label):
    return psl.segment(tidy, centroid_lps(tidied(label.array[..., 0]), tidy.index_to_lps))


def tidied(array):
    """From +i superior and +k posterior to the axes of the tidy copy."""
    return array.transpose(2, 0, 1)


def test_the_published_image_and_label_are_read_onto_one_grid(published, tidy, label):
    scan = psl.read_scan(published)
    np.testing.assert_array_equal(tidied(scan.pixels), tidy.pixels)
    np.testing.assert_allclose(scan.spacing_mm, 0.8, rtol=1e-6)
    np.testing.assert_allclose(label.index_to_lps, scan.index_to_lps)
    assert label.array.shape == (*scan.pixels.shape, 6)


@pytest.mark.parametrize("orientation", [None, "SLP"])
def test_the_library_finds_the_same_gland_as_published(published, label, tidy_result, orientation):
    scan = psl.read_scan(published, orientation=orientation)
    result = psl.segment(scan, centroid_lps(label.array[..., 0], scan.index_to_lps))
    assert dice(tidied(result.mask), tidy_result.mask) >= 0.97
    assert result.diameters_mm == pytest.approx(tidy_result.diameters_mm, abs=2)
    said = [warning for warning in result.warnings if warning not in tidy_result.warnings]
    assert len(said) == (1 if orientation else 2)
    assert any("sform" in warning for warning in said)


@pytest.mark.parametrize("clicked", [True, False])
def test_the_command_finds_the_same_gland_as_published(
    published, label, tidy_result, tmp_path, capsys, clicked
):
    click = ["--ijk", *map(str, centroid_lps(label.array[..., 0], np.eye(4)))] if clicked else []
    assert main(["segment", str(published), "-o", str(tmp_path / "a.nii.gz"), "--json", *click]) == 0
    figures = json.loads(capsys.readouterr().out)
    written, source = sitk.ReadImage(tmp_path / "a.nii.gz"), sitk.ReadImage(published)
    assert written.IsSameImageGeometryAs(source)
    assert dice(tidied(sitk.GetArrayFromImage(written)), tidy_result.mask) >= (0.97 if clicked else 0.95)
    assert figures["volume_ml"] == pytest.approx(tidy_result.volume_ml, rel=0.06)
    assert len(figures["warnings"]) >= 2


def test_the_plus_sequence_is_a_cine_and_gives_no_volume(real_data):
    scan = psl.read_scan(real_data / "phantom-cine" / "Prostate10_video.igs.mhd")
    assert (scan.kind, scan.pixels.shape) == ("cine", (10, 480, 640))
    assert psl.segment(scan, scan.lps([400, 250, 0])).volume_ml is None
    with pytest.raises(psl.Refusal, match="needs a volume"):
        psl.segment(scan, method="deformable")
