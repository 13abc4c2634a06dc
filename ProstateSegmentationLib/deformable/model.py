"""A trained 3D model: the shape prior, and the cues of one or both presets."""

from dataclasses import dataclass
from typing import ClassVar

from ..card import Card
from ..doubts import Refusal, Remedy
from .fit import Stage
from .learned.detector import Detector
from .learned.profile_cue import ProfileCue
from .paper.cues import PaperCues
from .solver import ShapePrior


@dataclass(frozen=True, eq=False)
class DeformableModel:
    """``profiles`` is empty, or ``paper`` None, in a model that was trained for the other preset only.

    ``detector`` is None in one that has seen too few scans to judge any; the bundled model does that for it.
    """

    method: ClassVar[str] = "deformable"

    card: Card
    prior: ShapePrior
    detector: Detector | None
    profiles: tuple[ProfileCue, ...]
    paper: PaperCues | None

    def preset_for(self, asked: str) -> str:
        """The preset that will run: a model that holds only the paper's runs that by default."""
        return asked if self.profiles else "paper"

    def stages(self, preset: str) -> list[Stage]:
        """The three resolutions, coarsest first."""
        if preset != "paper":
            low, middle, high = self.profiles
            # The high resolution sees too little to rule out a false edge on its own.
            return [Stage(low, 2), Stage(middle, 1), Stage(high, 1, pooled=True)]
        if self.paper is None:
            raise Refusal(
                "untrained-preset", "This model was not trained for the paper preset", Remedy.PRESET
            )
        return self.paper.stages
