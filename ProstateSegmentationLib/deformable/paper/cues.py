"""The paper's three resolutions, in the order in which the search takes them."""

from dataclasses import dataclass, replace

from ..fit import Stage
from .edge_cue import EdgeCue
from .texture_cue import TextureCue


@dataclass(frozen=True, eq=False)
class PaperCues:
    """Zernike edges at the low and middle resolutions, and texture at the high one.

    edge_iterations: at each resolution. With many, the surface creeps in to the transition zone's edge.
    wide_steps_mm: the texture is first searched once at each of these steps, which reaches the boundary of
        a large gland. The defaults are those of models that do not store them.
    """

    edges: tuple[EdgeCue, ...]
    texture: TextureCue
    edge_iterations: int = 4
    wide_steps_mm: tuple[float, ...] = ()

    @property
    def stages(self) -> list[Stage]:
        wide = (Stage(replace(self.texture, step_mm=step_mm), 1) for step_mm in self.wide_steps_mm)
        return [*(Stage(cue, self.edge_iterations) for cue in self.edges), *wide, Stage(self.texture, 2)]
