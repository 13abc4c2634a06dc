"""The point distribution model (Eq. 1), and its fit to landmarks of known uncertainty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..shape.contour import as_contour, as_points, mirrored, radius
from ..shape.model import Pca, procrustes

LANDMARKS = 32  # about 5 mm apart: a spline through them is within a pixel of any gland
_SLIDE_MM = 4.0  # a strip says little about where along the boundary its landmark belongs
_POSE_MM = 100.0  # position, size and tilt are all but free


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """PCA of the contours after generalised Procrustes analysis, at their mean size, centred on zero."""

    pca: Pca

    @classmethod
    def learn(cls, contours: Array, max_modes: int, variance: float = 1.0) -> "ShapeModel":
        """From (n, LANDMARKS) contours and their mirror images."""
        return cls(
            Pca.fit(
                procrustes(as_points(np.concatenate([contours, mirrored(contours)]))), max_modes, variance
            )
        )

    @cached_property
    def mean(self) -> Array:
        """The mean contour."""
        return as_contour(self.pca.mean.reshape(-1, 2))

    @cached_property
    def modes(self) -> Array:
        """(modes, LANDMARKS), each of length one."""
        return as_contour(self.pca.modes.reshape(-1, LANDMARKS, 2))

    def pose(self, contours: Array) -> tuple[Array, Array]:
        """The factor and shift (..., 1) that lay the mean contour on each of these."""
        factor = contours @ self.mean.conj() / np.vdot(self.mean, self.mean).real
        return factor[..., None], contours.mean(axis=-1, keepdims=True)

    def weights(self, contours: Array) -> Array:
        """Mode weights of contours in any pose."""
        factor, shift = self.pose(contours)
        return (((contours - shift) / factor - self.mean) @ self.modes.conj().T).real

    @cached_property
    def _basis(self) -> Array:
        """Pose and modes, each scaled to its standard deviation."""
        ones, size = np.ones(LANDMARKS), self.mean / radius(self.mean)
        pose = _POSE_MM * np.stack([ones, 1j * ones, size, 1j * size])
        return np.concatenate([pose, self.modes * self.pca.deviations[:, None]])

    def fit(self, targets: Array, normals: Array, spreads_mm: Array) -> Array:
        """The likeliest contours, for (n, LANDMARKS) targets with those spreads along their normals."""
        factor, shift = self.pose(targets)
        start = self.mean * factor + shift
        basis = self._basis * factor[:, None]
        turned, gap = basis * normals.conj()[:, None], (targets - start) * normals.conj()
        design = np.concatenate([turned.real / spreads_mm[:, None], turned.imag / _SLIDE_MM], axis=-1)
        wanted = np.concatenate([gap.real / spreads_mm, gap.imag / _SLIDE_MM], axis=-1)
        weights = np.linalg.solve(design @ design.mT + np.eye(design.shape[1]), design @ wanted[..., None])
        return start + (weights * basis).sum(axis=1)
