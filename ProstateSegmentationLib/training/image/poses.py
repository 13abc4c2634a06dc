"""Other glands in other poses, made from a training picture by reading it through a smooth warp."""

from dataclasses import dataclass

import numpy as np

from ...aam.picture import Picture
from ...aam.textures import INTENSITY, Texture
from ...arrays import Array
from ...shape.contour import as_contour, landmarks, smooth_curve


@dataclass(frozen=True)
class Warp:
    """Takes z to the centre, plus (a z + b z*), plus a ``bend`` in z^2, z z* and z*^2, plus ``ripples``.

    ripples: each a displacement, a wave vector and a phase.
    """

    centre: complex
    linear: tuple[complex, complex]
    bend: list[complex]
    ripples: list[tuple[complex, complex, float]]

    @property
    def mirrors(self) -> bool:
        return abs(self.linear[0]) < abs(self.linear[1])

    def __call__(self, z: Array) -> Array:
        (a, b), (c, d, e), other = self.linear, self.bend, z.conj()
        source = (a + c * z + d * other) * z + (b + e * other) * other + self.centre
        for shift, wave, phase in self.ripples:
            source += shift * np.sin((z * wave).real + phase)
        return source

    def inverse(self, curve: Array) -> Array:
        """The curve that is taken to this one, running the same way round."""
        (a, b), found = self.linear, np.zeros_like(curve)
        for _ in range(8):
            gap = curve - self(found)
            found = found + (a.conjugate() * gap - b * gap.conj()) / (abs(a) ** 2 - abs(b) ** 2)
        return found[::-1] if self.mirrors else found


class Posed(Picture):
    """A picture seen through a warp. It shares the layers."""

    def __init__(self, picture: Picture, warp: Warp) -> None:
        self._picture, self.warp = picture, warp

    def sample(
        self, positions: Array, texture: Texture = INTENSITY, blur_mm: float = 0.0, pool_mm: float = 0.0
    ) -> tuple[Array, Array]:
        return self._picture.sample(self.warp(positions), texture, blur_mm, pool_mm)


def posed(
    picture: Picture, contour: Array, rng: np.random.Generator, turn: complex = 1, mirror: bool = True
) -> tuple[Posed, Array]:
    """Scaled, stretched, bent, tilted, perhaps mirrored, and multiplied by ``turn``; with its landmarks."""
    scale, tilt, squeeze, shear = rng.normal(
        [-0.02, 0, 0, 0], [0.09, 0.11 if rng.uniform() < 0.85 else 0.3, 0.055, 0.035]
    )
    direct = complex(np.exp(scale + 1j * tilt))
    reflected = direct * complex(squeeze, shear)
    if rng.uniform() < 0.5 and mirror:
        direct, reflected = -reflected, -direct
    # Small enough that the map does not fold within the reach of a strip, however small the gland.
    reach_mm = max(np.abs(contour - contour.mean()).max(), 22)
    bend = as_contour(rng.uniform(-0.035, 0.035, (3, 2)))
    # Round the probe: a shift in depth that grows with the square of the distance across.
    bend += -1j * rng.uniform(-0.08, 0.14) * np.array([1 / turn**2, 2, turn**2]) / 4
    lengths_mm = rng.uniform(25, 60, 2)
    shifts = lengths_mm * rng.uniform(0, 0.027, 2) * np.exp(2j * np.pi * rng.uniform(size=2))
    waves = 2 * np.pi / lengths_mm * np.exp(2j * np.pi * rng.uniform(size=2))
    ripples = list(zip(shifts.tolist(), waves.tolist(), rng.uniform(0, 7, 2).tolist(), strict=True))
    warp = Warp(
        complex(contour.mean()), (direct / turn, reflected * turn), (bend / reach_mm).tolist(), ripples
    )
    return Posed(picture, warp), landmarks(warp.inverse(smooth_curve(contour, 2)), len(contour))
