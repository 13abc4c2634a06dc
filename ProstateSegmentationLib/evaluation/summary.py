"""An evaluation's figures: for each case, and as means by region and model."""

from dataclasses import asdict
from math import nan
from typing import Any, NamedTuple

import numpy as np

from .evaluate import BASELINE, Evaluation, Row

REGIONS = ("whole", "base", "mid-gland", "apex")
MODEL_TITLES = {
    "trained": "Trained",
    "file": "Model file",
    "bundled": "Bundled",
    BASELINE: "Mean-shape baseline",
}


class Measure(NamedTuple):
    """How one column is shown."""

    title: str
    digits: int
    scale: float = 1.0


MEASURES = {
    "dice": Measure("Dice", 3),
    "hd95_mm": Measure("HD95 (mm)", 2),
    "mean_distance_mm": Measure("Mean distance (mm)", 2),
    "max_distance_mm": Measure("Max distance (mm)", 2),
    "sensitivity": Measure("Sensitivity", 3),
    "specificity": Measure("Specificity", 3),
    "accuracy": Measure("Accuracy", 3),
    "overlap_error": Measure("Overlap error (%)", 1, 100),
    "volume_error": Measure("Volume error (%)", 1, 100),
    "absolute_volume_error": Measure("Absolute volume error (%)", 1, 100),
    "seconds": Measure("Time (s)", 3),
}


def title(evaluation: Evaluation, measure: str) -> str:
    """A column's heading; what is volume in 3D is area in 2D."""
    text = MEASURES[measure].title
    return text.replace("Volume", "Area").replace("volume", "area") if evaluation.method == "aam" else text


def figures(row: Row) -> dict[str, float]:
    """Each of ``MEASURES``."""
    return asdict(row.scores) | {
        "absolute_volume_error": abs(row.scores.volume_error),
        "seconds": row.seconds,
    }


def groups(evaluation: Evaluation) -> list[tuple[str, str, list[Row]]]:
    """Region, model and their rows, for each pair that has any."""
    pairs = [(region, model) for region in REGIONS for model in evaluation.models]
    return [(region, model, rows) for region, model in pairs if (rows := evaluation.select(model, region))]


def mean_and_sd(rows: list[Row], measure: str) -> tuple[float, float]:
    """Over the rows in which the measure is defined."""
    values = [value for row in rows if np.isfinite(value := figures(row)[measure])]
    return float(np.mean(values)) if values else nan, float(np.std(values, ddof=1)) if values[1:] else nan


def shown(value: float, measure: str) -> str:
    """A figure in its column's unit and precision."""
    return f"{value * MEASURES[measure].scale:.{MEASURES[measure].digits}f}" if np.isfinite(value) else "-"


def case_table(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Every row, for a CSV."""
    size = "area_mm2" if evaluation.method == "aam" else "volume_ml"
    return [
        {
            "case": row.case,
            "patient": row.patient,
            "fold": row.fold,
            "model": row.model,
            "region": row.region,
            "plane": row.plane,
        }
        | _cells(
            figures(row)
            | {f"true_{size}": row.true_size, f"found_{size}": row.found_size, "confidence": row.confidence}
        )
        | {"warnings": " ".join(row.warnings)}
        | _range_cells(row)
        for row in evaluation.rows
    ]


def summary_table(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Mean and standard deviation of each measure by region and model, for a CSV."""
    table = []
    for region, model, rows in groups(evaluation):
        line = {"region": region, "model": model, "n": len(rows), "empty": _count_empty(rows)}
        for measure in MEASURES:
            mean, sd = mean_and_sd(rows, measure)
            line |= _cells({measure: mean, f"{measure}_sd": sd})
        if ranged := coverage(rows) if region == "whole" else None:
            line |= _cells({"range_coverage": ranged.held / len(rows), "range_half_width": ranged.half_width})
        table.append(line)
    return table


class Coverage(NamedTuple):
    """How many ranges held the label's volume, and their median half-width as a share of the volume."""

    held: int
    half_width: float


def coverage(rows: list[Row]) -> Coverage | None:
    """None for fits without ranges, as those in 2D and the baseline's are."""
    widths = [np.ptp(row.range_ml) / 2 / row.found_size for row in rows if _has_range(row) and row.range_ml]
    return Coverage(sum(row.range_holds for row in rows), float(np.median(widths))) if widths else None


def coverage_lines(evaluation: Evaluation) -> list[str]:
    """A sentence for each model that gives ranges. A fit that was refused counts as a miss."""
    return [
        f"{MODEL_TITLES[model]}: the 90 % range holds the label's volume in {ranged.held} of {len(rows)} "
        f"cases, with a median half-width of {100 * ranged.half_width:.0f} %."
        for model in evaluation.models
        if (ranged := coverage(rows := evaluation.select(model)))
    ]


def _has_range(row: Row) -> bool:
    return bool(row.range_ml and row.found_size and row.region == "whole" and row.model != BASELINE)


def _range_cells(row: Row) -> dict[str, Any]:
    if not (_has_range(row) and row.range_ml):
        return {}
    low, high = row.range_ml
    return _cells({"volume_low_ml": low, "volume_high_ml": high}) | {"range_holds": int(row.range_holds)}


def _count_empty(rows: list[Row]) -> int:
    """Fits that gave no gland: they score a Dice of 0 and have no distances."""
    return sum(row.found_size == 0 for row in rows)


def count(rows: list[Row]) -> str:
    """How many fits a mean stands on."""
    return f"{len(rows)} ({_count_empty(rows)} empty)" if _count_empty(rows) else str(len(rows))


def as_text(evaluation: Evaluation) -> str:
    """The main means, as a table that is both aligned and Markdown."""
    measures = ("dice", "hd95_mm", "mean_distance_mm", "volume_error")
    lines = [["Region", "Model", "n", *(title(evaluation, measure) for measure in measures)]]
    for region, model, rows in groups(evaluation):
        lines.append(
            [region, MODEL_TITLES[model], count(rows), *(shown(mean_and_sd(rows, m)[0], m) for m in measures)]
        )
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cells(values: dict[str, float]) -> dict[str, Any]:
    return {name: round(float(value), 5) if np.isfinite(value) else None for name, value in values.items()}
