"""Leave one patient out on the real scans, in the measures of both papers' tables."""

from unittest.mock import patch

import numpy as np

from ProstateSegmentationLib.evaluation.evaluate import cross_validate

from ..markdown import header, line
from ..samples import real_cases

_MEASURES = {
    "dice": ("Dice", 1, ".3f"),
    "mean_distance_mm": ("mean distance, mm", 1, ".2f"),
    "hd95_mm": ("HD95, mm", 1, ".2f"),
    "max_distance_mm": ("maximum, mm", 1, ".1f"),
    "overlap_error": ("overlap error, %", 100, ".1f"),
    "volume_error": ("absolute volume error, %", 100, ".1f"),
    "sensitivity": ("sensitivity", 1, ".3f"),
    "specificity": ("specificity", 1, ".3f"),
    "accuracy": ("accuracy", 1, ".3f"),
}


def row(name, evaluation, model):
    scores = [each.scores for each in evaluation.select(model)]
    means = {measure: np.mean([abs(getattr(each, measure)) for each in scores]) for measure in _MEASURES}
    cells = [f"{scale * means[measure]:{form}}" for measure, (_, scale, form) in _MEASURES.items()]
    line(name, *cells, min(each.dice for each in scores))


if __name__ == "__main__":
    header("model", *(name for name, *_ in _MEASURES.values()), "worst Dice")
    for preset in ("default", "paper"):
        for how, from_scratch in {"adapted": False, "from scratch": True}.items():
            evaluation = cross_validate(real_cases(), "deformable", preset=preset, from_scratch=from_scratch)
            if not from_scratch:
                row(f"{preset}, bundled", evaluation, "bundled")
            row(f"{preset}, {how}", evaluation, "trained")
    with patch("ProstateSegmentationLib.training.volume.train._BEND_MM", 0):
        row("default, adapted without bending", cross_validate(real_cases(), "deformable"), "trained")
