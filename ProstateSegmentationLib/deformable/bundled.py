"""The recipe for the bundled 3D model."""

from ..cases import Progress
from ..io.model_file import Model
from ..simulation import simulated_cases
from ..training import train

_SCANS = 1500


def build(effort: float = 1.0, progress: Progress = lambda share, task: None) -> Model:
    """Both presets, from the simulator alone."""
    cases = simulated_cases(range(max(round(_SCANS * effort), 2)))
    return train(
        cases,
        "deformable",
        from_scratch=True,
        name="Bundled 3D model",
        source="simulated",
        effort=effort,
        progress=progress,
    )
