"""Scenes that release 0.1.0 saved (see make.py) open whole, with the same glands."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.io.read import read_raster
from Testing.slicer.scenes import mask_of, nodes

HERE = Path(__file__).parent
GLANDS = dict(np.load(HERE / "glands.npz"))
FIGURES = json.loads((HERE / "figures.json").read_text())


def volume_named(name):
    (volume,) = [node for node in nodes("ScalarVolume") if node.GetName().partition(" [")[0] == name]
    return volume


def case_of(volume):
    from ProstateSegmentationSlicer.case import SceneCase

    return SceneCase.of(volume)


def assert_is_as_saved(logic, scene, name, folder):
    """Its diameters were then the gland's extents, which today's chords approach and cannot exceed."""
    volume, gland, saved = volume_named(name), GLANDS[f"{scene}/{name}"], FIGURES[scene][name]
    found = logic.measure(volume)
    np.testing.assert_array_equal(mask_of(case_of(volume).node("segmentation"), volume), gland)
    for figure in ("volumeMl", "areaMm2", "psaDensity"):
        assert getattr(found, figure) == pytest.approx(saved[figure])
    shares = np.divide(found.diametersMm, saved["diametersMm"])
    assert 0.8 < shares.min() <= shares.max() < 1.04
    logic.export(volume, folder / f"{name}.nrrd", folder / f"{name}.json")
    np.testing.assert_array_equal(read_raster(folder / f"{name}.nrrd").array[: len(gland), ..., 0] > 0, gland)
    exported = json.loads((folder / f"{name}.json").read_text())["diameters_mm"]
    assert exported == pytest.approx(found.diametersMm, abs=0.06)
    return found


def test_each_of_two_patients_has_its_own_figures_though_their_lines_shared_files(host, logic, tmp_path):
    host.scene.SetURL(str(shutil.copytree(HERE / "two-patients", tmp_path / "scene") / "scene.mrml"))
    assert host.scene.Connect()
    for name in ("First", "Second"):
        found, case = assert_is_as_saved(logic, "two-patients", name, tmp_path), case_of(volume_named(name))
        drawn = [case.node(role).GetLineLengthWorld() for role in ("width", "height", "length")]
        assert drawn == pytest.approx(found.diametersMm, abs=0.01)


@pytest.fixture
def bundle(host, logic):
    host.load_scene(HERE / "bundle.mrb")


def test_an_edited_gland_keeps_its_edit_its_point_and_its_psa(bundle, user, logic, tmp_path):
    volume = user.choose(volume_named("Edited"))
    assert user.size == pytest.approx(FIGURES["bundle"]["Edited"]["volumeMl"])
    assert assert_is_as_saved(logic, "bundle", "Edited", tmp_path).edited
    assert case_of(volume).node("boundary").GetNumberOfControlPoints() == 1


def test_a_picture_keeps_its_scale_or_its_lack_of_one(bundle, logic, tmp_path):
    assert not assert_is_as_saved(logic, "bundle", "Picture", tmp_path).edited
    with pytest.raises(psl.Refusal, match="no pixel size"):
        logic.segment(volume_named("Unscaled"))


def test_a_cine_keeps_every_frames_gland_and_its_warning(bundle, logic, tmp_path):
    (warning,) = assert_is_as_saved(logic, "bundle", "Cine", tmp_path).warnings
    assert "placeholder" in warning and "--" not in warning
    (browser,), areas = nodes("SequenceBrowser"), set()
    for number in range(3):
        browser.SetSelectedItemNumber(number)
        slicer.app.processEvents()
        areas.add(logic.measure(volume_named("Cine")).areaMm2)
    assert len(areas) == 3 and min(areas) > 500
