"""The default update rule: cascaded regression from each landmark's strip to its offset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...learning.network import Network, softmax
from ...learning.offsets import moments
from ...shape.contour import normals
from ..picture import Picture
from ..shapes import ShapeModel
from ..textures import Texture
from .strips import MIRROR, neighbourhoods, stretch, strips, with_mirror_images

OFFSETS = (3 * np.sinh(np.linspace(-2.9, 2.9, 33))).astype(np.float32)
"""What the network chooses among, in units of the strip: 0.5 apart near the contour, and out to 27."""

_SUREST_MM = 0.3  # no label is drawn better than this
_TRUST = 0.6  # spreads are scaled by this, since the network has already heard the landmark's neighbours


@dataclass(frozen=True, eq=False)
class RegressionLevel:
    """One resolution. All four share the network, which is told the ``zoom`` of its strips."""

    network: Network
    texture: Texture
    zoom: float

    def search(self, shapes: ShapeModel, pictures: Sequence[Picture], contours: Array) -> Array:
        """One step for each of (n, LANDMARKS) contours."""
        return moved(shapes, contours, self._chances(self._inputs(pictures, contours)), self.zoom)

    def spreads_mm(self, picture: Picture, contour: Array, inputs: Array | None = None) -> Array:
        """The root mean square of the boundary's offset from each landmark. ``inputs`` saves reading them."""
        (chances,) = self._chances(self._inputs([picture], contour[None]) if inputs is None else inputs)
        return np.sqrt(chances @ OFFSETS**2) * stretch(contour[None], self.zoom)[0]

    def _inputs(self, pictures: Sequence[Picture], contours: Array) -> Array:
        return with_mirror_images(strips(pictures, contours, self.zoom, self.texture))

    def _chances(self, inputs: Array) -> Array:
        """Over ``OFFSETS``, averaged with the mirrored picture's."""
        chances = softmax(self.network(inputs, neighbourhoods()))
        return (chances[: len(inputs) // 2] + chances[len(inputs) // 2 :, MIRROR]) / 2


def moved(shapes: ShapeModel, contours: Array, chances: Array, zoom: float | Array) -> Array:
    """The shapes that best agree with each landmark's chances over ``OFFSETS``."""
    scale, outward = stretch(contours, zoom), normals(contours)
    mean, variance = moments(chances, OFFSETS)
    return shapes.fit(
        contours + mean * scale * outward, outward, _TRUST * np.sqrt(variance) * scale + _SUREST_MM
    )
