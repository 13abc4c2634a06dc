"""The simulated patients that the bundled 2D model learns from, and that adapting rehearses."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...cases import Case, LabelledScan
from ...simulation import simulate_cine, simulate_volume

_SAGITTAL = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])  # to the patient's axes, with the base on the left


def simulated_2d_cases(count: int, volumes: bool = True) -> list[Case]:
    """Live axial and sagittal frames, with sharp speckle, and ``volumes``, whose slices are smoother."""
    kinds = [_axial, _axial, _sagittal] * 3 + [_axial, _volume if volumes else _axial]
    return [Case(f"simulated{n}", f"simulated{n}", partial(kinds[n % len(kinds)], n)) for n in range(count)]


def _volume(seed: int) -> LabelledScan:
    return _facing(simulate_volume(seed), np.eye(3))


def _axial(seed: int) -> LabelledScan:
    """Two frames near mid-gland, one of an end, one beyond it, and perhaps one of the other end."""
    rng = np.random.default_rng(seed)
    levels = rng.uniform([0, 0, 0.5, 1.1], [0.25, 0.5, 0.9, 1.6]) * rng.choice([-1, 1], 4)
    levels = np.append(levels, -np.sign(levels[2]) * rng.uniform(0.5, 0.92, rng.integers(2)))
    return _facing(simulate_cine(seed, levels, **_scanner(rng)), np.eye(3))


def _sagittal(seed: int) -> LabelledScan:
    """Two frames near the midline, one to the side, and perhaps one beyond the gland."""
    rng = np.random.default_rng(seed)
    levels = rng.uniform([0, 0, 0.1, 1.1], [0.05, 0.15, 0.6, 1.5]) * rng.choice([-1, 1], 4)
    cine = simulate_cine(seed, levels[: rng.integers(3, 5)], plane="sagittal", **_scanner(rng))
    return _facing(cine, _SAGITTAL)


def _scanner(rng: np.random.Generator) -> dict[str, Any]:
    """End-fire probes take more of the live frames than of the volumes."""
    return {"pixel_mm": rng.uniform(0.5, 0.8), "geometry": "end-fire" if rng.uniform() < 0.2 else None}


def _facing(labelled: LabelledScan, to_patient: np.ndarray) -> LabelledScan:
    return replace(labelled, scan=replace(labelled.scan, to_patient=to_patient))
