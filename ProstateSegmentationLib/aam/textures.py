"""The texture transforms that a model can be trained with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..doubts import Refusal
from ..features import lbp

# Each transform, and its largest value for P neighbours.
_CODES: dict[str, tuple[Callable[[Array], Array], Callable[[int], int]]] = {
    "lbp": (lbp.code, lambda count: 2**count - 1),
    "uniform": (lbp.transitions, lambda count: count),
    "u2": (lbp.u2, lambda count: count * (count - 1) + 2),
    "ri": (lbp.rotation_invariant, lambda count: 2**count - 1),
    "riu2": (lbp.riu2, lambda count: count + 1),
}
TEXTURES = ("intensity", *_CODES)
_MAX_NEIGHBOURS = 62  # a code is one 64-bit integer
_MAX_RADIUS_MM = 30.0  # a whole gland


@dataclass(frozen=True)
class Texture:
    """One of ``TEXTURES``, with the paper's P and R."""

    name: str = "intensity"
    neighbours: int = 16
    radius_mm: float = 1.6

    def codes(self, image: Array, step_mm: float) -> Array:
        """The LBP-transformed image, from 0 to 1."""
        transform, largest = _CODES[self.name]
        bits = lbp.signs(image, self.neighbours, self.radius_mm / step_mm)
        return transform(bits).astype(np.float32) / np.float32(largest(self.neighbours))


INTENSITY = Texture()


def parse_texture(text: str) -> Texture:
    """NAME or NAME:P:R, with R in mm. P and R default to Table 1's, in pixels of the working image."""
    name, *numbers = text.strip().lower().split(":")
    if name not in TEXTURES:
        raise Refusal(
            "unknown-texture", f"There is no texture {text!r}", f"choose one of {', '.join(TEXTURES)}"
        )
    if not numbers:
        return Texture(name, radius_mm=6.4) if name == "riu2" else Texture(name)
    try:
        neighbours, radius_mm = numbers
        texture = Texture(name, int(neighbours), float(radius_mm))
        if 2 <= texture.neighbours <= _MAX_NEIGHBOURS and 0 < texture.radius_mm <= _MAX_RADIUS_MM:
            return texture
    except ValueError:
        pass
    raise Refusal(
        "unknown-texture",
        f"The texture {text!r} is not NAME:P:R",
        f"give 2 to {_MAX_NEIGHBOURS} neighbours and a radius of up to {_MAX_RADIUS_MM:.0f} mm, "
        f"as in {name}:16:1.6",
    )
