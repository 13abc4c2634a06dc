"""How a boundary may be wrong, in 2D and 3D alike, and what the user's points make of that.

The error in log radius is a Gaussian process over the directions from the centre. Its spread on each ray is
the cues' own, and errors run together over the boundary. Given the user's points, its mean is the
correction, and what is left of it gives the size's range, the unsure stretches and the next place to check.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import doubts
from ..arrays import Array, unit
from ..doubts import Doubt
from ..shape.sphere import sphere

_TOLERANCE_MM = 0.5  # a boundary that passes farther from a point has missed it
_STEEPEST = 2.0  # in log radius a radian: a steeper pull between two points overshoots beyond them
_FARTHEST = np.log(1.8)  # no fit that has found the gland is wrong by more along one ray
_AT_END = np.cos(np.radians(30))  # from the long axis
_CLICK_MM = 0.7  # how well a click says where the boundary runs near it
_FINE_REACH, _FINE_SHARE = 0.12, 0.1  # the part of the error that is only a few mm wide
Z_90 = 1.645
_CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)[:, None].view(float)


@dataclass(frozen=True)
class Calibration:
    """The few numbers that are set on real scans. See docs/accuracy.md."""

    scale: float  # of the cues' spreads
    reach: float  # radians: how far round the gland errors run together
    shared: float  # the share of the variance that the whole boundary has in common
    lean: float  # standard deviations by which the truth tends to be larger than the fit
    floor: float  # of the size's relative spread, which no point removes: labels differ too
    widest: float  # a range whose half-width is a larger share of the size is a warning
    mirrored: float = 0.0  # how far an error on the left recurs on the right, along the first axis
    unsure_mm: float = 2.2  # a stretch with a larger standard deviation is shown as unsure
    worth: float = 0.004  # the least share of the size by which a check must narrow the half-width


class Estimate(NamedTuple):
    """A boundary after the user's points.

    growth: (vertices,), the factor by which each has moved out along its ray.
    size_range: the factors between which the true area or volume lies 9 times in 10, if that is known.
    unsure: (vertices,) bool. next_check: a vertex's number, or None if no check is worth it.
    """

    growth: Array
    size_range: tuple[float, float] | None
    unsure: Array
    next_check: int | None
    doubts: tuple[Doubt, ...]


@dataclass(frozen=True, eq=False)
class Boundary:
    """An outline (d = 2) or a surface (d = 3), in mm. Vertices move along their rays, so it never folds.

    rays: (n, d), from a centre inside to each vertex. faces: (m, d), its segments or triangles.
    spreads_mm: (n,), the cues' standard deviation at each vertex.
    in_view: (n,) bool, where a user could check it; None for everywhere.
    """

    rays: Array
    faces: Array
    spreads_mm: Array
    calibration: Calibration
    in_view: Array | None = None

    def given(self, points: Array, long_axis: Array | None = None) -> Estimate:
        """With (p, d) points from the centre on the true boundary. Of two on a ray, the later counts.

        long_axis: of a stack, in which a point at the base or the apex also says that no slice lies beyond.
        """
        radii, deviations = self._radii, self._deviations
        growth = np.ones(len(radii))
        known = np.zeros((len(radii), 0))  # each vertex's covariance with the points, whitened
        found: list[Doubt] = []
        if len(points):
            wanted = np.maximum(np.linalg.norm(points, axis=1), 1.0)
            directions = unit(points + 1e-6)  # the centre itself lies on no one ray
            corners, weights = self._hits(directions, wanted)

            def pulls() -> Array:
                return np.log(wanted * np.sum(weights / (radii * growth)[corners], axis=1))

            asked = pulls()
            apart = np.linalg.norm(directions[:, None] - directions, axis=-1)
            gaps = np.minimum(*(abs(each[:, None] - each) for each in (asked, np.log(wanted))))
            kept = ~np.triu(gaps > _STEEPEST * apart + 1e-3, 1).any(axis=1)
            shares = (weights / weights.sum(axis=1, keepdims=True))[kept]
            across = np.sum(self._covariance(slice(None), corners[kept]) * shares, axis=-1)
            among = np.sum(across[corners[kept]] * shares[..., None], axis=1)
            for _ in range(2):  # a face's radius is not quite linear in its corners' log radii
                step = np.linalg.solve(among + 1e-7 * np.eye(len(among)), pulls()[kept])
                growth *= np.exp(np.clip(across @ step, -2, 2))
            for end in () if long_axis is None else (long_axis, -long_axis):
                if (directions[kept] @ end).max() > _AT_END:
                    last_mm = (points[kept] @ end).max() + _TOLERANCE_MM / 2
                    growth *= last_mm / np.maximum(self.rays @ end * growth, last_mm)
            noise = np.diag((_CLICK_MM / (wanted / np.exp(asked))[kept]) ** 2)
            known = across @ np.linalg.inv(np.linalg.cholesky(among + noise)).T
            found += [doubts.FAR_POINT] * bool(abs(asked).max() > _FARTHEST)
            found += [doubts.MISSED_POINTS] * bool((abs(pulls()) * wanted).max() > _TOLERANCE_MM)

        left = np.sqrt(np.maximum(deviations**2 - np.sum(known**2, axis=1), 0))
        size_range, next_check = self._size(known, left)
        found += [doubts.UNCLEAR] * bool(np.ptp(size_range) / 2 > self.calibration.widest)
        return Estimate(
            growth, size_range, left * radii > self.calibration.unsure_mm, next_check, tuple(found)
        )

    def _size(self, known: Array, left: Array) -> tuple[tuple[float, float], int | None]:
        """The size's range, its log being near linear in the log radii, and where best to narrow it."""
        settings, samples, radii = self.calibration, self._samples, self._radii[self._samples]
        dimensions = self.rays.shape[1]
        weights = dimensions * radii**dimensions / np.sum(radii**dimensions)
        with_size = (self._among_samples - known[samples] @ known[samples].T) @ weights
        variance = max(float(weights @ with_size), 0) + settings.floor**2
        gains = with_size**2 / (left[samples] ** 2 + (_CLICK_MM / radii) ** 2)
        if self.in_view is not None:
            gains *= self.in_view[samples]
        worth = Z_90 * (variance**0.5 - max(variance - gains.max(), 0) ** 0.5) >= settings.worth
        low, high = np.exp(variance**0.5 * (settings.lean + np.array([-Z_90, Z_90]))).tolist()
        return (low, high), int(samples[gains.argmax()]) if worth else None

    @cached_property
    def _radii(self) -> Array:
        return np.maximum(np.linalg.norm(self.rays, axis=1), 1e-3)

    @cached_property
    def _directions(self) -> Array:
        return self.rays / self._radii[:, None]

    @cached_property
    def _deviations(self) -> Array:
        """Of each log radius. A dent near the centre is not surer, or less sure, for being near it."""
        return self.calibration.scale * self.spreads_mm / np.maximum(self._radii, self._radii.mean() / 2)

    @cached_property
    def _samples(self) -> Array:
        """Vertices in evenly spread directions, which stand for all in the size."""
        even = sphere(2).directions if self.rays.shape[1] == 3 else _CIRCLE
        return np.argmax(even.astype(np.float32) @ self._directions.T.astype(np.float32), axis=1)

    @cached_property
    def _among_samples(self) -> Array:
        return self._covariance(self._samples, self._samples)

    def _covariance(self, first: Array | slice, second: Array) -> Array:
        """(first, ...second), between those vertices' log radii."""
        one, other = (self._directions[each].astype(np.float32) for each in (first, second))
        kernel = self._kernel(np.inner(one, other))
        if self.calibration.mirrored:
            twins = np.concatenate([-other[..., :1], other[..., 1:]], axis=-1)
            kernel += self.calibration.mirrored * self._kernel(np.inner(one, twins))
        return kernel * np.multiply.outer(self._amplitudes[first], self._amplitudes[second])

    def _kernel(self, cosines: Array) -> Array:
        """Matérn 3/2 kernels of two reaches, and a part that the whole boundary shares."""
        apart, shared = np.sqrt(np.maximum(6 - 6 * cosines, 0)), self.calibration.shared
        wide, fine = (
            (1 + apart / r) * np.exp(apart * (-1 / r)) for r in (self.calibration.reach, _FINE_REACH)
        )
        return shared + (1 - shared) * (wide + _FINE_SHARE * (fine - wide))

    @cached_property
    def _amplitudes(self) -> Array:
        """Less near the midline, where a vertex is its own twin."""
        own = self._kernel(1 - 2 * self._directions[:, 0] ** 2)
        return self._deviations / np.sqrt(1 + self.calibration.mirrored * own)

    def _hits(self, directions: Array, near_mm: Array) -> tuple[Array, Array]:
        """The corners (p, d) of the face that each ray meets, and the weights of their directions in it.

        Where a ray meets several, it is the one nearest that distance.
        """
        corners, weights = [], []
        for direction, distance in zip(directions, near_mm, strict=True):
            closeness = self._directions @ direction
            around = closeness >= min(np.partition(closeness, -12)[-12], 0.995)
            faces = self.faces[around[self.faces[:, 0]]]
            sides = self._directions[faces].swapaxes(1, 2) + 1e-12 * np.eye(len(direction))
            shares = np.linalg.solve(sides, direction[:, None])[..., 0]
            outside, shares = np.maximum(-shares.min(axis=1), 0), np.maximum(shares, 1e-9)
            best = np.argmin(1e4 * outside + abs(1 / np.sum(shares / self._radii[faces], axis=1) - distance))
            corners.append(faces[best])
            weights.append(shares[best] / np.linalg.norm(sides[best] @ shares[best]))
        return np.array(corners), np.array(weights)


def ring(count: int) -> Array:
    """The faces of a closed outline of so many vertices."""
    return (np.arange(count)[:, None] + [0, 1]) % count


SURFACE = Calibration(scale=0.95, reach=0.4, shared=0.0, lean=0.2, floor=0.02, widest=0.22, mirrored=0.3)
CONTOUR = Calibration(scale=1.25, reach=0.5, shared=0.0, lean=-0.1, floor=0.02, widest=0.27, unsure_mm=3.0)
