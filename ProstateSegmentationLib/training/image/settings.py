"""The tuned numbers of 2D training. Those that a stored network depends on sit beside its inputs instead."""

from dataclasses import dataclass

from ...aam.textures import Texture
from ..schedule import Schedule

_UNIFORM = Texture("uniform")
_RANKS = Texture("riu2", 8, 4.0)


@dataclass(frozen=True)
class PaperSettings:
    """What Ghose et al. leave open is set as in Cootes et al. 2001."""

    texture: Texture = _UNIFORM  # the best of their Table 1
    steps_mm: tuple[float, ...] = (3.2, 2.0, 1.3, 0.8)  # four levels, down to the working image's own pixels
    variance: float = 0.95  # that each PCA keeps
    max_modes: int = 30  # speckle never reaches that variance, and its modes only slow the search
    examples: int = 1200  # more do not change the modes
    perturbed: int = 150  # examples that the Jacobian is averaged over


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
