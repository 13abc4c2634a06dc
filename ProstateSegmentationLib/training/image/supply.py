"""An endless stream of training pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...aam.learned.quality import Content
from ...aam.picture import Picture
from ...arrays import Array
from .augment import retuned
from .examples import Example
from .poses import posed

GLANDS = {Content.AXIAL: 0.66, Content.SAGITTAL: 0.34}
"""How often each plane is drawn. Axial pictures show base and apex too, so they vary more."""

_KEPT = 300
_RENEWAL = 0.35  # retuning costs as much as learning from a picture, so each serves about three poses


@dataclass(frozen=True)
class Source:
    """Examples, and how often they are drawn beside those of other sources."""

    examples: Sequence[Example]
    share: float = 1.0


class Drawn(NamedTuple):
    """A picture whose contour lies about zero. The rest is as in ``Example``."""

    picture: Picture
    contour: Array
    view: Content
    base_left: float


class Supply:
    """Pictures of those views in those shares, each time in another pose. ``change`` makes them."""

    def __init__(
        self, sources: Sequence[Source], views: Mapping[Content, float], rng: np.random.Generator,
        change: Callable[[Example, np.random.Generator], Example] = retuned,
    ) -> None:  # fmt: skip
        groups = [
            ([example for example in source.examples if example.view == view], source.share * share)
            for source in sources
            for view, share in views.items()
        ]
        self.examples = [example for group, _ in groups for example in group]
        self._ends = np.cumsum([share / len(group) for group, share in groups for _ in group])
        self._rng, self._change = rng, change
        self._kept: list[tuple[Picture, Example]] = []

    def example(self) -> Example:
        """One as it is."""
        return self.examples[np.searchsorted(self._ends, self._rng.uniform(0, self._ends[-1]))]

    def draw(self, turn: complex = 1) -> Drawn:
        """One whose positions are multiplied by ``turn``."""
        rng = self._rng
        if len(self._kept) < 10 or rng.uniform() < _RENEWAL:
            example = self._change(self.example(), rng)
            self._kept = [*self._kept[1 - _KEPT :], (Picture(example.frame), example)]
            picture, example = self._kept[-1]
        else:
            picture, example = self._kept[rng.integers(len(self._kept))]
        view, contour = posed(picture, example.contour, rng, turn)
        return Drawn(view, contour, example.view, abs(view.warp.mirrors - example.base_left))
