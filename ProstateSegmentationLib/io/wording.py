"""A result's figures in words, the same in the panel, the command, the report and the patient's note."""

import numpy as np

from .. import measure
from ..result import Result
from ..scan import Scan


def with_range(value: float, limits: tuple[float, float] | None, unit: str = "mL", digits: int = 0) -> str:
    """A figure with its range, if it has one.

    >>> with_range(46.2, (41.8, 52.3))
    '46 mL (42 to 52)'
    """
    figure = f"{value:.{digits}f} {unit}"
    return figure if limits is None else f"{figure} ({limits[0]:.{digits}f} to {limits[1]:.{digits}f})"


def volume_text(result: Result) -> str:
    """Such as "46 mL (42 to 52)"; empty without a volume."""
    return "" if result.volume_ml is None else with_range(result.volume_ml, result.volume_range_ml)


def density_text(result: Result) -> str:
    """Such as "0.141 ng/mL/mL (0.124 to 0.156)"; empty without a PSA or a volume.

    With two decimals, 0.146 would read as the 0.15 at which men are sent to biopsy.
    """
    density = result.psa_density
    return "" if density is None else with_range(density, result.psa_density_range, "ng/mL/mL", 3)


def corrections_text(result: Result) -> str:
    """Such as "corrected with 2 boundary points and by hand", or "not corrected"."""
    parts = result.views or (result,)
    count = sum(len(part.boundary_lps) for part in parts)
    ways = [f"with {count} boundary {'point' if count == 1 else 'points'}"] if count else []
    ways += ["by hand"] if any(part.edited for part in (result, *parts)) else []
    return f"corrected {' and '.join(ways)}" if ways else "not corrected"


def summary(result: Result, scan: Scan | None = None) -> list[tuple[str, str]]:
    """The main figures for a person to read: names, and values with their units."""
    lines = _cine_lines(result) if scan and scan.kind == "cine" and not result.views else _gland_lines(result)
    if result.psa_ng_ml is not None:
        lines.append(("PSA", f"{result.psa_ng_ml:g} ng/mL"))
    if result.psa_density is not None:
        lines.append(("PSA density", density_text(result)))
    return lines


def note_lines(result: Result) -> list[str]:
    """Two or three plain lines for the patient's note. Whatever is doubted is said in the first."""
    if result.volume_ml is None:
        size = f"area {result.area_mm2 or 0:.0f} sq mm, from one {result.plane or 'axial'} outline"
    else:
        source = "an axial and a sagittal outline" if result.views else "a 3D outline"
        size = f"volume {volume_text(result)}, from {source}"
    cautions = "".join(f" Caution: {doubt.cause}." for doubt in result.doubts)
    lines = [f"Prostate {size} on transrectal ultrasound, {corrections_text(result)}.{cautions}"]
    if result.diameters_mm:
        sizes = zip(result.diameter_names, result.diameters_mm, strict=True)
        lines.append(", ".join(f"{name} {mm:.0f}" for name, mm in sizes).capitalize() + " mm.")
    if result.psa_ng_ml is not None:
        density = f", PSA density {density_text(result)}" if result.psa_density is not None else ""
        lines.append(f"PSA {result.psa_ng_ml:g} ng/mL{density}.")
    if result.volume_range_ml is not None:
        lines[-1] += " Figures in brackets are 90% ranges."
    return lines


def _gland_lines(result: Result) -> list[tuple[str, str]]:
    lines = []
    if result.volume_ml is not None:
        lines.append(("Volume", volume_text(result)))
    elif result.area_mm2 is not None:
        lines += [("Area", f"{result.area_mm2:.0f} sq mm"), ("Plane", result.plane or "axial")]
    if result.diameters_mm:
        sizes = " x ".join(f"{mm:.1f}" for mm in result.diameters_mm)
        lines.append((", ".join(result.diameter_names).capitalize(), f"{sizes} mm"))
    if result.ellipsoid_volume_ml is not None:
        lines.append(("Volume by the ellipsoid formula", with_range(result.ellipsoid_volume_ml, None)))
    return lines


def _cine_lines(result: Result) -> list[tuple[str, str]]:
    frames = measure.sections(result.mask, result.index_to_lps, result.to_patient, 2)
    areas = [frame.area_mm2 for frame in frames if frame.area_mm2]
    lines = [("Frames with the gland", f"{len(areas)} of {len(frames)}")]
    if areas:
        lines.append(("Area", f"{min(areas):.0f} to {max(areas):.0f} sq mm, median {np.median(areas):.0f}"))
    return lines
