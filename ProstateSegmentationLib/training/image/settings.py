"""The tuned numbers of 2D training. Those that a stored network depends on sit beside its inputs instead."""

from dataclasses import dataclass

from ...aam.textures import Texture
from ..schedule import Schedule

_RANKS = Texture("riu2", 8, 4.0)
_WIDE_RANKS = Texture("riu2", 16, 6.4)


@dataclass(frozen=True)
class PaperSettings:
    """What Ghose et al. leave open, and the departures that docs/method-2d.md lists."""

    texture: Texture = _WIDE_RANKS  # their Table 1's last row, and the best on our scans
    steps_mm: tuple[float, ...] = (3.2, 2.6, 2.0, 1.6)  # the four levels' pixels; finer ones are speckle
    errors: tuple[float, ...] = (1.0, 0.6, 0.4, 0.3)  # the share of the first error that each level meets
    margin: float = 0.5  # of the radius, outside the contour: without it the model never sees an edge
    variance: float = 0.98  # that the PCAs of shape and of texture keep, in at most so many modes
    shape_modes: int = 12
    texture_modes: int = 4  # more would explain a displacement away
    examples: int = 600
    perturbations: int = 4000  # of all examples together
    click_mm: float = 2.5  # spread of a perturbation's shift, along each axis
    size: float = 0.1  # and of its log scale
    ridge: float = 10.0  # beside a residual's variance


@dataclass(frozen=True)
class CascadeSettings:
    """Sized so that the bundled model trains in minutes on one core."""

    texture: Texture = _RANKS  # beside the echoes; unlike them, the same under any gain or grey map
    zooms: tuple[float, ...] = (1.5, 1.2, 1.0)  # the first reaches the boundary of a 200 mL gland
    modes: int = 24  # reproduce a contour to well under a pixel
    width: int = 128
    blocks: int = 3
    shared: int = 32
    batch: int = 24
    jolted: float = 0.4  # share of the contours that are disturbed between two levels
    click_mm: float = 4.0  # spread of clicks about the centre, along each axis


# Each network's schedule from scratch, and its steps of adapting to a usual site.
CASCADE = Schedule(22000, 6e-3), 600
QUALITY = Schedule(6000, 3e-3), 150
DETECTOR = Schedule(7000, 6e-3), 150
