"""Zernike moments against ideal step edges."""

import numpy as np
import pytest

from ProstateSegmentationLib.features.zernike import edge_vectors, edges


def step_edge(degrees, distance, step, background, size):
    """Each pixel is the mean of the ideal edge over it."""
    fine = (np.arange(size * 40) + 0.5) * 2 / (size * 40) - 1
    x, y = np.meshgrid(fine, fine)
    bright = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)) > distance
    return (background + step * bright).reshape(size, 40, size, 40).mean(axis=(1, 3))


@pytest.mark.parametrize("degrees", [30, 0, 90, -120, 170])
@pytest.mark.parametrize("distance", [0.3, 0.0, -0.5])
def test_an_ideal_edge_gives_back_its_four_parameters(degrees, distance):
    found = edges(step_edge(degrees, distance, 100, 40, 41))
    assert np.degrees(found.angle) == pytest.approx(degrees, abs=0.2)
    assert found.distance == pytest.approx(distance, abs=0.005)
    assert (found.step, found.background) == pytest.approx((100, 40), abs=0.6)


def test_the_five_pixel_mask_that_the_fit_uses_is_nearly_as_good():
    found = edges(step_edge(30, 0.3, 100, 40, 5))
    assert np.degrees(found.angle) == pytest.approx(30, abs=1.5)
    assert found.distance == pytest.approx(0.3, abs=0.05)
    assert (found.step, found.background) == pytest.approx((100, 40), abs=8)


def test_an_even_patch_is_no_edge():
    found = edges(np.full((5, 5), 70.0))
    assert found.step == pytest.approx(0, abs=1e-6)
    assert found.background == pytest.approx(70, rel=1e-3)


@pytest.mark.parametrize(
    ("axial", "coronal", "expected"),
    [((0, 100), (0, 100), (100, 0, 0)), ((90, 100), (0, 0), (0, 100, 0)), ((0, 0), (-90, 100), (0, 0, -100))],
)
def test_the_edge_vector_is_finite_and_right_along_each_axis_base_and_apex_too(axial, coronal, expected):
    planes = (edges(step_edge(degrees, 0, step, 40, 41)) for degrees, step in (axial, coronal))
    assert edge_vectors(*planes) == pytest.approx(expected, abs=0.5)
