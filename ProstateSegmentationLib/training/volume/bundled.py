"""The recipe for the bundled 3D model."""

from dataclasses import replace
from typing import cast

from ...cases import Progress
from ...deformable.model import DeformableModel
from ...io.model_file import load_model
from ...simulation import simulated_cases
from .. import train

_SCANS = 1500


def build(effort: float = 1.0, progress: Progress = lambda share, task: None) -> DeformableModel:
    """Both presets, from the simulator alone. A trial with too few scans keeps the present detector."""
    cases = simulated_cases(range(max(round(_SCANS * effort), 2)))
    model = train(
        cases, "deformable", from_scratch=True, name="Bundled 3D model", source="simulated", effort=effort,
        progress=progress,
    )  # fmt: skip
    model = cast(DeformableModel, model)
    return replace(model, detector=model.detector or load_model(DeformableModel).detector)
