"""Where a probe's beams go.

Beam coordinates are (sweep, angle, range), all in mm: the first two as measured at the range of a typical
gland. A side-looking probe sweeps along its axis, which makes a cylinder; an end-fire probe sweeps a cone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from .gland import Gland

TYPICAL_RANGE_MM = 38.0


@dataclass(frozen=True, eq=False)
class Probe:
    """A field of view in the gland's frame."""

    cone: bool
    origin_lps: Array  # the centre of curvature
    axes: Array  # 3x3, whose unit columns are the probe's left, backward and sweep directions
    limits_mm: Array  # (3, 2), of the beam coordinates

    @classmethod
    def random(
        cls, rng: np.random.Generator, gland: Gland, geometry: str, plane: str | None, whole: bool
    ) -> "Probe":
        """Aimed at the gland, with a field of view that may clip it unless it is to be seen ``whole``.

        ``plane`` is that of a live frame, or None for a volume.
        """
        uniform, normal = rng.uniform, rng.normal
        end_fire = geometry == "end-fire"
        radius_mm = min(uniform(6.5, 10) if end_fire else uniform(7, 11), gland.lumen_mm + end_fire)
        contact = gland.lumen_mm - radius_mm
        origin = np.array([0.0, -contact * (1 if end_fire else uniform(0, 0.5)), 0.0])
        tilt, behind, turn = uniform(0, 0.7), uniform(0, 0.6), normal(0, 0.03 if whole else 0.1)
        cone = end_fire and plane != "axial"
        if cone and gland.pressure:  # the tip is where the dent is, and points up the gland
            origin[2], tilt = gland.pressure.bulge_z_mm, tilt * 1.5 - 0.02 * gland.pressure.bulge_z_mm - 0.1
        elif cone:
            origin[2] = gland.center_lps[2] - behind * np.tan(tilt) * abs(gland.center_lps[1] - origin[1])
        elif plane == "sagittal" and geometry == "side-fire" and not whole and behind < 0.3:
            cone, origin[2], tilt = (
                True,
                normal(-2, 7),
                0.4 * tilt,
            )  # a curved array, rather than a linear one
        axes = Rotation.from_euler("xz", [-tilt * 0.6 * cone, turn]).as_matrix()
        if end_fire and not cone and not whole:  # its "axial" plane leans toward the base, and so the bladder
            axes = np.array([[1, 0, 0], [0, np.cos(tilt), 0], [0, -np.sin(tilt), 1]]) @ axes
        needed = cls(cone, origin, axes, np.zeros((3, 2))).beam_coordinates(gland.cloud_lps.T)

        def margin(least: float, most: float) -> float:
            return uniform(max(least, 5) if whole else least, most)

        widest = TYPICAL_RANGE_MM * (1.55 if whole else 1.7)
        half_angle = max(abs(needed[1]).max() + margin(-6, 18), TYPICAL_RANGE_MM * uniform(1, 1.5))
        sweep = [needed[0].min() - margin(-1, 18), needed[0].max() + margin(-1, 20)]
        angles = [-half_angle, half_angle]
        if geometry == "side-fire" and not cone:  # a sweep starts and stops by hand
            most = 20 if whole or tilt < 0.25 else 8
            angles = [needed[1].min() - margin(-5, most), needed[1].max() + margin(-5, most)]
        angles = np.clip(angles, -widest, widest).tolist()
        limits = [angles if cone else sweep, angles]
        return cls(cone, origin, axes, np.array([*limits, [radius_mm, needed[2].max() + margin(2, 30)]]))

    def points(self, sweep: Array, angle: Array, distance: Array) -> Array:
        """LPS positions (3, ...) of beam coordinates that broadcast together."""
        angle = angle / TYPICAL_RANGE_MM
        if self.cone:
            along, distance = (
                distance * np.sin(sweep / TYPICAL_RANGE_MM),
                distance * np.cos(sweep / TYPICAL_RANGE_MM),
            )
        else:
            along = sweep
        own = np.stack(np.broadcast_arrays(distance * np.sin(angle), -distance * np.cos(angle), along))
        flat = self.axes.astype(np.float32) @ own.reshape(3, -1).astype(np.float32)
        return (flat + self.origin_lps.astype(np.float32)[:, None]).reshape(own.shape)

    def beam_coordinates(self, points: Array) -> Array:
        """The inverse of ``points``, for (3, n) positions."""
        to_own = np.linalg.inv(self.axes).astype(np.float32)
        x, y, z = to_own @ (points - self.origin_lps.astype(np.float32)[:, None])
        distance = np.sqrt(x * x + y * y)
        if self.cone:
            z, distance = np.arctan2(z, distance) * TYPICAL_RANGE_MM, np.sqrt(distance * distance + z * z)
        return np.stack([z, np.arctan2(x, -y) * TYPICAL_RANGE_MM, distance])

    def sees(self, coordinates: Array) -> Array:
        """Whether (3, n) beam coordinates are in the field of view."""
        low, high = self.limits_mm.T.astype(np.float32)[:, :, None]
        seen = ((coordinates >= low) & (coordinates <= high)).all(axis=0)
        if self.cone:
            sweep, angle = coordinates[:2] / TYPICAL_RANGE_MM
            seen &= np.cos(sweep) * np.cos(angle) >= np.cos(high[1] / TYPICAL_RANGE_MM)
        return seen

    @property
    def upright_axes(self) -> Array:
        """The axes without the probe's roll: those in which a scanner shows its pictures."""
        _, cos, sin = self.axes[:, 1]
        backward = np.array([0, cos, sin]) / np.hypot(cos, sin)
        along = np.cross([1, 0, 0], backward) if self.cone else [0, 0, 1]
        return np.column_stack([[1, 0, 0], backward, along])

    def reaching(self, point_lps: Array) -> "Probe":
        """The probe pushed in or pulled back far enough to see the plane of that point."""
        limits, z_mm = self.limits_mm.copy(), self.beam_coordinates(point_lps[:, None])[0, 0]
        if not self.cone:
            limits[0] = min(limits[0, 0], z_mm - 1), max(limits[0, 1], z_mm + 1)
        return replace(self, limits_mm=limits)

    @property
    def outline_lps(self) -> Array:
        """(n, 3) points that span the field of view."""
        grid = np.meshgrid(*(np.linspace(low, high, 15) for low, high in self.limits_mm), indexing="ij")
        return self.points(*grid).reshape(3, -1).T
