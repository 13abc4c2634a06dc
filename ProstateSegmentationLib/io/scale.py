"""Whether a pixel size can be believed. A wrong one gives a plausible, wrong volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..arrays import Array, Point
from ..doubts import Doubt, Refusal, Remedy


@dataclass(frozen=True)
class ScaleLimits:
    """Extents are of the whole picture or volume, along one axis."""

    smallest_mm: float = 20.0  # the smallest gland is wider; less means centimetres or metres
    largest_mm: float = 500.0  # a wide screen at the greatest depth spans about 400 mm
    largest_litres: float = 16.0  # a cube of 250 mm; searching it takes time and memory by the litre
    largest_stated_picture_mm: float = 1000.0  # a user's own figure is doubted later than a header's
    largest_at_1_mm: float = 180.0  # volumes are resampled to 1 mm too, but no probe sees farther
    usual_at_1_mm: float = 110.0  # few volumes span more, but one of 0.8 mm voxels read as 1 mm does
    print_dpi: tuple[int, ...] = (72, 96, 120, 144, 150, 300, 600)  # converters turn these into spacing


LIMITS = ScaleLimits()
AGREEING = 0.01  # relative, of two pixel sizes; a volume is then within 3 %


def scale_refusal(cause: str) -> Refusal:
    """For a pixel size that is missing, or cannot be believed."""
    return Refusal("no-scale", cause, Remedy.SPACING)


def checked_spacing(spacing: Point) -> Array:
    """A user's spacing as two or three positive numbers."""
    try:
        steps = np.asarray(spacing, dtype=float)
    except (TypeError, ValueError):
        steps = np.empty(0)
    if steps.shape not in ((2,), (3,)) or not (np.isfinite(steps) & (steps > 0)).all():
        raise Refusal("bad-spacing", "A pixel size is two or three positive numbers in mm", Remedy.SPACING)
    return steps


def checked_step(step_mm: float) -> float:
    """A user's distance between slices, as a positive number."""
    if not isinstance(step_mm, Real) or not 0 < step_mm < np.inf:
        raise Refusal("bad-step", "The distance between slices is a positive number in mm", Remedy.SLICE_STEP)
    return float(step_mm)


def check_one_scale(steps_mm: Sequence[Point] | Array) -> None:
    """Refuse frames whose pixel sizes, one pair for each, are not all the same."""
    if len(steps_mm) and not np.allclose(np.array(steps_mm), steps_mm[0], rtol=AGREEING):
        raise Refusal(
            "changing-scale",
            "The pixel size changes from frame to frame",
            "export frames of one depth setting",
        )


def check_scale(steps_mm: Array, counts: Array, stated: Array) -> Doubt | None:
    """Refuse steps along a scan's two or three axes that no scanner has, and return any lesser doubt.

    stated: for each axis, whether its step is the user's, and not the file's.
    """
    extents_mm = steps_mm * counts
    flat = len(steps_mm) == 2
    largest_mm = LIMITS.largest_stated_picture_mm if stated.all() and flat else LIMITS.largest_mm
    unit = ~stated & (abs(steps_mm - 1) < 1e-4)
    dots = 25.4 / steps_mm[:2, None] / LIMITS.print_dpi
    if (guilty := unit & (extents_mm > LIMITS.largest_at_1_mm)).any():
        fault = "looks like a placeholder, as it makes the image {} mm, far too large"
    elif (guilty := ~stated).any() and guilty[0] and (abs(dots - 1) < 2e-4).all(axis=0).any():
        fault = f"is a print resolution ({25.4 / steps_mm[0]:.0f} dpi), not a scale"
    elif (guilty := (extents_mm > largest_mm) | (extents_mm.prod() > LIMITS.largest_litres * 1e6)).any():
        fault = "makes the image {} mm, far too large for a transrectal scan"
    elif (guilty := extents_mm < LIMITS.smallest_mm).sum() > len(steps_mm) - 2:
        fault = "makes the image {} mm, too small to hold a prostate"
    elif unit[:2].all() and (unit | stated).all() and extents_mm[unit].max() > LIMITS.usual_at_1_mm:
        return Doubt(
            "placeholder-scale",
            "The pixel size of exactly 1 mm may be a placeholder, as it makes the image "
            f"{extents_mm[unit].max():.0f} mm across",
            Remedy.SPACING,
        )
    else:
        return None
    steps, extents = (" x ".join(f"{value:.4g}" for value in values) for values in (steps_mm, extents_mm))
    cause = f"A pixel size of {steps} mm {fault.format(extents)}"
    raise scale_refusal(cause) if guilty[:2].any() else Refusal("no-step", cause, Remedy.SLICE_STEP)
