"""The bundled 3D model on the real scans, as they are and changed, and on unseen simulated ones."""

from functools import cache

import numpy as np

from ProstateSegmentationLib.arrays import unit
from ProstateSegmentationLib.evaluation.evaluate import evaluate
from ProstateSegmentationLib.evaluation.metrics import THIRDS
from ProstateSegmentationLib.measure import volume_ml
from ProstateSegmentationLib.simulation import GEOMETRIES, simulate_volume

from ..markdown import header, line
from ..samples import DEGRADATIONS, UNSEEN, column, real_cases, score, warned

COLUMNS = ("Dice", "worst", "mean distance, mm", "volume error", "absolute", "warned")
_CLICKS_MM = 5 * unit(np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], *np.eye(3), *-np.eye(3)]))


@cache
def real_scans():
    return [case.load() for case in real_cases(None)]


@cache
def simulated_scans(geometry, count=30):
    """Patients and scanners that neither training nor tuning saw, poor and clipped scans among them."""
    first = UNSEEN + 1000 + count * GEOMETRIES.index(geometry)
    return [simulate_volume(seed, geometry=geometry) for seed in range(first, first + count)]


def all_simulated():
    return [each for geometry in GEOMETRIES for each in simulated_scans(geometry)]


def summary(name, rows):
    scores, errors = column(rows), column(rows, "volume_error")
    sizes = f"{100 * errors.mean():+.1f} %", f"{100 * abs(errors).mean():.1f} %"
    distance = np.nanmean(column(rows, "mean_distance_mm"))
    line(name, scores.mean(), scores.min(), f"{distance:.2f}", *sizes, warned(rows))


def real():
    header("real scans", *COLUMNS)
    summary("click at the centroid", [score(each) for each in real_scans()])
    summary("ten clicks 5 mm off", [score(each, shift) for each in real_scans() for shift in _CLICKS_MM])
    summary("no click", [score(each, click=False) for each in real_scans()])
    summary("paper preset", [score(each, preset="paper") for each in real_scans()])
    summary("mean gland at the click, image ignored", [score(each, blind=True) for each in real_scans()])
    for name, degrade in DEGRADATIONS.items():
        summary(name, [score(degrade(each)) for each in real_scans()])


def regions():
    evaluation = evaluate(real_cases(None), "deformable")
    header("real scans", *THIRDS)
    line(
        "Dice", *(np.mean([row.scores.dice for row in evaluation.select("bundled", part)]) for part in THIRDS)
    )


def simulated():
    header("simulated scans", *COLUMNS)
    scans = all_simulated()
    rows = np.array([score(each) for each in scans])
    for geometry, part in zip(GEOMETRIES, np.split(rows, len(GEOMETRIES)), strict=True):
        summary(geometry, part)
    sizes = np.array([volume_ml(each.mask, each.scan.index_to_lps) for each in scans])
    summary("under 30 mL", rows[sizes < 30])
    summary("over 80 mL", rows[sizes > 80])
    summary("all", rows)
    summary("all, no click", [score(each, click=False) for each in scans])
    summary("all, paper preset", [score(each, preset="paper") for each in scans])
    summary("all, mean gland at the click", [score(each, blind=True) for each in scans])


if __name__ == "__main__":
    for table in (real, regions, simulated):
        table()
