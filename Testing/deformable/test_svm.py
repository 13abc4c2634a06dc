"""Our SVM evaluation against scikit-learn's, curvature against geometry, and the four-step reduction."""

import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from ProstateSegmentationLib.deformable.paper.svm import Svm
from ProstateSegmentationLib.training.volume.svm_reduction import (
    Reduction,
    curvature,
    gradients,
    hessians,
    project,
)


def overlapping_classes(count, seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(size=(count, 4))
    return samples, samples[:, 0] + samples[:, 1] ** 2 + rng.normal(0, 0.6, count) > 1


def ball(radius, dimensions):
    """A machine whose decision is zero on a sphere."""
    return Svm(np.zeros((1, dimensions)), np.ones(1), -np.exp(-0.1 * radius**2), 0.1)


def test_decisions_are_scikit_learns():
    samples, labels = overlapping_classes(300, 0)
    others, _ = overlapping_classes(100, 1)
    classifier, regression = SVC(gamma=0.3).fit(samples, labels), SVR(gamma=0.3).fit(samples, samples[:, 0])
    np.testing.assert_allclose(Svm.of(classifier).decision(others), classifier.decision_function(others))
    np.testing.assert_allclose(Svm.of(regression).decision(others), regression.predict(others))
    single = Svm.of(classifier).decision(others.astype(np.float32))
    np.testing.assert_allclose(single, classifier.decision_function(others), atol=1e-4)


def test_derivatives_are_the_decisions_finite_differences():
    samples, labels = overlapping_classes(200, 0)
    svm, points, nudges = Svm.of(SVC(gamma=0.3).fit(samples, labels)), samples[:5], 1e-5 * np.eye(4)
    slopes = [svm.decision(points + nudge) - svm.decision(points - nudge) for nudge in nudges]
    bends = [gradients(svm, points + nudge) - gradients(svm, points - nudge) for nudge in nudges]
    np.testing.assert_allclose(gradients(svm, points), np.stack(slopes, axis=1) / 2e-5, atol=1e-6)
    np.testing.assert_allclose(hessians(svm, points), np.stack(bends, axis=1) / 2e-5, atol=1e-6)


@pytest.mark.parametrize(("radius", "dimensions"), [(2, 3), (2, 10), (0.5, 3)])
def test_points_project_onto_a_sphere_whose_principal_curvatures_are_one_over_its_radius(radius, dimensions):
    svm = ball(radius, dimensions)
    points = project(svm, np.random.default_rng(0).normal(size=(20, dimensions)))
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), radius, rtol=1e-6)
    bends = curvature(gradients(svm, points), hessians(svm, points))
    np.testing.assert_allclose(bends, np.sqrt(dimensions - 1) / radius, rtol=1e-6)


def test_excluding_more_leaves_fewer_support_vectors_for_little_accuracy():
    reduction = Reduction(*overlapping_classes(1200, 0))
    samples, labels = overlapping_classes(3000, 1)
    machines = [reduction.full, reduction.reduced(0.5), reduction.reduced(0.9)]
    full, half, tenth = (len(svm.vectors) for svm in machines)
    assert tenth < 0.3 * full
    assert half < 0.5 * full
    accuracies = [np.mean((svm.decision(samples) > 0) == labels) for svm in machines]
    assert accuracies[0] > 0.85
    assert min(accuracies) > accuracies[0] - 0.025
