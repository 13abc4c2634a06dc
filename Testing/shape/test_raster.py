"""Masks of outlines and surfaces."""

import numpy as np
import pytest

from ProstateSegmentationLib.shape.raster import filled, rasterize, segments_of
from ProstateSegmentationLib.shape.skin import skin


@pytest.mark.parametrize("seed", range(3))
def test_any_mask_comes_back_from_its_own_faces_though_they_lie_on_the_grids_lines(seed):
    mask = np.random.default_rng(seed).random((7, 8, 9)) < 0.5
    _, exact, triangles = skin(mask)
    assert np.array_equal(rasterize(exact, triangles, mask.shape), mask)


@pytest.mark.parametrize(("shift", "count"), [(0, 12), (-3, 2), (5, 12), (7, 2), (50, 0), (-50, 0)])
def test_an_outline_is_cut_off_at_the_pictures_edges(shift, count):
    rectangle = np.array([[0.5, 0.5], [4.5, 0.5], [4.5, 3.5], [0.5, 3.5]]) + shift
    assert filled(segments_of(rectangle), (9, 10)).sum() == count
