"""Gabor filters against scikit-image, and the probe that their orientation counts from."""

import numpy as np
import pytest
from skimage import filters

from ProstateSegmentationLib.deformable.paper.texture_cue import texture_features
from ProstateSegmentationLib.features import gabor
from ProstateSegmentationLib.features.probe import probe_axis
from ProstateSegmentationLib.frame import Frame
from ProstateSegmentationLib.simulation import simulated_cases
from ProstateSegmentationLib.simulation.gland import Gland
from ProstateSegmentationLib.training.volume.examples import Example

SIGMA = gabor.SIGMA_WAVES * gabor.SAMPLES_PER_WAVE


def reference(frequency, angle, sigma, half):
    kernel = filters.gabor_kernel(frequency, angle, sigma_x=sigma, sigma_y=sigma, n_stds=6)
    middle = len(kernel) // 2
    return kernel[middle - half : middle + half + 1, middle - half : middle + half + 1]


@pytest.mark.parametrize("angle", [0, np.pi / 6, 2.0])
@pytest.mark.parametrize(("frequency", "sigma", "half"), [(1 / 3, 1.2, 3), (0.1, 4.0, 10)])
def test_the_kernel_is_scikit_images(frequency, angle, sigma, half):
    ours = gabor.gabor_kernel(frequency, angle, sigma, half)
    np.testing.assert_allclose(ours, reference(frequency, angle, sigma, half), atol=1e-12)


def test_responses_are_scikit_images_on_the_patch_less_its_local_mean():
    patch = np.random.default_rng(0).uniform(0, 1, (7, 7))
    centred = patch - np.average(patch, weights=abs(reference(1 / 3, 0, SIGMA, 3)))
    expected = [np.sum(centred * reference(1 / 3, np.pi * n / 6, SIGMA, 3)) for n in range(6)]
    np.testing.assert_allclose(gabor.gabor_responses(patch), expected, atol=1e-6)


def test_orientation_counts_from_the_beam_so_rings_round_the_probe_look_alike_everywhere():
    _, y, x = np.indices((41, 161, 161)) - np.reshape([20, 80, 80], (3, 1, 1, 1))
    rings = 128 + 100 * np.sin(0.8 * np.hypot(x, y) * 2 * np.pi / 9.6)
    to_index = np.array([[1.25, 0, 0, 80], [0, 1.25, 0, 80], [0, 0, 1.25, 20], [0, 0, 0, 1]])
    angles = np.radians([-90, -50, -150])
    points = 30 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    frame = Frame(rings.astype(np.uint8), to_index)
    turning, fixed = (texture_features(frame, points, np.array(probe)) for probe in ([0.0, 0], [0, 1e6]))
    coarse = np.s_[:, 6:18]
    assert np.ptp(turning[coarse], axis=0).max() < 0.35 * np.ptp(fixed[coarse], axis=0).max()


def test_the_probe_is_found_from_the_image():
    seeds = range(100_000, 100_006)
    found = [probe_axis(Example.load(case).frame, np.zeros(3)) for case in simulated_cases(seeds)]
    true = [-Gland.random(seed).center_lps[:2] for seed in seeds]
    assert np.median(np.linalg.norm(np.subtract(found, true), axis=1)) < 6
