"""How a scanner turns tissue into pixels: loss, blur, speckle, noise, and the grey map."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

from ..arrays import Array
from .anatomy import tissue
from .canvas import Setting
from .gland import Gland
from .noise import band, inside, speckle_db, texture, waves
from .probe import Probe

_BEAM_STEP_MM = np.array([0.9, 0.9, 0.6])  # tissue is painted this finely; only speckle is finer
_BUNDLE = 24_000  # points painted at a time, which keeps the work in the processor's cache


@dataclass(frozen=True, eq=False)
class Scanner:
    """One machine with its knobs set, and how well it is coupled to the patient."""

    seed: int
    geometry: str
    clear: bool
    plane: str | None = None  # of a live frame

    def stream(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 3, number])

    @property
    def sharpness(self) -> float:
        """Above zero for a modern scanner, with a narrow beam and edge enhancement."""
        strength, chance = self.stream(3).uniform([0.3, 0], 1)
        return 0.0 if self.clear or chance > (0.5 if self.geometry == "stepper" else 0.4) else float(strength)

    @property
    def sweeps_angle(self) -> bool:
        """Whether the planes that it acquires lie along the probe, rather than across it."""
        return self.plane == "sagittal" or (self.geometry == "side-fire")

    @property
    def resolution_mm(self) -> Array:
        """Along the beam coordinates. It is worst across the planes that a volume is built from."""
        rng = self.stream(0)
        across_planes, in_plane = rng.uniform(0.9, 2.6), rng.uniform(0.5, 1.3)
        in_plane *= 1 - 0.4 * self.sharpness
        pair = [in_plane, across_planes] if self.sweeps_angle else [across_planes, in_plane]
        return np.array([*pair, rng.uniform(0.25, 0.6)])


def render(
    gland: Gland, probe: Probe, scanner: Scanner, points: Array, pixel_mm: float, moment: int
) -> Array:
    """uint8 pixels at (3, n) LPS points. ``moment`` renews the speckle, as between frames of a cine."""
    rng = scanner.stream(1)
    uniform = rng.uniform
    pixels = np.full(points.shape[1], 0 if uniform(0, 1) < 0.7 else int(uniform(1, 30)), np.uint8)
    coordinates = probe.beam_coordinates(points)
    seen = probe.sees(coordinates)
    coordinates = coordinates[:, seen]
    if not seen.any():
        return pixels
    low, high = coordinates.min(axis=1), coordinates.max(axis=1)
    low[2] = probe.limits_mm[2, 0]
    steps_mm = np.maximum(_BEAM_STEP_MM, 0.75 * scanner.resolution_mm)
    counts = np.ceil((high - low) / steps_mm - 0.01).astype(int) + 1
    counts[2] += 1
    axes = [(a + s * np.arange(n)).astype(np.float32) for a, s, n in zip(low, steps_mm, counts, strict=True)]
    index = (coordinates - low[:, None]) / steps_mm.astype(np.float32)[:, None]
    beams = _blurred(_echoes(gland, probe, scanner, axes), scanner, steps_mm)
    echo = ndimage.map_coordinates(beams, index, order=1, mode="nearest")

    # A pixel larger than the speckle averages several grains. So do compounding and smoothing filters.
    grain_mm = np.maximum(scanner.resolution_mm, pixel_mm)
    averaged = float(np.prod(grain_mm / scanner.resolution_mm)) ** 0.5
    grains = coordinates / grain_mm.astype(np.float32)[:, None]
    speckle = speckle_db(np.random.default_rng([scanner.seed, 4, moment]), grains) / averaged
    echo += speckle * (uniform(0.25, 1) if scanner.clear else uniform(0.3, 1) ** 2)
    if scanner.sharpness:  # its filters join the speckle up into fine bright streaks
        streak_mm = np.array([[uniform(2, 5)]] * 2 + [[max(uniform(0.5, 1), pixel_mm)]], np.float32)
        streaks = texture(rng, *(coordinates / streak_mm))
        echo += (
            scanner.sharpness * uniform(0.5, 4) * (np.maximum(streaks, -0.3) + 0.2 * streaks * streaks - 0.4)
        )

    depth = coordinates[2] - float(gland.lumen_mm)
    deepest = float(-gland.bounds_lps[0, 1] - gland.lumen_mm)  # of the gland, which the knobs are set for
    floor = (-16 if scanner.clear else -4) - (14 if scanner.clear else 27) * uniform(0, 1) ** 1.2
    floor += (depth - deepest) * uniform(0, 0.35)
    floor += uniform(0, 0.3) * np.roll(speckle, len(speckle) // 3)
    decibels = 4.343 * np.log(np.exp(echo / 4.343) + np.exp(floor / 4.343))
    pixels[seen] = 255 * _grey(decibels, scanner) + 0.5
    return pixels


def _grey(decibels: Array, scanner: Scanner) -> Array:
    """From 0 to 1. The gain may be so high that wall and gland merge in white, or so low that all is dim."""
    uniform = scanner.stream(4).uniform
    level, range_db, gamma = uniform(0.36, 0.58), uniform(30, 60), uniform(0.9, 1.5)
    knobs = 1.0 if scanner.clear else uniform()
    if knobs < 0.2:
        level, range_db = uniform(0.6, 0.85), uniform(24, 42)
    elif knobs < 0.35:
        level, range_db = uniform(0.15, 0.36), uniform(40, 90)
    grey = np.maximum(level + decibels / range_db, 0) ** gamma
    shoulder = uniform(3, 12)
    return grey / (1 + grey**shoulder) ** (1 / shoulder)


@lru_cache(maxsize=4)
def _gland_level_db(gland: Gland, setting: Setting) -> float:
    """The gland's typical echo, which the operator sets the gain by."""
    starts = gland.cloud_lps[:: len(gland.cloud_lps) // 200].T[:, :, None]
    points = starts + np.array([[[0, 0]], [[0, -1]], [[0, 0]]], np.float32)
    return float(np.median(tissue(gland, setting, points, 1.0)[0]))


def _echoes(gland: Gland, probe: Probe, scanner: Scanner, axes: list[Array]) -> Array:
    """Mean echo in dB on a grid of beam coordinates, after loss and gain."""
    rng = scanner.stream(2)
    uniform, normal = rng.uniform, rng.normal
    trouble = 0.3 if scanner.clear else 1.0
    setting = Setting(
        contrast=uniform(1 if scanner.clear else 0.35, 1.35),
        water_filled=scanner.geometry != "end-fire",
        implants=uniform() < {"stepper": 0.3, "side-fire": 0.08}.get(scanner.geometry, 0)
        and not scanner.clear,
        misleading=not scanner.clear,
        generous=scanner.geometry != "end-fire" or scanner.plane is None,
    )
    beams = np.stack(np.meshgrid(axes[0], axes[1], indexing="ij")).reshape(2, -1, 1)
    distance, step_mm = axes[2], float(_BEAM_STEP_MM[2])
    # The patient moves a little, and the gain flickers, between the planes of a sweep.
    planes = beams[1:] if scanner.sweeps_angle else beams[:1]
    drift = uniform(0, 0.3) * trouble * waves(rng, planes, 7)
    gain = uniform(0, 0.8) * waves(rng, planes, 4) + uniform(0, 2.2) * trouble * waves(rng, beams, 55)
    gain = gain + uniform(0, 0.9) * waves(rng, beams, 7) - uniform(0, 5) * (beams[1] / 45) ** 2

    echo = np.empty((beams.shape[1], len(distance)), np.float32)
    count = max(_BUNDLE // len(distance), 1)
    for first in range(0, len(echo), count):
        bundle = slice(first, first + count)
        points = probe.points(beams[0, bundle], beams[1, bundle], distance + drift[bundle])
        scattered, loss = tissue(gland, setting, points, step_mm)
        echo[bundle] = scattered - np.minimum(np.cumsum(loss, axis=1) * step_mm, 30)

    depth = distance - gland.lumen_mm
    if not scanner.clear:  # clutter: short streaks across the beam, whatever the tissue
        across_mm = np.exp(uniform(0.6, 2.2, 2)).tolist()
        clutter = texture(rng, beams[0] / across_mm[0], beams[1] / across_mm[1], depth / uniform(1.2, 2.5))
        echo += uniform(0.2, 2) * clutter
    middle = float(-gland.center_lps[1] - gland.lumen_mm)
    slope = trouble * uniform(-0.08, 0.36) * min(1.0, 22 / middle)  # what time-gain compensation leaves
    echo += (
        gain
        - _gland_level_db(gland, setting)
        - slope * (depth - middle)
        + uniform(0, 1.8) * waves(rng, depth[None], 40, 3)
    )
    echo += trouble * uniform(-4, 10) * band(depth, uniform(5, 20))
    if (
        not scanner.clear and uniform() < 0.25
    ):  # an echo that has bounced to and fro shows as an arc further out
        arc = band(depth - uniform(6, 40) - uniform(0, 1.5) * waves(rng, beams, 60, 3), uniform(0.6, 1.2))
        echo += arc * uniform(3, 10) * band(beams[1] - normal(0, 10), uniform(10, 40))

    # Gas or poor contact shuts out a sector, and rings in it.
    gap = np.hypot((beams[0] - normal(0, 20)) / uniform(5, 30), (beams[1] - normal(0, 32)) / uniform(2, 10))
    rings = uniform(-14, 2) - uniform(0.2, 0.6) * depth + uniform(0, 9) * np.sin(depth * uniform(1.5, 3))
    shut = inside(gap - 1, 0.4) * uniform(0.4, 1) * (uniform() < 0.3 and not scanner.clear)
    echo += shut * inside(-depth) * (rings - echo)
    face = band(distance - float(distance[0]) - uniform(0.3, 1.5), 0.7) * uniform(0, 1) ** 0.3
    echo += face * (uniform(2, 18) - echo)
    return echo.reshape(len(axes[0]), len(axes[1]), -1)


def _blurred(echo: Array, scanner: Scanner, steps_mm: Array) -> Array:
    """Echoes in dB as the beam's width, its side lobes and edge enhancement leave them."""
    uniform = scanner.stream(5).uniform
    amplitude = np.exp(echo / 8.686)  # blur acts on amplitude, so bright structures spread into dark ones
    sigma = scanner.resolution_mm * uniform(0.25, 0.55) / steps_mm * (np.array(amplitude.shape) > 1)
    amplitude = ndimage.gaussian_filter(amplitude, sigma, mode="nearest", truncate=2.5)
    if scanner.sharpness:
        echo = 8.686 * np.log(amplitude)
        around = ndimage.uniform_filter(echo, [3, 3, 2 * int(uniform(1, 5)) + 1], mode="nearest")
        return echo + scanner.sharpness * uniform(0.3, 1.5) * (echo - around)
    # Side lobes add a haze of whatever lies at the same range, which eats into a dark gland's flanks.
    lobes = 2 * np.rint(uniform(2, 6, 3) * [1, 1, 0.3] / steps_mm).astype(int) + 1
    haze = ndimage.uniform_filter(amplitude, lobes, mode="nearest")
    return 8.686 * np.log(amplitude + uniform(0, 0.45) * (haze - amplitude))
