"""What a 2D model file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import ClassVar

from ..arrays import Array
from ..card import Card
from ..doubts import Refusal, Remedy
from ..learning.network import Network
from .learned.detector import Detector
from .learned.quality import ZOOM, QualityEstimator, Verdict
from .learned.regression import RegressionLevel
from .paper.appearance import AppearanceLevel
from .picture import Picture
from .shapes import ShapeModel
from .textures import Texture

_SIZE = 1.15  # the mean is of end slices too, and a small start can stop at the transition zone
_SMALLER = 0.45


@dataclass(frozen=True, eq=False)
class Search:
    """The multi-resolution search that both presets run. They differ in their levels' texture and update.

    again_mm: a fit whose centre lies farther than this from the click is repeated from that centre.
    size: of the contour that it starts from, beside the mean one.
    smaller: the same for a second opinion, or zero for none.
    """

    shapes: ShapeModel
    levels: tuple[AppearanceLevel | RegressionLevel, ...]
    again_mm: float = inf
    size: float = 1.0
    smaller: float = 0.0

    def from_click(self, picture: Picture, click: complex) -> Array:
        """The contour of the gland round a position."""
        start = self.size * self.shapes.mean[None]
        contours = self.run([picture], click + start)
        if abs(contours.mean() - click) > self.again_mm:
            contours = self.run([picture], contours.mean() + start)
        return contours[0]

    def from_within(self, picture: Picture, centre: complex) -> Array:
        """The same from a small start, which finds a small gland that the bladder surrounds."""
        return self.run([picture], centre + self.smaller * self.shapes.mean[None])[0]

    def from_contour(self, picture: Picture, contour: Array) -> Array:
        """The same from a contour that is nearly right, as a neighbouring frame's is."""
        return self.run([picture], contour[None], near=True)[0]

    def run(self, pictures: Sequence[Picture], contours: Array, near: bool = False) -> Array:
        """From (n, LANDMARKS) contours, one in each picture. If ``near``, skip the coarsest level."""
        for level in self.levels[near:]:
            contours = level.search(self.shapes, pictures, contours)
        return contours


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
    again_mm: float = 5.0  # the search leans on its start, and any careful click is this near the centre

    @property
    def search(self) -> Search:
        levels = tuple(RegressionLevel(self.network, self.texture, zoom) for zoom in self.zooms)
        return Search(self.shapes, levels, self.again_mm, _SIZE, _SMALLER)


@dataclass(frozen=True, eq=False)
class AamModel:
    """Either preset or both. The detector and the quality estimate serve both, and never move a contour."""

    method: ClassVar[str] = "aam"

    card: Card
    detector: Detector
    quality: QualityEstimator
    default: CascadeModel | None = None
    paper: PaperModel | None = None

    def verdict(self, picture: Picture, contour: Array) -> Verdict:
        """On a contour from either preset, or from the user."""
        cascade = self.default
        boundary = None if cascade is None else RegressionLevel(cascade.network, cascade.texture, ZOOM)
        return self.quality(picture, contour, boundary)

    def paper_search(self) -> Search:
        """The paper's search, or a refusal."""
        if self.paper is None:
            cause = f"The model {self.card.name!r} was not trained for the paper preset"
            raise Refusal("no-paper-preset", cause, Remedy.PRESET)
        return self.paper.search
