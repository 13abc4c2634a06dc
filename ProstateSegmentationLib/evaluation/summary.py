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
        table.append(line)
    return table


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
