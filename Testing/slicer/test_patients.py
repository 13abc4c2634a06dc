"""No figure of one patient's reaches another, and nothing is shown that was not fitted."""

import json
from pathlib import Path

import numpy as np
import pytest
import slicer

import ProstateSegmentationLib as psl
from Testing.slicer import scenes
from Testing.slicer.scenes import beyond_the_surface, center, mask_of, nodes, volume_case


def save_as_files(host, folder):
    """As File > Save with "Yes to All" does: each node to a file of its name, whatever is there."""
    for node in slicer.util.getNodesByClass("vtkMRMLStorableNode"):
        if node.GetSaveWithScene() and not node.GetHideFromEditors() and node.AddDefaultStorageNode():
            storage = node.GetStorageNode()
            if storage:
                name = f"{node.GetName().lower().replace(':', '')}.{storage.GetDefaultWriteFileExtension()}"
                storage.SetFileName(str(folder / name))
                assert storage.WriteData(node)
    host.scene.SetRootDirectory(str(folder))
    host.scene.SetURL(str(folder / "scene.mrml"))
    assert host.scene.Commit()


def test_two_patients_saved_as_separate_files_keep_their_own_figures(host, logic, tmp_path):
    volumes = [logic.addScan(volume_case(n).scan, f"Patient {n}") for n in (0, 1)]
    results = [logic.segment(volume, center(volume_case(n))).result for n, volume in enumerate(volumes)]
    save_as_files(host, tmp_path)
    assert host.scene.Connect()
    for number, result in enumerate(results):
        volume = slicer.util.getNode(f"Patient {number}")
        measured = logic.measure(volume)
        assert measured.diametersMm == pytest.approx(result.diameters_mm) and not measured.edited
        assert measured.volumeRangeMl == pytest.approx(result.volume_range_ml)
        line = slicer.util.getNode(f"Patient {number} width")
        assert line.GetLineLengthWorld() == pytest.approx(result.diameters_mm[0])


@pytest.mark.parametrize("names", [("Scan", "Scan"), ("scan: 1", "Scan 1"), ("Müller", "Möller")])
def test_volumes_of_one_name_get_nodes_whose_files_differ(logic, names):
    volumes = [logic.addScan(volume_case().scan) for _ in names]
    for volume, name in zip(volumes, names, strict=True):
        volume.SetName(name)
        logic.segment(volume, center(volume_case()))
    made = [node for kind in ("Markups", "Model", "Segmentation", "Table") for node in nodes(kind)]
    files = ["".join(filter(str.isalnum, node.GetName().lower())).encode("ascii", "ignore") for node in made]
    assert len(set(files)) == len(files) >= 14


def test_no_figure_is_read_from_what_is_drawn(logic, tmp_path):
    volume = logic.addScan(volume_case().scan)
    _, model, result = logic.segment(volume, center(volume_case()))
    logic.export(volume, tmp_path / "before.stl")
    for node in (model, *nodes("MarkupsLine")):
        node.ApplyTransformMatrix(slicer.util.vtkMatrixFromArray(scenes.turn(0, 0, 0, scale=2)))
    logic.export(volume, tmp_path / "after.stl")
    assert logic.measure(volume).diametersMm == pytest.approx(result.diameters_mm)
    assert (tmp_path / "after.stl").read_bytes() == (tmp_path / "before.stl").read_bytes()


def test_a_transform_hardened_on_the_segmentation_alone_moves_nothing(logic, tmp_path):
    volume = logic.addScan(volume_case().scan)
    segmentation, _, result = logic.segment(volume, center(volume_case()))
    scenes.put_under(volume, scenes.turn(0, 0, 30, shift=12))
    logic.measure(volume)
    segmentation.HardenTransform()
    logic.export(volume, tmp_path / "gland.nrrd")
    assert np.array_equal(psl.read_scan(tmp_path / "gland.nrrd").pixels > 0, result.mask > 0)
    assert logic.measure(volume).warnings == tuple(result.warnings)


def test_an_outline_that_is_moved_off_its_image_says_so(logic):
    volume = logic.addScan(volume_case().scan)
    segmentation = logic.segment(volume, center(volume_case())).segmentation
    scenes.put_under(segmentation, scenes.turn(0, 0, 0, shift=5))
    segmentation.HardenTransform()
    assert "moved against its image" in logic.measure(volume).warnings[-1]


def test_a_released_scene_shows_each_patients_own_lines_and_is_not_fitted_again(host, user, slow_fit):
    host.scene.SetURL(str(Path(__file__).parents[1] / "released" / "two-patients" / "scene.mrml"))
    assert host.scene.Connect()
    user.settle()
    widths = []
    for name in ("First", "Second"):
        user.choose(slicer.util.getNode(name))
        widths.append(np.ptp(np.nonzero(mask_of(user.node("segmentation"), user.volume))[2]) + 1)
        widths[-1] *= user.volume.GetSpacing()[0]
        assert user.node("width").GetLineLengthWorld() == pytest.approx(widths[-1], abs=1.3)
        assert user.node("width").GetName() == f"{name} width" and not user.panel.jobs.running
    assert abs(widths[0] - widths[1]) > 2.6


def begin(change, user):
    """Change what the fit depends on, and do not wait for the fit."""
    if change == "point":
        point = beyond_the_surface(user)
        user.press("boundaryButton")
        user.click(point, settle=False)
    else:
        user.ui.methodBox.currentIndex = 1
        user.panel.guarded(user.panel.models._onMethod)()
    user.host.wait(lambda: user.panel.jobs.busy)


@pytest.mark.parametrize("change", ["point", "method"])
@pytest.mark.parametrize("interruption", ["another patient", "saving the result", "reopening the scene"])
def test_a_fit_that_was_interrupted_is_made_after_all(
    host, user, logic, segmented, slow_fit, tmp_path, change, interruption
):
    before = user.size
    begin(change, user)
    if interruption == "another patient":
        user.choose(logic.addScan(volume_case(1).scan))
        slow_fit.set()
        user.choose(segmented)
    elif interruption == "saving the result":
        user.press("exportButton", tmp_path / "gland.json", settle=False)
        slow_fit.set()
        user.settle()
        assert json.loads((tmp_path / "gland.json").read_text())["volume_ml"] == pytest.approx(
            before, abs=0.06
        )
    else:
        host.save_scene(tmp_path / "visit.mrb")
        host.load_scene(tmp_path / "visit.mrb")
        slow_fit.set()
        user.settle()
    result = user.panel.current.boxed
    assert result.method == "aam" if change == "method" else len(result.boundary_lps) == 1
    assert user.size > before


@pytest.mark.parametrize("change", ["point", "method"])
def test_cancel_takes_back_what_was_not_fitted(host, user, segmented, slow_fit, change):
    before = mask_of(user.node("segmentation"), segmented)
    begin(change, user)
    host.wait(lambda: user.ui.progressRow.visible)
    user.press("cancelButton")
    assert user.ui.methodBox.currentIndex == 0 and not user.ui.clearButton.enabled
    assert np.array_equal(mask_of(user.node("segmentation"), segmented), before)


def test_returning_to_a_patient_slices_through_his_centre_and_fits_nothing(host, user, logic, slow_fit):
    view = slicer.vtkMRMLSliceNode()
    view.SetLayoutName("Axial")
    view = host.scene.AddNode(view)
    try:
        first, click = user.choose(logic.addScan(volume_case().scan)), center(volume_case())
        slow_fit.set()
        user.click(click)
        slow_fit.clear()
        user.choose(logic.addScan(volume_case(1).scan))
        view.SetSliceOffset(click[2] + 20)
        user.choose(first)
        assert view.GetSliceOffset() == pytest.approx(click[2]) and not user.panel.jobs.running
    finally:  # views outlast a closed scene
        host.scene.RemoveNode(view)
