"""A result's figures, as JSON and as CSV. They name no patient and no file."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, measure
from ..arrays import Array
from ..doubts import PLAIN_WORDS, Words
from ..result import Result
from ..scan import Scan
from .table import write_csv

FORMAT_VERSION = 1
DIAMETERS = ("width_mm", "height_mm", "length_mm")
_DENSITY_DIGITS = 5


def measurements(result: Result, scan: Scan | None, words: Words = PLAIN_WORDS) -> dict[str, Any]:
    """Every figure as plain numbers, with those of each frame of a cine, slice of a stack or view.

    A result of two views needs no scan.
    """
    kind = "views" if result.views or scan is None else scan.kind
    figures = _figures(result, kind, words)
    if result.views:
        figures["views"] = [_figures(view, "image", words) for view in result.views]
    elif kind == "cine":
        figures["frames"] = _sections(result, 2, "frame")
    elif kind == "volume" and (result.stack or result.volume_ml is None):
        axis = measure.axial_axis(result.index_to_lps, result.to_patient)
        figures["slices"] = [each for each in _sections(result, axis, "slice") if each["area_mm2"]]
    return figures


def gland_row(result: Result) -> dict[str, Any]:
    """The gland's figures as the cells of a table. The columns are the same for every result."""
    diameters = zip(result.diameter_names, result.diameters_mm or (), strict=True)
    low_ml, high_ml = _plain(result.volume_range_ml) or (None, None)
    density_low, density_high = _plain(result.psa_density_range, _DENSITY_DIGITS) or (None, None)
    return {
        "volume_ml": _plain(result.volume_ml),
        "area_mm2": _plain(result.area_mm2),
        **dict.fromkeys(DIAMETERS),
        **{f"{name}_mm": _plain(mm) for name, mm in diameters},
        "ellipsoid_volume_ml": _plain(result.ellipsoid_volume_ml),
        "confidence": _plain(result.confidence),
        "volume_low_ml": low_ml,
        "volume_high_ml": high_ml,
        "psa_ng_ml": _plain(result.psa_ng_ml),
        "psa_density": _plain(result.psa_density, _DENSITY_DIGITS),
        "psa_density_low": density_low,
        "psa_density_high": density_high,
        "plane": result.plane,
    }


def write_json(result: Result, scan: Scan, path: Path) -> None:
    """The measurements as one object."""
    path.write_text(json.dumps(measurements(result, scan), indent=2) + "\n", encoding="utf-8")


def write_table(result: Result, scan: Scan, path: Path) -> None:
    """One row for the gland and then one for each slice or view; for a cine, one for each frame."""
    figures = measurements(result, scan)
    about = {name: figures[name] for name in ("method", "preset", "model", "version")}
    about["warnings"] = " ".join(result.warnings)
    if "frames" in figures:
        write_csv(path, [frame | about | {"psa_ng_ml": figures["psa_ng_ml"]} for frame in figures["frames"]])
        return
    slices = figures.get("slices", []) if result.volume_ml else []
    write_csv(path, [gland_row(result) | about, *slices, *map(gland_row, result.views)])


def _figures(result: Result, kind: str, words: Words) -> dict[str, Any]:
    steps = result.index_to_lps[:3, : 2 if kind in ("image", "cine") else 3]
    return {
        "format_version": FORMAT_VERSION,
        "volume_ml": _plain(result.volume_ml),
        "volume_range_ml": _plain(result.volume_range_ml),
        "area_mm2": _plain(result.area_mm2),
        "diameters_mm": _plain(result.diameters_mm),
        "ellipsoid_volume_ml": _plain(result.ellipsoid_volume_ml),
        "psa_ng_ml": _plain(result.psa_ng_ml),
        "psa_density": _plain(result.psa_density, _DENSITY_DIGITS),
        "psa_density_range": _plain(result.psa_density_range, _DENSITY_DIGITS),
        "confidence": _plain(result.confidence),
        "warnings": [doubt.worded(words) for doubt in result.doubts],
        "doubts": list(map(asdict, result.doubts)),
        "center_lps": _plain(result.center_lps),
        "boundary_lps": _plain(result.boundary_lps),
        "edited": bool(result.edited),
        "spacing_mm": None if kind == "views" else _plain(np.linalg.norm(steps, axis=0), 6),
        "kind": kind,
        "plane": result.plane,
        "method": result.method,
        "preset": result.preset,
        "model": result.model,
        "version": __version__,
    }


def _sections(result: Result, axis: int, name: str) -> list[dict[str, Any]]:
    sections = measure.sections(result.mask, result.index_to_lps, result.to_patient, axis)
    return [
        {name: index} | {key: _plain(value) for key, value in section._asdict().items()}
        for index, section in enumerate(sections)
    ]


def _plain(value: float | Sequence[float] | Array | None, digits: int = 3) -> Any:
    return None if value is None else np.round(np.asarray(value, float), digits).tolist()
