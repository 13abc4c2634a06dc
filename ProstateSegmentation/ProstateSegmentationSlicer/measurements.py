"""The figures that a clinician reads, from the segment as it is now."""

from dataclasses import dataclass

from ProstateSegmentationLib.result import Result


@dataclass(frozen=True)
class Measurements:
    """A ``Result``'s figures in true mm. What does not apply is None: a plane has no volume.

    ellipsoidVolumeMl: width x height x length x pi / 6, the clinic's estimate, not the gland's volume.
    psaDensity: ng/mL per mL of ``volumeMl``.
    edited: whether the user has changed the segment by hand.
    volumeRangeMl, psaDensityRange: hold the true figure 9 times in 10.
    """

    volumeMl: float | None
    areaMm2: float | None
    diametersMm: tuple[float, ...] | None
    ellipsoidVolumeMl: float | None
    psaDensity: float | None
    edited: bool
    warnings: tuple[str, ...]
    volumeRangeMl: tuple[float, float] | None
    psaDensityRange: tuple[float, float] | None
    plane: str | None

    @classmethod
    def of(cls, result: Result) -> "Measurements":
        return cls(
            result.volume_ml,
            result.area_mm2,
            result.diameters_mm,
            result.ellipsoid_volume_ml,
            result.psa_density,
            result.edited,
            tuple(result.warnings),
            result.volume_range_ml,
            result.psa_density_range,
            result.plane,
        )
