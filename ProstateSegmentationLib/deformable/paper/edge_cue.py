"""The paper's cue at the low and middle resolutions: Zernike edges in the three-term energy of Eq. 4."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...features import zernike
from ...features.patches import plane_patches
from ...frame import Frame
from ...shape.star import Star
from ..solver import Evidence
from .energy import evidence_from, over_neighbours

_MASK_PIXELS = 5
SEARCH_PIXELS = np.arange(-3, 3.1, 0.5, dtype=np.float32)


class EdgeFeatures(NamedTuple):
    """(rays, offsets) each. The first and last are means over the vertex's neighbourhood N(P)."""

    strength: Array  # the edge vector along the outward normal
    distance: Array  # min(|l axial|, |l coronal|)
    intensity: Array  # h of both planes


def edge_features(frame: Frame, star: Star, offsets_mm: Array) -> EdgeFeatures:
    """Edges along each ray, from masks of the frame's own voxels."""
    points = star.along(offsets_mm).reshape(-1, 3)
    x, y, z = np.eye(3) * frame.step_mm
    shape = (len(star.radii), len(offsets_mm), _MASK_PIXELS, _MASK_PIXELS)
    axial, coronal = (
        zernike.edges(plane_patches(frame, points, x, down, _MASK_PIXELS).reshape(shape)) for down in (y, z)
    )

    def neighbourhood(values: Array) -> Array:
        ring, along = over_neighbours(values), np.arange(len(offsets_mm))
        return ring.take(along[:, None] + np.arange(-1, 2), axis=1, mode="clip").mean(axis=2)

    strength = np.einsum("roc,rc->ro", neighbourhood(zernike.edge_vectors(axial, coronal)), star.normals)
    distance = np.minimum(abs(axial.distance), abs(coronal.distance))
    return EdgeFeatures(strength, distance, neighbourhood((axial.background + coronal.background) / 2))


@dataclass(frozen=True, eq=False)
class EdgeCue:
    """halvings: how often the working frame is halved for this resolution.

    sign: for each vertex, whether the outside is brighter (1) or darker (-1), as it is at the bladder.
    intensity: H, for each vertex.
    weights: of E_Str, E_Dist and E_Int.
    """

    halvings: int
    sign: Array
    intensity: Array
    weights: Array

    def terms(self, features: EdgeFeatures) -> Array:
        """(rays, offsets, 3): E_Str, E_Dist and E_Int of Eq. 4."""
        strength = -self.sign[:, None] * features.strength
        return np.stack(
            [strength, features.distance, abs(features.intensity - self.intensity[:, None])], axis=-1
        )

    def __call__(self, frame: Frame, star: Star) -> Evidence:
        frame = frame.coarser(self.halvings)
        offsets = SEARCH_PIXELS * frame.step_mm
        return evidence_from(self.terms(edge_features(frame, star, offsets)) @ self.weights, star, offsets)
