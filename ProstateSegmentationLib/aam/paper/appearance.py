"""One resolution of the paper's active appearance model, and its search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...shape.contour import radius
from ..picture import Picture
from ..shapes import ShapeModel
from ..textures import Texture

POSE = 4  # psi: two translations, scale and rotation
_STEPS = np.array([1.0, 0.5, 0.25, 1.5])  # Cootes' trial lengths for a predicted step
_ROUNDS = 8
_LIMIT = 3.0  # standard deviations of a plausible gland
_RADIUS_MM = (3.0, 60.0)  # beyond any gland: a search that gets there has run away


@dataclass(frozen=True, eq=False)
class Warp:
    """The piecewise-affine warp into the shape-free reference.

    corners: (pixels, LANDMARKS). Within a triangle the warp is linear in the corners, so each reference
        pixel lies at a fixed weighting of the landmarks.
    """

    corners: Array
    texture: Texture
    blur_mm: float

    def __call__(self, picture: Picture, contours: Array) -> Array:
        """Shape-free textures (..., pixels), each with mean zero and variance one."""
        weights = self.corners.T
        values, seen = picture.sample(
            contours.real @ weights + 1j * (contours.imag @ weights), self.texture, self.blur_mm
        )
        values *= seen
        values -= values.mean(axis=-1, keepdims=True)
        return values / (values.std(axis=-1, keepdims=True) + 1e-6)


@dataclass(frozen=True, eq=False)
class AppearanceLevel:
    """The combined model, whose weights theta count standard deviations, and its update matrix.

    shape_modes: (modes, shape modes), from theta to the shape model's weights.
    mean_texture (pixels,), texture_modes (modes, pixels): Eq. 2.
    from_shape, from_texture: the way back, to theta from shape weights and from a texture less the mean.
    update: (POSE + modes, pixels), Eq. 4's matrix, from a residual to a step.
    checked: whether steps go on while they lower the residual, as in format 1. Otherwise one is taken.
    """

    warp: Warp
    shape_modes: Array
    mean_texture: Array
    texture_modes: Array
    from_shape: Array
    from_texture: Array
    update: Array
    checked: bool = True

    @cached_property
    def _single(self) -> tuple[Array, Array, Array]:
        """The large matrices, which are stored in half precision."""
        return self.texture_modes.astype("f4"), self.from_texture.astype("f4"), self.update.astype("f4")

    def describe(self, shapes: ShapeModel, picture: Picture, contours: Array) -> Array:
        """Pose and theta (..., POSE + modes) nearest to contours and the textures under them."""
        factor, shift = shapes.pose(contours)
        textures = self.warp(picture, contours) - self.mean_texture
        theta = shapes.weights(contours) @ self.from_shape.T + textures @ self._single[1].T
        return np.concatenate([shift.real, shift.imag, np.log(abs(factor)), np.angle(factor), theta], axis=-1)

    def contours(self, shapes: ShapeModel, parameters: Array) -> Array:
        """Eq. 1, posed: contours for parameters (..., POSE + modes)."""
        x, y, scale, angle = np.moveaxis(parameters[..., :POSE, None], -2, 0)
        shape = shapes.mean + parameters[..., POSE:] @ self.shape_modes @ shapes.modes
        return shape * np.exp(scale + 1j * angle) + x + 1j * y

    def residuals(self, shapes: ShapeModel, picture: Picture, parameters: Array) -> Array:
        """Delta t of Eq. 3: the image's texture less the model's."""
        modelled = self.mean_texture + parameters[..., POSE:].astype(np.float32) @ self._single[0]
        return self.warp(picture, self.contours(shapes, parameters)) - modelled

    def search(self, shapes: ShapeModel, pictures: Sequence[Picture], contours: Array) -> Array:
        """From each of (n, LANDMARKS) contours, by Eq. 4."""
        return np.stack([self._descend(shapes, *pair) for pair in zip(pictures, contours, strict=True)])

    def _descend(self, shapes: ShapeModel, picture: Picture, contour: Array) -> Array:
        parameters = self.describe(shapes, picture, contour)
        residual = self.residuals(shapes, picture, parameters)
        for _ in range(_ROUNDS):
            step = self._single[2] @ residual
            step[:2] *= np.exp(parameters[2])  # shifts are learned in units of the mean gland
            trials = parameters - _STEPS[:, None] * step
            trials[:, 2] = np.clip(trials[:, 2], *np.log(_RADIUS_MM / radius(shapes.mean)))
            trials[:, POSE:] = np.clip(trials[:, POSE:], -_LIMIT, _LIMIT)
            if not self.checked:
                return self.contours(shapes, trials[0])
            residuals = self.residuals(shapes, picture, trials)
            better = np.flatnonzero((residuals**2).sum(axis=1) < residual @ residual)
            if not len(better):
                break
            parameters, residual = trials[better[0]], residuals[better[0]]
        return self.contours(shapes, parameters)
