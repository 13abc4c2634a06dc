"""A result made again from a mask that the user has edited."""

from dataclasses import replace

import numpy as np
import pytest

from ProstateSegmentationLib import Refusal, Scan, from_outline
from ProstateSegmentationLib.pipeline.edited import edited_result
from Testing.io.samples import drawn

SCAN = Scan(np.zeros((50, 90, 120), np.uint8), np.diag([0.5, 0.5, 1, 1]), "volume")
K, J, I = np.indices(SCAN.pixels.shape)  # noqa: E741
ELLIPSOID = ((I - 60) / 50) ** 2 + ((J - 45) / 30) ** 2 + ((K - 25) / 20) ** 2 <= 1


def signed_ml(surface):
    return np.linalg.det(surface.vertices[surface.triangles]).sum() / 6000


@pytest.fixture(scope="module")
def whole():
    return drawn(SCAN, ELLIPSOID)


def test_an_ellipsoid_has_its_known_sizes(whole):
    assert whole.volume_ml == pytest.approx(np.pi / 6 * 5 * 3 * 4, rel=0.01)
    assert signed_ml(whole.surface) == pytest.approx(whole.volume_ml, rel=0.01)
    assert whole.diameters_mm == pytest.approx([50, 30, 40], abs=0.7)


def test_the_measurements_follow_an_edit_that_reaches_the_edge_of_the_scan(whole):
    edited = edited_result(whole, 7 * (ELLIPSOID | (K == 0)))
    assert edited.volume_ml == pytest.approx(whole.volume_ml + 2.7)
    assert signed_ml(edited.surface) == pytest.approx(edited.volume_ml, rel=0.02)
    assert edited.mask.max() == 1


def test_one_slice_stays_an_area_until_another_is_painted(whole):
    flat = edited_result(replace(whole, volume_ml=None), ELLIPSOID & (K == 25))
    assert (flat.volume_ml, len(flat.surface.triangles)) == (None, 0)
    assert flat.area_mm2 == pytest.approx(np.pi * 25 * 15, rel=0.01)
    x, y, z = flat.surface.vertices.T
    assert (x[0], y[0]) == (x[-1], y[-1])
    assert (z == 25).all()
    assert abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2 == pytest.approx(flat.area_mm2, rel=0.01)
    assert edited_result(flat, ELLIPSOID).volume_ml == whole.volume_ml


def test_an_erased_mask_measures_nothing(whole):
    erased = edited_result(whole, np.zeros_like(ELLIPSOID))
    assert (erased.volume_ml, erased.diameters_mm, len(erased.surface.vertices)) == (0, None, 0)


def test_a_mask_on_another_grid_is_refused(whole):
    with pytest.raises(Refusal, match="grid"):
        edited_result(whole, ELLIPSOID[1:])


def test_a_point_bends_an_edited_mask_near_itself_and_keeps_the_rest_voxel_for_voxel(whole):
    painted = ELLIPSOID | ((abs(I - 8) < 5) & (abs(J - 45) < 4) & (abs(K - 25) < 3))
    bent = edited_result(whole, painted, [(58, 22.5, 25)])
    assert np.flatnonzero(bent.mask[25, 45])[-1] == pytest.approx(116, abs=1)
    assert np.array_equal(bent.mask[..., :40], painted[..., :40])
    assert bent.warnings == []


def test_a_point_bends_an_edited_contour_and_keeps_a_hole(whole):
    holed = ELLIPSOID & (K == 25) & ((abs(I - 40) > 3) | (abs(J - 45) > 3))
    bent = edited_result(replace(whole, volume_ml=None), holed, [(58, 22.5, 25)])
    assert np.flatnonzero(bent.mask[25, 45])[-1] == pytest.approx(116, abs=1)
    assert np.array_equal(bent.mask[..., :50], holed[..., :50])


def test_the_range_follows_an_edit_and_narrows_once_for_each_point(whole):
    ranged = replace(whole, volume_range_ml=(0.8 * whole.volume_ml, 1.3 * whole.volume_ml))
    halved = edited_result(ranged, ELLIPSOID & (I < 60))
    assert halved.volume_range_ml == pytest.approx((0.8 * halved.volume_ml, 1.3 * halved.volume_ml))
    points = whole.calipers_lps.reshape(6, 3)
    checked = edited_result(ranged, ELLIPSOID, points)
    assert np.ptp(checked.volume_range_ml) < 0.97 * np.ptp(ranged.volume_range_ml)
    assert edited_result(checked, ELLIPSOID, points).volume_range_ml == pytest.approx(checked.volume_range_ml)


def test_diameters_are_chords_that_stay_out_of_the_rectum(whole):
    rectum = (I - 60) ** 2 + (J - 85) ** 2 < 25**2
    wrapped = edited_result(whole, ELLIPSOID & ~rectum)
    assert wrapped.diameters_mm == pytest.approx([50, 22.5, 40], abs=0.8)
    flat = edited_result(replace(whole, volume_ml=None), ELLIPSOID & ~rectum & (K == 25))
    assert flat.diameters_mm == pytest.approx([50, 22.5], abs=0.8)


def test_another_tools_outline_is_measured_as_it_is_with_a_range(patient):
    labelled = patient()
    result = from_outline(labelled.scan, 255 * labelled.mask)
    assert np.array_equal(result.mask, labelled.mask)
    assert result.volume_range_ml[0] < result.volume_ml < result.volume_range_ml[1]
    assert (result.method, result.warnings) == ("outline", [])
    assert from_outline(SCAN, ELLIPSOID).volume_ml == pytest.approx(31.4, rel=0.01)  # on a blank scan
    with pytest.raises(Refusal, match="empty"):
        from_outline(SCAN, 0 * ELLIPSOID)
