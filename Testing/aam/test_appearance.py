"""The paper's model, on pictures simple enough to know what it must do."""

import numpy as np
import pytest

from ProstateSegmentationLib.aam.learned.quality import Content
from ProstateSegmentationLib.aam.picture import STEP_MM, Picture
from ProstateSegmentationLib.aam.shapes import LANDMARKS
from ProstateSegmentationLib.aam.textures import INTENSITY
from ProstateSegmentationLib.frame import Frame
from ProstateSegmentationLib.shape.contour import area, overlap
from ProstateSegmentationLib.training.image.appearance import train_paper, warp_corners
from ProstateSegmentationLib.training.image.examples import Example
from ProstateSegmentationLib.training.image.settings import PaperSettings
from ProstateSegmentationLib.training.image.supply import Source

CIRCLE = -1j * np.exp(2j * np.pi * np.arange(LANDMARKS) / LANDMARKS)


def target(width, height):
    """An ellipse with a ringed inside, which tells every part of it from the others."""
    y, x = np.indices((120, 120)) * STEP_MM - 48
    radius = np.hypot(x / width, y / height)
    levels = 128 + 100 * np.cos(4 * np.minimum(radius, 1.6))
    frame = Frame(levels.astype(np.uint8), np.diag([1 / STEP_MM, 1 / STEP_MM, 1]))
    return Example(frame, Content.AXIAL, 48 + 48j + width * CIRCLE.real + 1j * height * CIRCLE.imag)


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    examples = [target(*sizes) for sizes in rng.uniform((20, 15), (28, 21), (20, 2))]
    return train_paper(
        [Source(examples)], PaperSettings(INTENSITY, perturbations=600, ridge=0.1), rng, lambda *_: None
    )


def test_the_warp_fills_the_reference_and_is_exact_for_an_affine_map():
    reference = 20 * CIRCLE
    corners = warp_corners(reference, 0.5)
    pixels = corners @ reference
    assert len(corners) * 0.5**2 == pytest.approx(area(reference), rel=0.01)
    assert pixels == pytest.approx(np.round(2 * pixels) / 2, abs=1e-3)
    assert corners @ (reference + 0.3 * reference.conj() + 7j) == pytest.approx(
        pixels + 0.3 * pixels.conj() + 7j, abs=1e-3
    )


def test_the_margin_takes_in_the_tissue_round_the_gland():
    assert abs(warp_corners(20 * CIRCLE, 1.0, margin=0.5) @ (20 * CIRCLE)).max() == pytest.approx(30, abs=0.5)


def test_the_update_matrix_reads_a_displacement_from_the_residual(model):
    level, example = model.levels[-1], target(24, 18)
    picture = Picture(example.frame)
    best = level.describe(model.shapes, picture, example.contour)
    nudge = np.zeros_like(best)
    nudge[:2] = 0.8, -0.5
    read = level.update.astype(float) @ level.residuals(model.shapes, picture, best + nudge)
    assert min(read[:2] / nudge[:2]) > 0.3 and max(read[:2] / nudge[:2]) < 1.2  # ridge regression falls short


def test_four_levels_take_a_poor_start_to_the_boundary(model):
    example, click = target(27, 16), 51 + 46j
    assert len(model.levels) == 4
    assert overlap(model.shapes.mean + click, example.contour) < 0.9
    assert overlap(model.search.from_click(Picture(example.frame), click), example.contour) > 0.98
