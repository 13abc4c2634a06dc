"""Ranges, unsure places, and boundary points on an outline that was painted or given."""

from dataclasses import replace

import numpy as np
import pytest
import slicer
from scipy.spatial import KDTree

import ProstateSegmentationLib as psl
from Testing.slicer import scenes
from Testing.slicer.scenes import RAS, beyond_the_surface, center, frame_case, mask_of, nodes, volume_case


@pytest.fixture
def unsure_on_the_left(monkeypatch):
    """Whatever the models think of the scan: unsure at the far left, and worth two checks."""
    segment = psl.segment

    def marked(*arguments, **options):
        result = segment(*arguments, **options)
        vertices, count = result.surface.vertices, len(result.boundary_lps)
        place = vertices[vertices[:, count % 2].argmax()] if count < 2 else None
        return replace(result, unsure=vertices[:, 0] > vertices[:, 0].max() - 6, next_check_lps=place)

    monkeypatch.setattr(psl, "segment", marked)


def width(user):
    low, high = user.panel.measured.volumeRangeMl
    return high - low


def test_the_panel_shows_the_librarys_ranges(user, segmented):
    result = replace(psl.segment(volume_case().scan, volume_case().center_lps), psa_ng_ml=6.5)
    user.type("psaEdit", "6.5")
    assert user.reads("sizeLabel") == "{:.0f} mL ({:.0f} to {:.0f})".format(
        result.volume_ml, *result.volume_range_ml
    )
    assert user.reads("densityLabel").endswith("({:.3f} to {:.3f})".format(*result.psa_density_range))


def test_the_diameters_are_drawn_where_the_library_puts_them(logic):
    volume = logic.addScan(volume_case().scan)
    result = logic.segment(volume, center(volume_case()) + 3).result
    drawn = [slicer.util.arrayFromMarkupsControlPoints(line) for line in nodes("MarkupsLine")]
    assert np.allclose(drawn, result.calipers_lps * RAS)


@pytest.mark.parametrize("case", [volume_case, frame_case])
def test_the_unsure_stretch_is_drawn_and_no_other(logic, unsure_on_the_left, case):
    result = logic.segment(logic.addScan(case().scan, "A"), center(case())).result
    patch = slicer.util.getNode("A unsure boundary")
    drawn, unsure = slicer.util.arrayFromModelPoints(patch) * RAS, result.surface.vertices[result.unsure]
    assert KDTree(drawn).query(unsure)[0].max() < 1 and KDTree(unsure).query(drawn)[0].max() < 4
    assert patch.GetDisplayNode().GetVisibility2D()
    assert drawn[:, 2].min() < result.center_lps[2] < drawn[:, 2].max()  # or the slice would not cut it


def test_checks_lead_from_place_to_place_until_no_more_are_worth_it(
    host, user, unsure_on_the_left, segmented
):
    view = slicer.vtkMRMLSliceNode()
    view.SetLayoutName("Axial")
    view = host.scene.AddNode(view)
    try:
        assert "purple" in user.reads("checkLabel") and not user.ui.rightButton.enabled
        size, before, place = user.size, width(user), user.panel.current.boxed.next_check_lps * RAS
        user.press("checkButton")
        assert view.GetSliceOffset() == pytest.approx(place[2])
        assert user.node("check").GetPolyData().GetCenter() == pytest.approx(place, abs=0.1)
    finally:  # views outlast a closed scene
        host.scene.RemoveNode(view)
    user.press("rightButton")
    assert slicer.util.arrayFromMarkupsControlPoints(user.node("boundary"))[0] == pytest.approx(place)
    assert user.size == pytest.approx(size, rel=0.01) and width(user) < before and not user.node("check")

    place, size = user.panel.current.boxed.next_check_lps * RAS, user.size
    user.press("checkButton")
    user.click(place + np.array([0, 3, 0]))
    assert user.size < size and not user.node("check") and not user.ui.checkButton.enabled
    assert "hardly narrow" in user.reads("checkLabel")


def test_ranges_and_unsure_places_survive_saving_the_scene(
    host, user, unsure_on_the_left, segmented, tmp_path
):
    from ProstateSegmentationSlicer import record

    before = user.panel.current.boxed
    host.save_scene(tmp_path / "visit.mrb")
    record._recent.clear()  # as in a new session
    host.load_scene(tmp_path / "visit.mrb")
    user.settle()
    after = user.panel.current.boxed
    assert after.volume_range_ml == pytest.approx(before.volume_range_ml)
    assert np.array_equal(after.unsure, before.unsure) and user.node("unsure").GetDisplayVisibility()
    user.press("checkButton")
    ring = user.node("check").GetPolyData().GetCenter()
    assert ring == pytest.approx(before.next_check_lps * RAS, abs=0.1)


def far_side(mask):
    """What ``erase_a_side`` has changed, and a point on the other side must not."""
    columns = np.flatnonzero(mask.any(axis=(0, 1)))
    return np.s_[..., : columns[len(columns) // 4]]


def point_on_the_left(user, mm=4.0):
    points = slicer.util.arrayFromModelPoints(user.node("surface"))
    return points[points[:, 0].argmin()] - (mm, 0, 0)


def test_points_act_on_a_painted_outline_and_lose_none_of_it(host, user, segmented, tmp_path):
    from ProstateSegmentationSlicer import record

    user.press("boundaryButton")
    user.click(beyond_the_surface(user, mm=2))  # on the side that is then erased
    edited = scenes.erase_a_side(user.node("segmentation"), segmented)
    user.settle()
    size, point = user.size, point_on_the_left(user)
    user.click(point)
    bent = mask_of(user.node("segmentation"), segmented)
    assert point_on_the_left(user, mm=0)[0] == pytest.approx(point[0], abs=1) and user.size > size
    assert np.array_equal(bent[far_side(edited)], edited[far_side(edited)])
    assert user.panel.measured.edited and len(nodes("Segmentation")) == 1

    host.save_scene(tmp_path / "visit.mrb")
    record._recent.clear()  # as in a new session
    host.load_scene(tmp_path / "visit.mrb")
    user.settle()
    user.press("findButton")
    assert "not fitted again" in user.reads("noticeLabel")
    user.press("clearButton")
    assert np.array_equal(mask_of(user.node("segmentation"), user.volume), edited)
    assert user.panel.measured.edited


def test_points_still_act_on_a_painted_outline_after_a_choice_that_it_did_not_follow(user, segmented):
    scenes.erase_a_side(user.node("segmentation"), segmented)
    user.pick("methodBox", 1)
    assert "not fitted again" in user.reads("noticeLabel")
    size = user.size
    user.press("boundaryButton")
    user.click(point_on_the_left(user))
    assert user.size > size and user.ui.methodBox.currentIndex == 0


def test_dragging_on_a_painted_outline_starts_from_it_each_time(user, segmented):
    edited = scenes.erase_a_side(user.node("segmentation"), segmented)
    user.settle()
    point = point_on_the_left(user, mm=2)
    user.press("boundaryButton")
    user.click(point)
    first, markups = user.panel.measured, user.node("boundary")
    for mm in (4, 0):
        markups.SetNthControlPointPositionWorld(0, *(point - np.array([mm, 0, 0])))
        user.settle()
    assert user.size == first.volumeMl and user.panel.measured.volumeRangeMl == pytest.approx(
        first.volumeRangeMl
    )
    user.press("undoButton")
    assert user.size > first.volumeMl
    user.press("clearButton")
    assert np.array_equal(mask_of(user.node("segmentation"), segmented), edited)


@pytest.mark.parametrize("case", [volume_case, frame_case])
def test_any_result_can_be_shown_and_corrected(logic, case):
    volume, truth = logic.addScan(case().scan), case().mask
    given = psl.from_outline(case().scan, truth).moved(scenes.turn(20, 30, 40, shift=9))
    segmentation, _, shown = logic.showResult(volume, given)
    assert np.array_equal(mask_of(segmentation, volume).reshape(truth.shape), truth)
    assert logic.measure(volume).diametersMm == pytest.approx(given.diameters_mm)

    point = scenes.just_outside(shown)
    result = logic.correct(volume, [point]).result
    assert result.surface.vertices[:, 0].max() == pytest.approx(-point[0], abs=1) and not result.edited
    assert np.array_equal(logic.correct(volume, []).result.mask > 0, truth)
    assert "kept in the scene" in logic.segment(volume, center(case())).result.warnings[-1]


def test_a_result_of_another_grid_is_refused(logic):
    other = psl.from_outline(volume_case().scan, volume_case().mask)
    scan = replace(volume_case().scan, index_to_lps=volume_case().scan.index_to_lps * [1.1, 1.1, 1.1, 1])
    with pytest.raises(psl.Refusal, match="not on this image's grid"):
        logic.showResult(logic.addScan(scan), other)
