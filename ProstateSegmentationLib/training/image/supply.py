"""An endless stream of training pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...aam.learned.quality import Content
from ...aam.picture import Picture
from ...arrays import Array
from .augment import not_a_scan, posed, retuned
from .examples import Example

_KEPT = 300
_RENEWAL = 0.35  # retuning costs as much as learning from a picture, so each serves about three poses


@dataclass(frozen=True)
class Source:
    """Examples, and how often they are drawn beside those of other sources."""

    examples: Sequence[Example]
    share: float = 1.0


class Supply:
    """Pictures of one view, each time in another pose."""

    def __init__(
        self, sources: Sequence[Source], view: Content, rng: np.random.Generator, augment: bool = True
    ) -> None:
        based_on = Content.AXIAL if view in (Content.NOT_ULTRASOUND, Content.TURNED) else view
        groups = [([e for e in source.examples if e.view == based_on], source.share) for source in sources]
        self.examples = [example for group, _ in groups for example in group]
        self._ends = np.cumsum([share / len(group) for group, share in groups for _ in group])
        self._view, self._rng, self._augment = view, rng, augment
        self._kept: list[tuple[Picture, Array]] = []

    def example(self) -> Example:
        """One as it is."""
        return self.examples[np.searchsorted(self._ends, self._rng.uniform(0, self._ends[-1]))]

    def draw(self, turn: complex = 1) -> tuple[Picture, Array]:
        """A picture and its contour, about zero and multiplied by ``turn``."""
        rng = self._rng
        if not self._augment:
            example = self.example()
            return Picture(example.frame), example.contour
        if len(self._kept) < 10 or rng.uniform() < _RENEWAL:
            example = self.example()
            picture = (not_a_scan if self._view == Content.NOT_ULTRASOUND else retuned)(example, rng)
            self._kept = [*self._kept[1 - _KEPT :], (picture, example.contour)]
            return posed(picture, example.contour, rng, turn)
        return posed(*self._kept[rng.integers(len(self._kept))], rng, turn)
