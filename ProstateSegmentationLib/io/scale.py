"""Whether a pixel size can be believed. A wrong one gives a plausible, wrong volume."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Point
from ..doubts import Refusal


@dataclass(frozen=True)
class ScaleLimits:
    """Extents are of the whole picture or volume, along one axis."""

    smallest_mm: float = 20.0  # the smallest gland is wider; less means centimetres or metres
    largest_mm: float = 500.0  # a wide screen at the greatest depth spans about 400 mm
    largest_stated_picture_mm: float = 1000.0  # a user's own figure is doubted later than a header's
    largest_at_1_mm: float = 180.0  # volumes are resampled to 1 mm too, but no probe sees farther
    usual_at_1_mm: float = 110.0  # few volumes span more, but one of 0.8 mm voxels read as 1 mm does
    print_dpi: tuple[int, ...] = (72, 96, 120, 144, 150, 300, 600)  # converters turn these into spacing


LIMITS = ScaleLimits()


def scale_refusal(cause: str, dimensions: int) -> Refusal:
    """The cause, with the remedy for a picture or a volume."""
    return Refusal(f"{cause}: give the size in mm with --spacing {'X Y Z'[: 2 * dimensions - 1]}.", "spacing")


def checked_spacing(spacing: Point) -> Array:
    """A user's spacing as two or three positive numbers."""
    try:
        steps = np.asarray(spacing, dtype=float)
    except (TypeError, ValueError):
        steps = np.empty(0)
    if steps.shape not in ((2,), (3,)) or not (np.isfinite(steps) & (steps > 0)).all():
        raise Refusal(
            "That is not a pixel size: give --spacing two or three positive numbers in mm.", "spacing"
        )
    return steps


def check_scale(steps_mm: Array, counts: Array, stated: bool) -> str | None:
    """Refuse steps along a scan's two or three axes that no scanner has, and return any lesser doubt.

    ``stated``: the steps are the user's, not the file's.
    """
    extents_mm = steps_mm * counts
    flat = len(steps_mm) == 2
    largest_mm = LIMITS.largest_stated_picture_mm if stated and flat else LIMITS.largest_mm
    placeholder = not stated and (extents_mm[abs(steps_mm - 1) < 1e-4] > LIMITS.largest_at_1_mm).any()
    dots = 25.4 / steps_mm[:2, None] / LIMITS.print_dpi
    if placeholder:
        fault = "looks like a placeholder, as it makes the image {} mm, far too large"
    elif not stated and (abs(dots - 1) < 2e-4).all(axis=0).any():
        fault = f"is a print resolution ({25.4 / steps_mm[0]:.0f} dpi), not a scale"
    elif extents_mm.max() > largest_mm:
        fault = "makes the image {} mm, far too large for a transrectal scan"
    elif np.sort(extents_mm)[-2] < LIMITS.smallest_mm:
        fault = "makes the image {} mm, too small to hold a prostate"
    elif not stated and (abs(steps_mm - 1) < 1e-4).all() and extents_mm.max() > LIMITS.usual_at_1_mm:
        return (
            f"The pixel size of exactly 1 mm may be a placeholder, as it makes the image "
            f"{extents_mm.max():.0f} mm across: confirm or correct it with --spacing."
        )
    else:
        return None
    steps, extents = (" x ".join(f"{value:.4g}" for value in values) for values in (steps_mm, extents_mm))
    raise scale_refusal(f"A pixel size of {steps} mm {fault.format(extents)}", len(steps_mm))
