"""The shape of a simulated gland, and the rectum that it rests on.

Positions are (3, ...) float32 arrays in LPS mm, with the rectum's axis along z through the origin and the
gland anterior of it, at negative y.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .noise import band, ellipsoid, smooth_max, waves


class Place(NamedTuple):
    """Where points are. ``left``, ``front`` and ``up`` run from -1 to 1 across the gland."""

    left: Array
    front: Array
    up: Array
    distance_mm: Array  # from the gland's surface, negative inside
    rectum_mm: Array  # from the rectum's lining, negative in its lumen


@dataclass(frozen=True)
class Pressure:
    """What a water stand-off or a probe's tip does to the gland."""

    flattening: float = 0.0  # at 1, the gland is a crescent round the rectum, with thin horns
    aside: float = 0.0  # how far the gland has slid off the probe, as a share of its half width
    bulge_mm: float = 0.0  # how far the rectum's lining falls back, away from where it is pressed
    bulge_z_mm: float = 0.0
    bulge_width_mm: float = 30.0
    dent_mm: float = 0.0  # how much further the rectum is pushed into the gland


@dataclass(frozen=True)
class Gland:
    """A tapered, sheared, bumpy superellipsoid, wrapped round the rectum and indented by it."""

    seed: int
    radii_mm: tuple[float, float, float]  # half the width, height and length before it is deformed
    lumen_mm: float  # radius of the probe with its cover or water stand-off
    wall_mm: float  # rectal wall and the fat in front of it
    pressure: Pressure | None = None  # None leaves a regular gland, as in a textbook

    @classmethod
    def random(cls, seed: int, volume_ml: float | None = None, pressed_by: str | None = None) -> "Gland":
        """Volumes are log-normal about 48 mL within 15 to 200; large glands are rounder.

        pressed_by: the "side" of a probe, its "tip" in one place, or a "moving tip" that follows the plane.
        """
        rng = np.random.default_rng([seed, 0])
        drawn_ml = float(np.clip(48 * np.exp(rng.normal(0, 0.52)), 15, 200))
        volume_ml = volume_ml or drawn_ml
        height = 0.73 * (volume_ml / 45) ** 0.1 * np.exp(rng.normal(0, 0.1))
        length = 0.89 * np.exp(rng.normal(0, 0.12))
        lumen_mm = rng.uniform(9, 13) + rng.choice([0, 1], p=[0.4, 0.6]) * rng.uniform(0, 9)
        wall_mm, pressure = rng.uniform(0.8, 8), None
        if pressed_by:
            pressure, lumen_mm = _pressure(rng, pressed_by, lumen_mm)
            height *= 1 - 0.3 * pressure.flattening
            wall_mm = (1.5 + 0.7 * wall_mm) * (1 - 0.3 * pressure.flattening)
            length *= 0.97 - 0.08 * pressure.flattening
        gland = cls(seed, (25.0, float(25 * height), float(25 * length)), float(lumen_mm), wall_mm, pressure)
        for _ in range(3):
            scale = (volume_ml / gland.volume_ml) ** (1 / 3)
            width, tall, long = (radius * scale for radius in gland.radii_mm)
            gland = replace(gland, radii_mm=(width, tall, long))
        return gland

    def place(self, points: Array) -> Place:
        """The gland's own coordinates of (3, ...) points."""
        rng = np.random.default_rng([self.seed, 1])
        uniform, normal = rng.uniform, rng.normal
        width, height, length = self.radii_mm
        x, y, z = points
        pressure = self.pressure or Pressure()
        flat = pressure.flattening
        odd = np.random.default_rng([self.seed, 6]).uniform(size=8) * (self.pressure is not None)
        horns, shear, pinch, keel, lumps, follow, blunt, taper = odd.tolist()
        radius = np.sqrt(x * x + y * y)
        recess = pressure.bulge_mm * (1 - band(z - pressure.bulge_z_mm, pressure.bulge_width_mm))
        rectum = radius - self.lumen_mm - normal(0, 0.025) * z - 0.25 * waves(rng, points, 45, 3) + recess

        wrap = uniform(0.05, 0.95) ** 2 * min(1.0, 0.75 * width / height) + uniform(-0.05, 0.15)
        wrap += flat * (0.55 + 0.4 * horns - wrap)
        across = x - normal(0, 1.5) - pressure.aside * width
        if self.pressure:  # measured round the rectum, so that the horns end
            across += 0.7 * wrap * (np.arctan2(x, -y) * radius - x)
        forward = wrap * radius - (1 - wrap) * y - self.lumen_mm - self.wall_mm - height * uniform(0.7, 1.06)
        forward += (normal(0, 0.06) + (shear - 0.1) * 0.8 * pressure.aside) * across + follow * recess
        forward += pressure.dent_mm
        along = z - normal(0, 0.09) * forward - normal(0, 0.05) * across
        up = along * (1 / length)
        level = np.clip(up, -1.3, 1.3)
        forward -= height * level * (normal(0.04, 0.15) + normal(0, 0.08) * level) * (1 - 0.5 * flat)
        front = forward / (height * (1 + float(np.clip(normal(0.12, 0.13), -0.3, 0.45)) * level))
        # A section may be a triangle, most of all near the apex, where the urethra holds the front up.
        narrowing = (
            uniform(-0.05, 0.28)
            + 0.15 * flat * horns
            + (0.3 * keel + 0.3 * flat) * keel * np.clip(0.2 - level, 0, 1)
        )
        narrowing = np.minimum(narrowing, 0.6) * np.clip(front, -1.3, 1.3)
        left = (across - normal(0, 1.2) * level) / (
            width
            * (1 + (uniform(-0.02, 0.45) + 0.14 * taper - 0.35 * flat * (1 - taper)) * level)
            * (1 - narrowing)
        )

        axial, lengthwise = uniform(1.85, 2.65) - 0.35 * pinch * (0.4 + flat), uniform(1.7, 2.6)
        lengthwise = lengthwise + (1.4 * blunt**3 - 0.4 * pinch) * np.clip(
            up, 0, 1
        )  # a base square or pointed
        ring = (abs(left) ** axial + abs(front) ** axial + 1e-9) ** (lengthwise / axial)
        relative = (ring + abs(up) ** lengthwise) ** (1 / lengthwise)
        own = np.stack([left, front, up])
        direction = own / (np.sqrt(left * left + front * front + up * up) + 1e-6)
        bumps = uniform(0.01, 0.055) * waves(rng, direction, 2.2) + uniform(0, 0.02) * waves(
            rng, direction, 1
        )
        bumps *= 1 + 0.7 * lumps**2
        beak = max(normal(0.03, 0.09), -0.05) * np.exp(-9 * (1 + direction[2]))  # the apex, drawn out
        reach = np.sqrt(across * across + forward * forward + along * along) + 1e-3
        distance = reach * (1 - (1 + bumps + beak) / relative)

        lobe_mm, lobe_front = uniform(0.2, 0.42) * width, uniform(-0.3, 0.4) * height
        lobe_up = length - lobe_mm * uniform(-0.3, 0.7)
        if uniform() < 0.2 + 0.01 * (width - 22):  # a median lobe, pushing into the bladder
            lobe = ellipsoid((across, forward - lobe_front, along - lobe_up), (lobe_mm,) * 3)
            distance = -smooth_max(-distance, -lobe, 4.0)
        distance = smooth_max(distance, self.wall_mm - rectum, uniform(2, 6))
        distance = smooth_max(distance, y - 3, 4.0)  # no gland reaches round behind the rectum
        return Place(left, front, up, distance, rectum)

    def contains(self, points: Array) -> Array:
        """Whether (3, ...) points are in the gland."""
        return self.place(points).distance_mm < 0

    @cached_property
    def _cloud(self) -> tuple[Array, float]:
        """Evenly spread (n, 3) points in the gland, and the mL that each stands for."""
        width, height, length = self.radii_mm
        top = self.lumen_mm + self.wall_mm + 2.9 * height
        middle = width * (self.pressure.aside if self.pressure else 0)
        box = (middle - 1.5 * width, middle + 1.5 * width), (-top, 5), (-1.5 * length, 1.5 * length)
        axes = [np.linspace(low, high, 30) for low, high in box]
        points = np.stack(np.meshgrid(*axes, indexing="ij")).astype(np.float32).reshape(3, -1)
        return points.T[self.contains(points)], float(np.prod([axis[1] - axis[0] for axis in axes]) / 1000)

    @property
    def volume_ml(self) -> float:
        return len(self._cloud[0]) * self._cloud[1]

    @property
    def center_lps(self) -> Array:
        return self._cloud[0].mean(axis=0, dtype=float)

    @property
    def cloud_lps(self) -> Array:
        """(n, 3) points that fill the gland, a tenth of a radius apart."""
        return self._cloud[0]

    @property
    def bounds_lps(self) -> Array:
        """(2, 3): the lowest and highest corner, to within about a millimetre."""
        half_step = 0.05 * np.array(self.radii_mm)
        return np.array([self.cloud_lps.min(axis=0) - half_step, self.cloud_lps.max(axis=0) + half_step])


def _pressure(rng: np.random.Generator, pressed_by: str, lumen_mm: float) -> tuple[Pressure, float]:
    """With the radius of the lumen, which a stand-off blows up and which closes round a tip."""
    uniform, normal = rng.uniform, rng.normal
    if pressed_by == "side":
        inflated = uniform(0.4, 1) * (uniform() < 0.4)
        lumen_mm += inflated * (uniform(18, 30) - lumen_mm)
        bulge = uniform(0, 1) ** 2 * 0.7 * (lumen_mm - 9), normal(0, 7), uniform(22, 45)
        return Pressure(
            inflated * uniform(0.45, 1.2), normal(0, 0.06), *bulge, inflated * uniform(0, 3)
        ), lumen_mm
    bulge = uniform(1, 7) * (pressed_by == "tip"), normal(-7, 7), uniform(10, 22)
    aside = float(np.clip(normal(0, 0.26), -0.5, 0.5))
    return Pressure(uniform(0, 0.8) ** 2, aside, *bulge, uniform(0, 5)), uniform(7, 13)
