"""The internal energy, the shape prior and the solver."""

import numpy as np
import pytest
import SimpleITK as sitk

from ProstateSegmentationLib.deformable.fit import Stage, fit
from ProstateSegmentationLib.deformable.internal_energy import attribute_vectors, tetrahedra
from ProstateSegmentationLib.deformable.learned.profile_cue import OWN_WEIGHT
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.deformable.solver import Evidence, ShapePrior
from ProstateSegmentationLib.deformable.trust import assess
from ProstateSegmentationLib.frame import Frame
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.sphere import sphere
from ProstateSegmentationLib.shape.star import Star
from Testing.benchmarks.deformable.shapes import reproduced_dice

ORIGIN = np.zeros(3)


@pytest.fixture
def prior():
    return load_model(DeformableModel).prior


def test_attribute_vectors_ignore_an_affine_map_and_notice_a_dent():
    mesh = sphere(2)
    corners, vertices = tetrahedra(mesh), mesh.directions * [25.0, 18, 21]
    rest = attribute_vectors(vertices, corners)
    mapped = vertices @ np.array([[1.2, 0.3, 0], [-0.1, 0.8, 0.2], [0.4, 0, 1.5]]) + 7
    np.testing.assert_allclose(attribute_vectors(mapped, corners), rest, atol=1e-9)
    vertices[40] *= 0.9
    assert abs(attribute_vectors(vertices, corners) - rest).max(axis=1).argmax() == 40


def test_sure_evidence_is_followed_and_none_leaves_the_mean_gland(prior):
    mean = prior.mean_star(ORIGIN).radii
    target = 1.2 * mean * (1 + 0.1 * sphere(3).directions[:, 0])
    sure, unsure = (prior.solve(ORIGIN, Evidence(target, np.full(len(mean), v))) for v in (0.01, 1e9))
    np.testing.assert_allclose(sure.radii, target, atol=0.2)
    np.testing.assert_allclose(unsure.radii, mean, atol=0.01)


def test_the_internal_energy_lets_a_smooth_bulge_through_that_no_training_gland_had_but_not_a_spike():
    rays = sphere(3).directions
    sizes = np.random.default_rng(0).uniform(18, 26, (40, 1, 3))
    ellipsoids = ShapePrior.fit(1 / np.linalg.norm(rays / sizes, axis=-1))
    mean, tip = ellipsoids.mean_star(ORIGIN).radii, 100

    def followed_mm(change_mm):
        found = ellipsoids.solve(ORIGIN, Evidence(mean + change_mm, np.full(len(mean), 0.2)))
        return (found.radii - mean)[tip]

    assert followed_mm(3 * np.exp(8 * (rays @ rays[tip] - 1))) > 2.3
    assert followed_mm(3.0 * (np.arange(len(mean)) == tip)) < 1


def test_a_mirrored_scan_gives_the_mirrored_gland(prior):
    mirror = sphere(3).mirror
    radii, variances = np.random.default_rng(0).uniform(18, 26, 642), np.ones(642)
    one, other = (prior.solve(ORIGIN, Evidence(each, variances)).radii for each in (radii, radii[mirror]))
    np.testing.assert_allclose(one, other[mirror], atol=0.01)


def saying(radius_mm, spread_mm):
    """A cue that finds a ball."""
    return lambda frame, star: Evidence(np.full(162, radius_mm), np.full(162, spread_mm**2 / OWN_WEIGHT))


def test_a_pooled_stage_meets_the_one_before_half_way(prior):
    stages = [Stage(saying(20.0, 0.1), 1), Stage(saying(24.0, 0.1), 1, pooled=True)]
    assert fit(None, ORIGIN, prior, stages).star.radii.mean() == pytest.approx(22, abs=0.2)


def test_cues_that_are_unsure_all_round_are_taken_to_err_by_more_than_they_say():
    frame, ball = Frame(np.ones((2, 2, 2), np.uint8), np.eye(4)), Star(ORIGIN, np.full(642, 20.0))
    sure, unsure = (assess(frame, ball, [(ORIGIN, saying(20.0, mm)(frame, ball))]) for mm in (1, 3))
    assert sure.spreads_mm == pytest.approx(1)
    assert unsure.spreads_mm.min() > 4.5


def test_a_shadowed_side_is_filled_in_from_the_rest(prior):
    target = 1.3 * prior.mean_star(ORIGIN).radii
    shadowed = sphere(3).directions[:, 0] > 0.7
    found = prior.solve(ORIGIN, Evidence(np.where(shadowed, 10, target), np.where(shadowed, 1e6, 0.5)))
    np.testing.assert_allclose(found.radii, target, rtol=0.05)


def test_fifty_modes_reproduce_real_glands(prior, real_data):
    assert len(prior.shape.modes) <= 50
    masks = sorted((real_data / "shapes").glob("*.nrrd"))[::4]
    assert np.mean([reproduced_dice(prior.shape, sitk.ReadImage(path)) for path in masks]) >= 0.95
