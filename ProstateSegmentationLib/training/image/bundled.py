"""The recipe for the bundled 2D model, which sees the simulator and nothing else."""

from dataclasses import replace
from functools import partial

import numpy as np

from ... import training
from ...cases import Case, LabelledScan, Progress
from ...io.model_file import Model
from ...simulation import simulate_cine, simulate_frame, simulate_volume

_PATIENTS = 3600
_SAGITTAL = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])  # to the patient's axes, with the base on the left


def build(
    effort: float = 1.0, progress: Progress = lambda share, task: None, preset: str | None = None
) -> Model:
    """Train both presets, or that one. Seeded throughout."""
    cases = simulated_2d_cases(max(round(_PATIENTS * effort), 16))
    return training.train(
        cases, "aam", from_scratch=True, preset=preset, name="Bundled 2D model", source="simulated",
        effort=effort, progress=progress,
    )  # fmt: skip


def simulated_2d_cases(count: int, volumes: bool = True) -> list[Case]:
    """Live axial and sagittal frames, with sharp speckle, and ``volumes``, whose slices are smoother."""
    kinds = [_axial, _axial, _sagittal, _axial, _volume if volumes else _axial, _axial, _axial, _sagittal]
    return [Case(f"simulated{n}", f"simulated{n}", partial(kinds[n % len(kinds)], n)) for n in range(count)]


def _volume(seed: int) -> LabelledScan:
    return _facing(simulate_volume(seed), np.eye(3))


def _axial(seed: int) -> LabelledScan:
    """Two frames near mid-gland, one of the base or the apex, one beyond, and perhaps one by the bladder."""
    rng = np.random.default_rng(seed)
    levels = rng.uniform([0, 0, 0.5, 1.1], [0.35, 0.6, 0.9, 1.6]) * rng.choice([-1, 1], 4)
    levels = np.append(levels, rng.uniform(0.6, 0.92, rng.integers(2)))
    return _facing(simulate_cine(seed, levels, pixel_mm=rng.uniform(0.4, 0.8)), np.eye(3))


def _sagittal(seed: int) -> LabelledScan:
    rng = np.random.default_rng(seed)
    frame = simulate_frame(seed, rng.uniform(-0.7, 0.7), plane="sagittal", pixel_mm=rng.uniform(0.4, 0.8))
    return _facing(frame, _SAGITTAL)


def _facing(labelled: LabelledScan, to_patient: np.ndarray) -> LabelledScan:
    return replace(labelled, scan=replace(labelled.scan, to_patient=to_patient))
