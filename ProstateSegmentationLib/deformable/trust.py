"""How far a fitted surface can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import doubts
from ..arrays import Array
from ..doubts import Doubt
from ..frame import Frame
from ..shape.sphere import sphere
from ..shape.star import Star
from .learned.detector import Detector, Pose
from .learned.profile_cue import OWN_WEIGHT
from .solver import Evidence

_MOST_UNSEEN = 0.12  # of the surface; fans often clip the corners, which costs little
_USUAL_SPREAD = 0.092  # of the radius: up to here, real and simulated fits err as the cues expect
_EDGE_SPREADS = 0.35  # a cue that meets the image's edge tends to round the gland off this far before it
_USUAL_ML = (10, 200)
_RIM = 0.9  # of the way out: a fit stretches to take in a click just beyond the gland
_NOT_TRUS = 0.5
_TURNED = 0.7


class Assessment(NamedTuple):
    """The Dice to expect and, for the first so many rays, the boundary's spread and whether it is in view."""

    confidence: float
    spreads_mm: Array
    in_view: Array


def assess(frame: Frame, star: Star, evidence: Sequence[tuple[Array, Evidence]]) -> Assessment:
    """From the learned cues' evidence: each one's own spread, and its gap to the fit."""
    squares = []
    for center, (radii, variances) in evidence:
        fitted = star.radii[: len(radii)]
        moved = star.sphere.directions[: len(radii)] @ (star.center - center)
        squares.append(OWN_WEIGHT * variances + (radii - moved - fitted) ** 2)
    spreads_mm = np.sqrt(np.mean(squares, axis=0))
    # Cues that are unsure all round have lost the gland, and err by more than each one thinks.
    spreads_mm *= np.clip(np.sum(spreads_mm * fitted**2) / np.sum(fitted**3) / _USUAL_SPREAD, 1, 1.6) ** 1.5
    # A ray that errs by e costs 3 e / 2 r of Dice, and a Gaussian's mean error is 0.8 of its spread.
    confidence = 1 - 1.2 * np.sum(spreads_mm * fitted**2) / np.sum(fitted**3)
    return Assessment(max(float(confidence), 0), spreads_mm, frame.sample(star.vertices)[1])


def unseen_shares(frame: Frame, star: Star) -> tuple[float, float]:
    """The shares of the surface and of the volume that lie beyond the field of view.

    Black within the gland has echoes further out along the ray, and so does not count.
    """
    offsets = np.arange(-30, 12.1, 1.5, dtype=np.float32)
    star = Star(star.center, star.radii[: len(sphere(2).directions)])
    seen = frame.sample(star.along(offsets))[1] > 0.5
    last_seen = np.where(seen & (offsets > -star.radii[:, None]), offsets, -np.inf).max(axis=1)
    visible = Star(star.center, np.clip(star.radii + last_seen + 1.5, 0, star.radii))
    surface = np.average(last_seen < 0, weights=star.radii**2)
    return float(surface), float(1 - visible.cone_volumes.sum() / star.cone_volumes.sum())


def is_in_fan(frame: Frame, point: Array) -> bool:
    """Echoes close by or, as in a black part of the gland, on nearly every side."""
    rays = Star(point, np.zeros(len(sphere(1).directions))).along(np.arange(0, 25, 1.5, dtype=np.float32))
    seen = frame.sample(rays)[1] > 0.5
    return bool(seen[:, :2].any() or seen.any(axis=1).mean() > 0.7)


def image_doubts(
    frame: Frame, star: Star, spreads_mm: Array, click: Array | None, detector: Detector
) -> list[Doubt]:
    """Reasons to distrust a fit that boundary points cannot mend."""
    sighting = detector([(frame, star.center)])
    if sighting.pose[0, Pose.NOT_TRUS] > _NOT_TRUS:
        return [doubts.NOT_ULTRASOUND]
    if sighting.pose[0, Pose.ROLLED] + sighting.pose[0, Pose.PROBE_ELSEWHERE] > _TURNED:
        return [doubts.WRONG_AXES]
    volume_ml = star.cone_volumes.sum() / 1000
    found = [] if _USUAL_ML[0] < volume_ml < _USUAL_ML[1] else [doubts.unusual_size(f"{volume_ml:.0f} mL")]
    surface, volume = unseen_shares(frame, star)
    if surface > _MOST_UNSEEN:
        found.append(doubts.out_of_view(volume))
    elif frame.overruns(
        Star(star.center, star.radii + _EDGE_SPREADS * star.sphere.spread(spreads_mm)).vertices
    ).any():
        found.append(doubts.AT_EDGE)
    if click is None:
        return found + [doubts.NO_GLAND] * bool(sighting.inside[0] < 0.5)
    return found + [doubts.OFF_GLAND] * bool(star.relative_radius(click) > _RIM or sighting.inside[0] < 0.5)
