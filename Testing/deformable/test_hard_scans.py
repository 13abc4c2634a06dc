"""The bundled model on the kinds of simulated scan that mislead a fit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.simulation import simulate_volume
from ProstateSegmentationLib.simulation.gland import Gland

SEEDS = range(100_300, 100_400)


def test_a_gland_pressed_round_a_stand_off_is_found_out_to_its_horns():
    pressed = (seed for seed in SEEDS if Gland.random(seed, pressed_by="side").pressure.flattening > 0.7)
    scans = [simulate_volume(next(pressed), geometry="side-fire") for _ in range(4)]
    assert np.mean([dice(psl.segment(each.scan, each.center_lps).mask, each.mask) for each in scans]) > 0.88


@pytest.mark.parametrize("n", range(2))
def test_an_edge_enhanced_picture_without_a_fan_is_still_ultrasound(patient, n):
    labelled = patient(n)
    (box,) = ndimage.find_objects(ndimage.binary_dilation(labelled.mask, iterations=8).astype(np.uint8))
    pixels, mask = labelled.scan.pixels[box].astype(float), labelled.mask[box]
    pixels = np.clip(3 * pixels - 2 * ndimage.gaussian_filter(pixels, (0, 1.5, 1.5)), 0, 255)
    result = psl.segment(replace(labelled.scan, pixels=pixels))
    assert "not-ultrasound" not in [doubt.code for doubt in result.doubts]
    assert dice(result.mask, mask) > 0.88


def test_the_papers_texture_reaches_the_boundary_of_a_large_gland(patient):
    labelled = patient(1, volume_ml=90)
    assert dice(psl.segment(labelled.scan, labelled.center_lps, preset="paper").mask, labelled.mask) > 0.82
