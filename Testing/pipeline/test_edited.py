"""A result made again from a mask that the user has edited."""

from dataclasses import replace

import numpy as np
import pytest

from ProstateSegmentationLib import Refusal, Scan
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
