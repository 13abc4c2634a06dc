"""The bundled 2D model on the real pictures: Dice, the plane that it tells, and its CPU time."""

import numpy as np

from ..markdown import header, line
from ..samples import DEGRADATIONS, column, score, warned
from .samples import real_pictures, rearranged


def overview():
    header(
        "pictures", "Dice", "worst", "no click", "paper preset", "mean contour", "area error", "warned",
        "plane right", "ms, click", "ms, no click",
    )  # fmt: skip
    for kind in ("mid-gland", "end-fire", "sagittal", "base", "apex"):
        pictures, plane = real_pictures(kind), "sagittal" if kind == "sagittal" else "axial"
        rows, *others = (
            [score(each, **options) for each in pictures]
            for options in ({}, {"click": False}, {"preset": "paper"}, {"blind": True})
        )
        right = sum(row["result"].plane == plane for row in rows)
        line(
            f"{len(rows)} {kind}", column(rows).mean(), column(rows).min(),
            *(column(other).mean() for other in others), f"{column(rows, 'volume_error').mean():+.0%}",
            warned(rows), f"{right} of {len(rows)}",
            *(f"{np.median(column(each, 'cpu_ms')):.1f}" for each in (rows, others[0])),
        )  # fmt: skip


def changed():
    header("changed", "mid-gland Dice", "sagittal Dice")
    turned = {"turned by 180 degrees": lambda each: rearranged(each, np.flip)}
    kinds = [real_pictures(kind) for kind in ("mid-gland", "sagittal")]
    line("click 5 mm off", *(column([score(each, (4, -3)) for each in kind]).mean() for kind in kinds))
    for name, change in (turned | DEGRADATIONS).items():
        line(name, *(column([score(change(each)) for each in kind]).mean() for kind in kinds))


if __name__ == "__main__":
    overview()
    changed()
