"""The logic on Slicer's real core: nodes, frames and edits."""

import json
import unittest
from dataclasses import replace

import numpy as np
import pytest
import slicer
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import transform
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.slicer import scenes
from Testing.slicer.scenes import RAS, center, frame_case, mask_of, nodes, volume_case


@pytest.fixture
def volume(logic):
    return logic.addScan(volume_case().scan, "Patient A")


@pytest.fixture(scope="module")
def plain():
    return psl.segment(volume_case().scan, volume_case().center_lps)


def test_slicers_self_test_passes(host):
    suite = unittest.defaultTestLoader.loadTestsFromModule(host.module)
    outcome = unittest.TextTestRunner().run(suite)
    assert outcome.wasSuccessful() and outcome.testsRun >= 2


def test_a_click_gives_the_librarys_gland_as_slicer_users_expect_it(host, logic, volume, plain):
    tree = host.scene.GetSubjectHierarchyNode()
    study = tree.CreateStudyItem(tree.CreateSubjectItem(tree.GetSceneItemID(), "A"), "Study")
    tree.SetItemParent(tree.CreateItem(study, volume), study)
    segmentation, model, result = logic.segment(volume, center(volume_case()))

    assert dice(mask_of(segmentation, volume), plain.mask) > 0.999
    assert np.allclose(slicer.util.arrayFromModelPoints(model) * RAS, result.surface.vertices)
    segments = segmentation.GetSegmentation()
    assert segments.GetNumberOfSegments() == 1 and segments.GetNthSegment(0).GetName() == "Prostate"
    assert segments.GetSourceRepresentationName() == "Binary labelmap"
    assert segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole()) is volume
    assert {tree.GetItemParent(tree.GetItemByDataNode(node)) for node in (segmentation, model)} == {study}
    record = json.loads(segmentation.GetAttribute("ProstateSegmentation.Record"))
    assert (record["version"], record["model"]) == (psl.__version__, result.model)
    assert record["centerRAS"] == pytest.approx(center(volume_case()))


def test_measurements_are_the_results_and_are_drawn(logic, volume):
    result = logic.segment(volume, center(volume_case())).result
    logic.setPsa(volume, 6.0)
    measured = logic.measure(volume)
    assert measured.volumeMl == pytest.approx(result.volume_ml)
    assert measured.psaDensity == pytest.approx(6 / result.volume_ml)
    assert measured.diametersMm == pytest.approx(result.diameters_mm)
    assert measured.ellipsoidVolumeMl == pytest.approx(0.5236e-3 * np.prod(result.diameters_mm), rel=1e-3)
    assert [line.GetLineLengthWorld() for line in nodes("MarkupsLine")] == pytest.approx(result.diameters_mm)
    (table,) = nodes("Table")
    areas = slicer.util.arrayFromTableColumn(table, table.GetColumnName(2))
    assert areas.sum() * 0.8 / 1000 == pytest.approx(result.volume_ml, rel=1e-3)


def test_a_refit_reuses_the_nodes_and_passes_through_boundary_points(host, logic, volume):
    first = logic.segment(volume, center(volume_case()))
    count, point = host.scene.GetNumberOfNodes(), scenes.just_outside(first.result)
    second = logic.segment(volume, center(volume_case()), boundaryRAS=[point])
    assert second[:2] == first[:2]
    assert host.scene.GetNumberOfNodes() == count + 2  # the boundary points and their display
    assert second.result.surface.vertices[:, 0].max() == pytest.approx(-point[0], abs=1.0)


def test_a_correction_never_starts_from_the_fit_of_an_earlier_image(logic, volume):
    point = scenes.just_outside(logic.segment(volume, center(volume_case())).result, mm=0)
    shifted = np.roll(volume_case().scan.pixels, -5, axis=0)
    slicer.util.arrayFromVolume(volume)[:] = shifted
    result = logic.segment(volume, center(volume_case()), boundaryRAS=[point]).result
    fresh = replace(volume_case().scan, pixels=shifted)
    assert (
        dice(result.mask, psl.segment(fresh, volume_case().center_lps, boundary_lps=[point * RAS]).mask)
        > 0.995
    )


def test_an_oversampled_segment_is_measured_and_exported_on_the_scans_grid(logic, volume, tmp_path):
    segmentation, _, result = logic.segment(volume, center(volume_case()))
    geometry = slicer.vtkSlicerSegmentationGeometryLogic()  # as Segment Editor's "Specify geometry" does
    geometry.SetInputSegmentationNode(segmentation)
    geometry.SetSourceGeometryNode(volume)
    geometry.SetOversamplingFactor(2)
    geometry.CalculateOutputGeometry()
    geometry.SetReferenceImageGeometryInSegmentationNode()
    geometry.ResampleLabelmapsInSegmentationNode()
    assert logic.measure(volume).volumeMl == pytest.approx(result.volume_ml, rel=0.02)
    logic.export(volume, tmp_path / "gland.nrrd")
    assert dice(psl.read_scan(tmp_path / "gland.nrrd").pixels, result.mask) > 0.98


def test_painting_the_next_slices_makes_a_volume_of_a_2d_result(logic, volume):
    segmentation, _, result = logic.segment(volume, center(volume_case()), "aam")
    scenes.paint(segmentation, volume, result.mask | np.roll(result.mask, 1, axis=0))
    assert logic.measure(volume).volumeMl == pytest.approx(2 * 0.8 * result.area_mm2 / 1000)
    scenes.paint(segmentation, volume, result.mask)
    assert logic.measure(volume).areaMm2 == pytest.approx(result.area_mm2)


def test_without_a_click_the_gland_is_found(logic, volume):
    assert dice(logic.segment(volume).result.mask, volume_case().mask) > 0.8


def test_the_2d_model_gives_a_slice_or_a_stack_of_a_volume(host, logic, volume):
    surface = logic.segment(volume, center(volume_case())).model.GetName()
    segmentation, curve, result = logic.segment(volume, center(volume_case()), "aam")
    assert curve.IsA("vtkMRMLMarkupsClosedCurveNode") and not host.scene.GetFirstNodeByName(surface)
    assert logic.measure(volume).areaMm2 == pytest.approx(result.area_mm2)
    _, model, stack = logic.segment(volume, center(volume_case()), stack=True)
    assert model.IsA("vtkMRMLModelNode") and not nodes("MarkupsClosedCurve")
    assert dice(mask_of(segmentation, volume), volume_case().mask) > 0.75
    assert logic.measure(volume).volumeMl == pytest.approx(stack.volume_ml)


def test_a_node_whose_extent_does_not_start_at_zero_gives_the_gland_in_its_place(logic, volume, plain):
    image, start = volume.GetImageData(), np.array([7, 11, 5])
    image.SetExtent((np.array(image.GetExtent()) + start.repeat(2)).tolist())
    volume.SetIJKToRASMatrix(
        slicer.util.vtkMatrixFromArray(scenes.grid_of(volume) @ scenes.turn(0, 0, 0, shift=-start))
    )
    result = logic.segment(volume, center(volume_case())).result
    assert np.allclose(result.surface.vertices, plain.surface.vertices, atol=0.1)


def test_a_colour_frame_gives_the_grey_ones_gland(host, logic):
    frame = frame_case()
    grey = logic.addScan(frame.scan)
    colour = host.scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode")
    slicer.util.updateVolumeFromArray(colour, np.repeat(frame.scan.pixels[None, ..., None], 3, axis=-1))
    colour.CopyOrientation(grey)
    first, second = (logic.segment(node, center(frame)).result.mask for node in (grey, colour))
    assert dice(first, second) > 0.999


@pytest.mark.parametrize("posed", ["put right", "moved away", "oblique in both frames"])
def test_an_oblique_volume_under_a_turning_and_scaling_transform_gives_the_same_gland(
    logic, volume, plain, posed
):
    parent = scenes.turn(25, -40, 70, scale=2.5, shift=(30, -20, 55))
    pose = {
        "put right": np.eye(4),
        "moved away": parent @ scenes.turn(0, 0, 0, scale=0.4),
        "oblique in both frames": scenes.turn(12, -15, 20, shift=9),
    }[posed]
    scenes.regrid(volume, np.linalg.inv(parent) @ pose)
    transformNode = scenes.put_under(volume, parent)
    segmentation, model, result = logic.segment(volume, transform(pose, center(volume_case())))

    assert dice(mask_of(segmentation, volume), plain.mask) > 0.97
    assert result.volume_ml == pytest.approx(plain.volume_ml, rel=0.03)
    assert logic.measure(volume).volumeMl == pytest.approx(result.volume_ml)
    assert model.GetParentTransformNode() is segmentation.GetParentTransformNode() is transformNode
    world = transform(parent, slicer.util.arrayFromModelPoints(model))
    assert np.allclose(world * RAS, result.surface.vertices)
    assert world.mean(axis=0) == pytest.approx(
        transform(pose, plain.surface.vertices * RAS).mean(axis=0), abs=1
    )


def test_a_tracked_frame_with_its_scale_in_the_transform_is_measured_in_world_mm(logic):
    frame = frame_case()
    expected = psl.segment(frame.scan, frame.center_lps)
    live = logic.addScan(frame.scan)
    pose = scenes.turn(80, 30, -120, shift=200)
    scenes.put_under(live, pose @ scenes.grid_of(live) @ np.diag([-1, -1, 1, 1]))
    live.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(np.diag([-1.0, -1, 1, 1])))
    result = logic.segment(live, transform(pose, center(frame))).result
    assert dice(result.mask, expected.mask) > 0.99
    assert logic.measure(live).areaMm2 == pytest.approx(expected.area_mm2, rel=0.01)


def test_under_a_warp_the_gland_is_measured_unwarped_and_that_is_said(host, logic, volume, plain):
    source, target, warp = vtkPoints(), vtkPoints(), vtkThinPlateSplineTransform()
    for corner in np.indices((2, 2, 2)).reshape(3, -1).T:
        source.InsertNextPoint(center(volume_case()) + 60 * corner - 30)
        target.InsertNextPoint(center(volume_case()) + 75 * corner - 30 + 5 * corner.prod())
    warp.SetSourceLandmarks(source)
    warp.SetTargetLandmarks(target)
    warp.SetBasisToR()
    parent = host.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(warp)
    volume.SetAndObserveTransformNodeID(parent.GetID())
    result = logic.segment(volume, warp.TransformPoint(center(volume_case()))).result
    assert result.volume_ml == pytest.approx(plain.volume_ml, rel=0.01)
    assert "non-linear" in result.warnings[-1] and "non-linear" in logic.measure(volume).warnings[-1]


def test_results_stay_on_the_volume_when_it_is_registered_and_hardened(logic, volume):
    segmentation, model, result = logic.segment(volume, center(volume_case()))
    pose = scenes.turn(10, 20, 30, shift=15)
    parent = scenes.put_under(volume, pose)
    logic.measure(volume)
    assert segmentation.GetParentTransformNode() is model.GetParentTransformNode() is parent
    volume.HardenTransform()
    measured = logic.measure(volume)
    assert not measured.edited and measured.diametersMm == pytest.approx(result.diameters_mm, abs=1.2)
    assert np.array_equal(mask_of(segmentation, volume), result.mask > 0)


def test_measurements_and_surface_follow_an_edit(logic, volume):
    segmentation, model, result = logic.segment(volume, center(volume_case()))
    edited = scenes.erase_a_side(segmentation, volume)
    measured = logic.measure(volume)
    assert measured.edited and measured.volumeMl == pytest.approx(edited.sum() * 0.8**3 / 1000)
    assert measured.diametersMm[0] == pytest.approx(result.diameters_mm[0] * 2 / 3, abs=2)
    assert np.ptp(slicer.util.arrayFromModelPoints(model)[:, 0]) == pytest.approx(
        measured.diametersMm[0], abs=1
    )


def test_a_refit_keeps_an_edited_segment_and_says_where(logic, volume):
    segmentation, _, first = logic.segment(volume, center(volume_case()))
    edited = scenes.erase_a_side(segmentation, volume)
    result = logic.segment(volume, center(volume_case())).result
    (kept,) = set(nodes("Segmentation")) - {segmentation}
    assert np.array_equal(mask_of(kept, volume), edited) and kept.GetName() in result.warnings[-1]
    assert np.array_equal(mask_of(segmentation, volume), first.mask > 0)


def test_a_refit_leaves_the_users_other_segments(logic, volume):
    segmentation, _, first = logic.segment(volume, center(volume_case()))
    lesion = np.zeros_like(first.mask, bool)
    lesion[2:6, 2:6, 2:6] = True
    scenes.paint(segmentation, volume, lesion, segmentation.GetSegmentation().AddEmptySegment("lesion"))
    segmentation.GetSegmentation().CollapseBinaryLabelmaps()
    result = logic.segment(volume, center(volume_case()), boundaryRAS=[scenes.just_outside(first)]).result
    assert np.array_equal(
        slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, "lesion", volume) > 0, lesion
    )
    assert np.array_equal(mask_of(segmentation, volume), result.mask > 0) and len(nodes("Segmentation")) == 1


def test_erasing_or_deleting_the_segment_leaves_no_figures_standing(logic, volume):
    segmentation, model, result = logic.segment(volume, center(volume_case()))
    segmentation.GetSegmentation().ClearSegment("Prostate")
    measured = logic.measure(volume)
    assert (measured.volumeMl, measured.diametersMm, model.GetPolyData().GetNumberOfPoints()) == (0, None, 0)
    segmentation.GetSegmentation().RemoveSegment("Prostate")
    assert logic.measure(volume) is None and not nodes("Model")
    assert logic.segment(volume, center(volume_case())).result.volume_ml == result.volume_ml


def test_a_result_is_not_passed_off_as_that_of_another_image(logic, volume, tmp_path):
    logic.segment(volume, center(volume_case()))
    slicer.util.updateVolumeFromArray(volume, volume_case(1).scan.pixels)
    assert logic.measure(volume) is None
    with pytest.raises(psl.Refusal, match="not been segmented"):
        logic.export(volume, tmp_path / "gland.nrrd")


def test_images_with_a_black_margin_are_told_apart_at_any_width(host):
    from ProstateSegmentationSlicer.scans import imageFingerprint

    noise = np.random.default_rng(0).integers(1, 256, (2, 20_000, 12), np.uint8)
    for width in range(2, 13):
        pair = noise[:, None, :, :width] * (np.arange(width) > 0)
        first, second = (imageFingerprint(slicer.util.addVolumeFromArray(each)) for each in pair)
        assert first != second


@pytest.mark.parametrize("click", [(1e4, 0, 0), (1, 2), (np.nan, 0, 0), "centre", 7])
def test_a_bad_click_is_refused_and_changes_nothing(logic, volume, click):
    with pytest.raises(psl.Refusal) as refused:
        logic.segment(volume, click)
    assert refused.value.doubt.code in ("outside-image", "bad-point")
    assert not nodes("Segmentation") and not nodes("MarkupsFiducial")


def test_what_is_no_usable_image_is_refused(host, logic):
    blank = logic.addScan(replace(frame_case().scan, pixels=frame_case().scan.pixels * 0))
    empty, labels = (host.scene.AddNewNodeByClass(f"vtkMRML{k}VolumeNode") for k in ("Scalar", "LabelMap"))
    for node in (None, "name", empty, labels, blank):
        with pytest.raises(psl.Refusal):
            logic.segment(node)


def test_a_scene_from_a_newer_release_is_refused(logic, volume):
    (state,) = [node for node in nodes("ScriptedModule") if not node.GetSingletonTag()]
    state.SetAttribute("ProstateSegmentation.CaseFormat", "99")
    with pytest.raises(psl.Refusal, match="newer release"):
        logic.segment(volume)
