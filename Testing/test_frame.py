"""The working frame: pixel size, axis order, intensity range and the surround end here."""

import numpy as np
import pytest
from scipy import ndimage

from ProstateSegmentationLib.frame import Frame, working_frame

RNG = np.random.default_rng(0)
TISSUE = 100 + 300 * ndimage.gaussian_filter(RNG.normal(size=(50, 60, 70)), 2)
GRID = np.diag([0.5, 0.6, 0.7, 1])
POINTS = RNG.uniform(5, 28, (300, 3))


def test_sampling_is_linear_interpolation():
    levels = RNG.integers(1, 256, (30, 30, 30), np.uint8)
    echo, seen = Frame(levels, np.eye(4)).sample(POINTS)
    expected = ndimage.map_coordinates(levels / 255, POINTS.T[::-1], order=1)
    np.testing.assert_allclose(echo, expected, atol=1e-4)
    np.testing.assert_allclose(seen, 1, atol=1e-5)


def test_the_rim_of_the_field_of_view_is_no_dark_edge():
    echo, seen = Frame(np.full((9, 9), 204, np.uint8), np.eye(3)).sample(np.array([[8.75, 4], [50, 4]]))
    assert echo[0] == pytest.approx(0.8)
    assert seen == pytest.approx([0.25, 0])


def test_axis_order_flips_and_intensity_range_change_nothing():
    to_old = np.array([[0, 0, 1, 0], [0, -1, 0, 59], [1, 0, 0, 0], [0, 0, 0, 1]])
    plain = working_frame(TISSUE, GRID, 0.8).sample(POINTS)[0]
    other = working_frame(40 * TISSUE.T[:, ::-1] - 9000, GRID @ to_old, 0.8).sample(POINTS)[0]
    assert plain.std() > 0.1
    np.testing.assert_allclose(other, plain, atol=1.01 / 255)


@pytest.mark.parametrize("shades", [[0], [60], [12, 0]])
def test_a_surround_of_any_shade_is_outside_the_field_of_view(shades):
    pixels = TISSUE
    for shade in shades:
        pixels = np.pad(pixels, 12, constant_values=shade)
    frame, first = working_frame(pixels, GRID, 0.8), 12 * len(shades) * np.diag(GRID)[:3]
    assert frame.sample(first + POINTS)[1].min() > 0.99
    assert frame.sample(first + POINTS * [0, 1, 1] - [2, 0, 0])[1].max() == 0


def test_a_coarser_frame_keeps_positions():
    frame = Frame(np.broadcast_to(np.arange(4, 200, 4, dtype=np.uint8), (48, 48, 49)), np.eye(4))
    np.testing.assert_allclose(frame.coarser(2).sample(POINTS)[0], frame.sample(POINTS)[0], atol=1e-4)
