"""A trained support vector machine with a Gaussian kernel, as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array


@dataclass(frozen=True, eq=False)
class Svm:
    """d(x) = sum of coefficients * exp(-gamma |x - vector|²), plus the intercept."""

    vectors: Array
    coefficients: Array
    intercept: float
    gamma: float

    @classmethod
    def of(cls, fitted: Any) -> "Svm":
        """From scikit-learn's SVC or SVR."""
        return cls(fitted.support_vectors_, fitted.dual_coef_[0], float(fitted.intercept_[0]), fitted.gamma)

    def contributions(self, samples: Array) -> Array:
        """(samples, vectors): each support vector's term in the decision, in the samples' precision."""
        vectors = self.vectors.astype(samples.dtype)
        exponent = samples @ (2 * self.gamma * vectors.T)
        exponent -= self.gamma * np.sum(vectors * vectors, axis=1)
        exponent -= self.gamma * np.sum(samples * samples, axis=1, keepdims=True)
        np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)
        exponent *= self.coefficients.astype(samples.dtype)
        return exponent

    def decision(self, samples: Array) -> Array:
        """d(x) for (n, features) samples: above zero for prostate."""
        return self.contributions(samples).sum(axis=1) + self.intercept
