"""What a 2D model file holds."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..io.model_file import Card
from ..learning.network import Network
from ..messages import Refusal
from .appearance import AppearanceLevel
from .judge import Judge
from .picture import Picture
from .regression import RegressionLevel
from .scout import Scout
from .shapes import ShapeModel
from .textures import Texture


@dataclass(frozen=True, eq=False)
class Search:
    """The multi-resolution search that both presets run. They differ in their levels' texture and update.

    sizes: multiples of the mean contour that the search starts from; their fits are averaged.
    """

    shapes: ShapeModel
    levels: tuple[AppearanceLevel | RegressionLevel, ...]
    sizes: tuple[float, ...] = (1.0,)

    def from_click(self, picture: Picture, click: complex) -> Array:
        """The contour of the gland round a position."""
        return self._run(picture, click + np.outer(self.sizes, self.shapes.mean), 0)

    def from_contour(self, picture: Picture, contour: Array) -> Array:
        """The same from a contour that is nearly right, as a neighbouring frame's is."""
        return self._run(picture, contour[None], 1)

    def _run(self, picture: Picture, contours: Array, first: int) -> Array:
        for level in self.levels[first:]:
            contours = level.search(self.shapes, picture, contours)
        return contours.mean(axis=0)


@dataclass(frozen=True, eq=False)
class PaperModel:
    """Ghose et al.'s model: coarse to fine."""

    shapes: ShapeModel
    levels: tuple[AppearanceLevel, ...]

    @property
    def search(self) -> Search:
        return Search(self.shapes, self.levels)


@dataclass(frozen=True, eq=False)
class CascadeModel:
    """The default: one network, applied at each zoom in turn."""

    shapes: ShapeModel
    network: Network
    texture: Texture
    zooms: tuple[float, ...]
    sizes: tuple[float, ...]

    @property
    def search(self) -> Search:
        levels = tuple(RegressionLevel(self.network, self.texture, zoom) for zoom in self.zooms)
        return Search(self.shapes, levels, self.sizes)


@dataclass(frozen=True, eq=False)
class AamModel:
    """Either preset or both. The scout and the judge serve both, and never move a contour."""

    method: ClassVar[str] = "aam"

    card: Card
    scout: Scout
    judge: Judge
    default: CascadeModel | None = None
    paper: PaperModel | None = None

    def paper_search(self) -> Search:
        """The paper's search, or a refusal."""
        if self.paper is None:
            raise Refusal(
                f"The model {self.card.name!r} was not trained for the paper preset: leave out --preset, or "
                "train it again with --preset paper."
            )
        return self.paper.search
