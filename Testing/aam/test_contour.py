import numpy as np
import pytest
from skimage.measure import grid_points_in_poly

from ProstateSegmentationLib.aam.shapes import LANDMARKS, ShapeModel
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.shape import contour as contours

CIRCLE = -1j * np.exp(2j * np.pi * np.arange(LANDMARKS) / LANDMARKS)


def test_a_discs_landmarks_start_in_front_and_are_evenly_spaced_whatever_the_pixels_shape():
    y, x = np.indices((120, 200))
    mask = np.hypot(0.3 * x - 31, 0.5 * y - 28) < 20
    mask[:3, :3] = True
    found = contours.landmarks(contours.outline(mask, np.array([0.3, 0.5])), LANDMARKS)
    assert np.abs(found - (31 + 28j + 20 * CIRCLE)).max() < 0.25


def test_landmarks_reproduce_a_gland(frames):
    for each in frames:
        found = contours.landmarks(contours.outline(each.mask, np.ones(2)), LANDMARKS)
        assert dice(contours.filled(contours.smooth_curve(found, 4), each.mask.shape), each.mask) > 0.99


@pytest.mark.parametrize("centre", [20.2 + 17.1j, 2.3 - 3.2j, 90 + 90j])
def test_filling_agrees_with_scikit_image_also_across_the_border(centre):
    star = centre + CIRCLE * np.random.default_rng(0).uniform(6, 16, LANDMARKS)
    expected = grid_points_in_poly((36, 44), np.column_stack([star.imag, star.real]))
    assert np.array_equal(contours.filled(star, (36, 44)), expected)


@pytest.mark.parametrize("radius", [4, 13])
def test_offsets_between_concentric_circles_are_the_difference_of_radii(radius):
    offsets = contours.offsets_to(
        contours.smooth_curve(radius * CIRCLE, 5), 10 * CIRCLE, contours.normals(CIRCLE)
    )
    assert offsets == pytest.approx(radius - 10, abs=0.01)


def test_the_shape_fit_follows_sure_landmarks_and_ignores_an_unsure_one():
    ellipses = np.stack([CIRCLE.real * width + 18j * CIRCLE.imag for width in range(18, 32)])
    truth = (ellipses[2] * np.exp(0.2 + 0.1j) + 5 - 9j)[None]
    outward, spreads = contours.normals(truth), np.full(truth.shape, 0.3)
    targets = truth.copy()
    targets[0, 5] += 10 * outward[0, 5]
    spreads[0, 5] = 20
    assert np.abs(ShapeModel.learn(ellipses, 5).fit(targets, outward, spreads) - truth).max() < 0.1
