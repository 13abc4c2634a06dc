"""Adapt the 3D model to some of the real patients and score the others, in Zhan and Shen's measures too."""

import numpy as np

from ProstateSegmentationLib.doubts import WRONG_AXES
from ProstateSegmentationLib.evaluation.evaluate import cross_validate

from ..markdown import header, line
from ..samples import real_cases

_FOLDS = 3


def row(name, evaluation, model):
    rows = evaluation.select(model)
    distance, overlap, volume = (
        np.mean([abs(getattr(each.scores, measure)) for each in rows])
        for measure in ("mean_distance_mm", "overlap_error", "volume_error")
    )
    line(
        name, *(evaluation.mean_dice(region)[model] for region in ("whole", "base", "apex")),
        f"{distance:.2f}", f"{100 * overlap:.1f}", f"{100 * volume:.1f}",
        sum(str(WRONG_AXES) in each.warnings for each in rows),
    )  # fmt: skip


if __name__ == "__main__":
    header("", "Dice", "base", "apex", "distance, mm", "overlap error, %", "volume error, %", "axes doubted")
    for preset in ("default", "paper"):
        evaluation = cross_validate(real_cases(), "deformable", folds=_FOLDS, preset=preset)
        row(f"{preset}, bundled", evaluation, "bundled")
        row(f"{preset}, adapted", evaluation, "trained")
