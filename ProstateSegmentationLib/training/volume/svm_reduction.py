"""Zhan and Shen's four-step training, which cuts an SVM's support vectors (section 2.2)."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVC, SVR

from ...arrays import Array
from ...deformable.paper.svm import Svm


@dataclass(frozen=True)
class SvmSettings:
    """For features of unit variance. The paper gives none of these."""

    penalty: float = 1.0
    kernel_width: float = 1.0  # gamma is one over this times the count of features
    tube: float = 0.1  # the regression may miss the decision by a tenth of the margin
    regression_penalty: float = 30.0


def gradients(svm: Svm, points: Array) -> Array:
    """(n, features): the gradient of the decision function."""
    terms = svm.contributions(points)
    return 2 * svm.gamma * (terms @ svm.vectors - terms.sum(axis=1, keepdims=True) * points)


def hessians(svm: Svm, points: Array) -> Array:
    """(n, features, features): its second derivatives."""
    terms = svm.contributions(points)
    total, first = terms.sum(axis=1)[:, None, None], terms @ svm.vectors
    second = np.tensordot(terms, svm.vectors[:, :, None] * svm.vectors[:, None], axes=1)
    cross = points[:, :, None] * first[:, None]
    scatter = second - cross - cross.swapaxes(1, 2) + total * points[:, :, None] * points[:, None]
    return 4 * svm.gamma**2 * scatter - 2 * svm.gamma * total * np.eye(points.shape[1])


def project(svm: Svm, points: Array, rounds: int = 12) -> Array:
    """Step 2a: move points onto the hypersurface d = 0 by x <- x - d grad / |grad|²."""
    longest = 0.5 / svm.gamma**0.5  # beyond the kernel's width, the gradient says nothing
    for _ in range(rounds):
        slope = gradients(svm, points)
        step = slope * (svm.decision(points) / (np.sum(slope * slope, axis=1) + 1e-30))[:, None]
        points = points - step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True) / longest, 1)
    return points


def curvature(slopes: Array, second: Array) -> Array:
    """Step 2b: the root sum of squares of a level set's principal curvatures, |P H P| / |grad|."""
    length = np.linalg.norm(slopes, axis=1) + 1e-30
    normals = slopes / length[:, None]
    tangent = np.eye(slopes.shape[1]) - normals[:, :, None] * normals[:, None]
    return np.linalg.norm(tangent @ second @ tangent, axis=(1, 2)) / length


class Reduction:
    """Steps 1 to 2b, after which ``reduced`` gives the machine for any share excluded."""

    def __init__(self, samples: Array, is_prostate: Array, settings: SvmSettings | None = None) -> None:
        self._samples, self._labels = samples.astype(float), is_prostate
        self._settings = settings or SvmSettings()
        self._gamma = 1 / (self._settings.kernel_width * samples.shape[1])
        initial = self._classifier(np.arange(len(samples)))
        self.full = Svm.of(initial)
        on_surface = project(self.full, self.full.vectors)
        bends = curvature(gradients(self.full, on_surface), hessians(self.full, on_surface))
        self._most_curved_first = initial.support_[np.argsort(-bends)]

    def reduced(self, share: float) -> Svm:
        """Exclude that share of the support vectors (2c), train again (3), and regress the decision (4)."""
        excluded = self._most_curved_first[: round(share * len(self._most_curved_first))]
        kept = np.setdiff1d(np.arange(len(self._samples)), excluded)
        if len(set(self._labels[kept])) < 2:
            return self.full
        second = Svm.of(self._classifier(kept))
        regression = SVR(gamma=self._gamma, C=self._settings.regression_penalty, epsilon=self._settings.tube)
        return Svm.of(regression.fit(second.vectors, second.decision(second.vectors)))

    def _classifier(self, rows: Array) -> SVC:
        return SVC(gamma=self._gamma, C=self._settings.penalty).fit(self._samples[rows], self._labels[rows])
