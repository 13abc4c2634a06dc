"""Star-shaped surfaces against the geometry of spheres and ellipsoids."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from ProstateSegmentationLib.arrays import unit
from ProstateSegmentationLib.shape.model import Pca, procrustes
from ProstateSegmentationLib.shape.raster import rasterize
from ProstateSegmentationLib.shape.star import Star, cast_rays

RADII, MIDDLE = np.array([25.0, 18, 21]), np.array([30.0, 25, 28])
VOLUME = 4 / 3 * np.pi * RADII.prod()


def relative(points):
    return np.linalg.norm((points - MIDDLE) / RADII, axis=-1)


def ellipsoid_from(center):
    return cast_rays(lambda points: np.clip(0.5 + 20 * (1 - relative(points)), 0, 1), center)


@pytest.mark.parametrize("offset", [(0, 0, 0), (6, -4, 3)])
def test_rays_from_anywhere_inside_give_an_ellipsoids_surface_volume_and_centroid(offset):
    star = ellipsoid_from(MIDDLE + offset)
    np.testing.assert_allclose(relative(star.vertices), 1, atol=0.005)
    assert star.cone_volumes.sum() == pytest.approx(VOLUME, rel=0.01)
    np.testing.assert_allclose(star.centroid, MIDDLE, atol=0.1)
    assert np.sum(star.normals * unit((star.vertices - MIDDLE) / RADII**2), axis=1).min() > 0.99


def test_moving_the_centre_or_subdividing_keeps_the_surface():
    star = ellipsoid_from(MIDDLE)
    for same in (star.seen_from(MIDDLE + np.array([2, -1, 1])), star.subdivided()):
        np.testing.assert_allclose(relative(same.vertices), 1, atol=0.012)


def test_a_points_relative_radius_is_one_on_the_surface():
    points = MIDDLE + np.random.default_rng(0).normal(0, 15, (50, 3))
    found = [ellipsoid_from(MIDDLE).relative_radius(point) for point in points]
    np.testing.assert_allclose(found, relative(points), rtol=0.06)


def test_a_voxel_is_set_where_its_centre_is_inside_even_if_the_grid_cuts_the_surface():
    star = ellipsoid_from(MIDDLE).subdivided()
    mask = rasterize(star.vertices, star.sphere.triangles, (40, 50, 60))
    depth = relative(np.moveaxis(np.indices(mask.shape)[::-1], 0, -1))
    assert mask[depth < 0.985].all()
    assert not mask[depth > 1.005].any()
    assert not rasterize(Star(MIDDLE + 200, star.radii).vertices, star.sphere.triangles, mask.shape).any()


def test_procrustes_removes_position_turn_and_size():
    shape = np.random.default_rng(0).normal(size=(12, 2))
    turn = np.array([[0.8, -0.6], [0.6, 0.8]])
    aligned = procrustes(np.stack([shape, 2 * shape @ turn + 5, 0.5 * shape - 3]))
    np.testing.assert_allclose(aligned, aligned[[0, 0, 0]], atol=1e-9)


@pytest.mark.parametrize("count", [20, 200])
def test_pca_is_scikit_learns_with_few_samples_or_many(count):
    samples = np.random.default_rng(0).normal(size=(count, 40)) * np.geomspace(5, 0.1, 40)
    ours, theirs = Pca.fit(samples, 6), PCA(6, svd_solver="full").fit(samples)
    np.testing.assert_allclose(ours.deviations**2, theirs.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(abs(ours.modes @ theirs.components_.T), np.eye(6), atol=1e-4)
