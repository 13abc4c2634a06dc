"""The figures that a clinician reads, from the segment as it is now."""

from dataclasses import dataclass

import numpy as np

from . import outputs, scans
from .case import SceneCase


@dataclass(frozen=True)
class Measurements:
    """In true mm. What does not apply is None: a plane has no volume, and a volume no single area.

    ellipsoidVolumeMl: width x height x length x pi / 6, the clinic's estimate, not the gland's volume.
    psaDensity: ng/mL per mL of ``volumeMl``.
    edited: whether the user has changed the segment since the fit.
    """

    volumeMl: float | None
    areaMm2: float | None
    diametersMm: tuple[float, ...] | None
    ellipsoidVolumeMl: float | None
    psaDensity: float | None
    edited: bool
    warnings: tuple[str, ...]


def psaOf(case: SceneCase) -> float | None:
    """A PSA holds only for the scan that it was given for, since a stream reuses one node for everyone."""
    return case.psa[1] if case.psa and case.psa[0] == scans.acquisitionOf(case.volume) else None


def setPsa(case: SceneCase, ngPerMl: float | None) -> None:
    case.psa = None if ngPerMl is None else (scans.acquisitionOf(case.volume), float(ngPerMl))


def measure(case: SceneCase, lagging: bool = False) -> Measurements | None:
    """None where ``outputs.Current.of`` is."""
    current = outputs.Current.of(case, lagging)
    if current is None:
        return None
    result, psa = current.boxed(), psaOf(case)
    volumeMl, diameters = result.volume_ml, result.diameters_mm
    return Measurements(
        volumeMl,
        result.area_mm2,
        diameters,
        float(np.pi / 6000 * np.prod(diameters)) if diameters and len(diameters) == 3 else None,
        psa / volumeMl if volumeMl and psa is not None else None,
        current.edited,
        tuple(result.warnings),
    )
