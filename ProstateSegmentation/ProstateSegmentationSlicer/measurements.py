"""The figures that a clinician reads, from the segment as it is now."""

from dataclasses import dataclass

import numpy as np

from . import outputs
from .case import Case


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


def measure(case: Case) -> Measurements | None:
    """None if the image now in the node has not been segmented."""
    current = outputs.Current.of(case)
    if current is None or outputs.isStale(case):
        return None
    result = current.boxed()
    volumeMl, diameters = result.volume_ml, result.diameters_mm
    return Measurements(
        volumeMl,
        result.area_mm2,
        diameters,
        float(np.pi / 6000 * np.prod(diameters)) if diameters and len(diameters) == 3 else None,
        case.psa / volumeMl if volumeMl and case.psa is not None else None,
        current.edited,
        tuple(result.warnings),
    )
