"""A result's figures, as JSON and as CSV. They name no patient and no file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, measure
from ..arrays import Array
from ..result import Result
from ..scan import Scan
from .table import write_csv

FORMAT_VERSION = 1
DIAMETERS = ("width_mm", "height_mm", "length_mm")


def measurements(result: Result, scan: Scan) -> dict[str, Any]:
    """Every figure as plain numbers, with those of each frame of a cine or each slice of a stack."""
    diameters = result.diameters_mm
    whole = diameters is not None and len(diameters) == 3
    figures = {
        "format_version": FORMAT_VERSION,
        "volume_ml": _plain(result.volume_ml),
        "area_mm2": _plain(result.area_mm2),
        "diameters_mm": _plain(diameters),
        "ellipsoid_volume_ml": _plain(np.pi / 6000 * np.prod(diameters or ()) if whole else None),
        "confidence": _plain(result.confidence),
        "warnings": list(result.warnings),
        "center_lps": _plain(result.center_lps),
        "boundary_lps": _plain(result.boundary_lps),
        "spacing_mm": _plain(
            np.linalg.norm(result.index_to_lps[:3, : 3 if scan.kind == "volume" else 2], axis=0), 6
        ),
        "kind": scan.kind,
        "method": result.method,
        "preset": result.preset,
        "model": result.model,
        "version": __version__,
    }
    if scan.kind == "cine":
        figures["frames"] = list(_planes(result, 2, "frame"))
    elif scan.kind == "volume" and result.method == "aam":
        axis = measure.axial_axis(result.index_to_lps, result.to_patient)
        figures["slices"] = [plane for plane in _planes(result, axis, "slice") if plane["area_mm2"]]
    return figures


def summary(result: Result, scan: Scan) -> list[tuple[str, str]]:
    """The main figures for a person to read: names, and values with their units."""
    figures = measurements(result, scan)
    lines = []
    if "frames" in figures:
        areas = [frame["area_mm2"] for frame in figures["frames"] if frame["area_mm2"]]
        lines.append(("Frames with the gland", f"{len(areas)} of {len(figures['frames'])}"))
        if areas:
            lines.append(
                ("Area", f"{min(areas):.0f} to {max(areas):.0f} sq mm, median {np.median(areas):.0f}")
            )
    elif result.volume_ml is not None:
        lines.append(("Volume", f"{result.volume_ml:.1f} mL"))
    elif result.area_mm2 is not None:
        lines.append(("Area", f"{result.area_mm2:.0f} sq mm"))
    if result.diameters_mm and "frames" not in figures:
        names = ", ".join(("Width", "height", "length")[: len(result.diameters_mm)])
        lines.append((names, " x ".join(f"{mm:.1f}" for mm in result.diameters_mm) + " mm"))
    if figures["ellipsoid_volume_ml"] is not None:
        lines.append(("Volume by the ellipsoid formula", f"{figures['ellipsoid_volume_ml']:.1f} mL"))
    return lines


def write_json(result: Result, scan: Scan, path: Path) -> None:
    """The measurements as one object."""
    path.write_text(json.dumps(measurements(result, scan), indent=2) + "\n", encoding="utf-8")


def write_table(result: Result, scan: Scan, path: Path) -> None:
    """One row for the gland and then one for each slice of a stack; for a cine, one for each frame."""
    figures = measurements(result, scan)
    gland = {name: figures[name] for name in ("volume_ml", "area_mm2")}
    gland |= dict.fromkeys(DIAMETERS) | dict(zip(DIAMETERS, figures["diameters_mm"] or (), strict=False))
    gland |= {name: figures[name] for name in ("ellipsoid_volume_ml", "confidence")}
    about = {name: figures[name] for name in ("method", "preset", "model", "version")}
    about["warnings"] = " ".join(result.warnings)
    if "frames" in figures:
        write_csv(path, [frame | about for frame in figures["frames"]])
    else:
        write_csv(path, [gland | about, *(figures.get("slices", []) if result.volume_ml else [])])


def _planes(result: Result, axis: int, name: str) -> Iterator[dict[str, Any]]:
    """Area, width and height in each plane of the mask across i (0), j (1) or k (2)."""
    pixel_mm2 = measure.pixel_area_mm2(result.index_to_lps, axis)
    steps = np.delete(result.to_patient @ result.index_to_lps[:3, :3], axis, axis=1)[:2, ::-1]
    mask = result.mask.reshape(-1, *result.mask.shape[-2:])
    for index, plane in enumerate(np.moveaxis(mask, 2 - axis, 0)):
        rows = np.flatnonzero(plane.any(axis=1))
        band = plane[rows] > 0
        # The extremes in any direction are among the ends of the rows, which are far fewer than the pixels.
        ends = np.append(band.argmax(axis=1), band.shape[1] - 1 - band[:, ::-1].argmax(axis=1))
        reach = steps @ [np.tile(rows, 2), ends]
        extent = np.ptp(reach, axis=1) + abs(steps).max(axis=1) if len(rows) else (None, None)
        yield {
            name: index,
            "area_mm2": _plain(np.count_nonzero(band) * pixel_mm2),
            "width_mm": _plain(extent[0]),
            "height_mm": _plain(extent[1]),
        }


def _plain(value: float | tuple[float, ...] | Array | None, digits: int = 3) -> Any:
    return None if value is None else np.round(np.asarray(value, float), digits).tolist()
