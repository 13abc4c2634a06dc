"""The bundled 3D model on the real scans, as they are and changed, and on unseen simulated ones."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage

from ProstateSegmentationLib.arrays import unit
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.simulation import GEOMETRIES, simulate_volume

from ..markdown import header, line
from ..samples import DEGRADATIONS, UNSEEN, column, real_cases, score, warned, window, with_pixels

COLUMNS = ("Dice", "worst", "mean distance, mm", "volume error", "absolute", "warned")
_CLICKS_MM = 5 * unit(np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], *np.eye(3), *-np.eye(3)]))


@cache
def real_scans():
    """As a user loads them: reading a cohort settles the axes, which here is left to the fit."""
    loaded = (case.load() for case in real_cases(None))
    return [replace(each, scan=replace(each.scan, to_patient=None)) for each in loaded]


@cache
def simulated_scans(geometry, count=20):
    """Patients and scanners that neither training nor tuning saw, poor and clipped scans among them."""
    first = UNSEEN + 1000 + count * GEOMETRIES.index(geometry)
    return [simulate_volume(seed, geometry=geometry) for seed in range(first, first + count)]


@cache
def degraded_scans():
    return [degrade(each) for each in real_scans() for degrade in DEGRADATIONS.values()]


def all_simulated():
    return [each for geometry in GEOMETRIES for each in simulated_scans(geometry)]


def summary(name, rows):
    scores, errors = column(rows), column(rows, "volume_error")
    sizes = f"{100 * errors.mean():+.1f} %", f"{100 * abs(errors).mean():.1f} %"
    distance = np.nanmean(column(rows, "mean_distance_mm"))
    line(name, scores.mean(), scores.min(), f"{distance:.2f}", *sizes, warned(rows))


def whole_scans():
    """Those that show where the gland ends. The others hold only slices with gland in them."""
    return [each for each in real_scans() if not each.mask[[0, -1]].any()]


def thinned(labelled, first):
    """Every sixth slice: 4.8 mm apart."""
    return window(labelled, np.s_[first::6, :, :])


def _padded(labelled):
    blank = [(15, 15), (0, 0), (0, 0)]
    pixels, mask = (np.pad(array, blank) for array in (labelled.scan.pixels, labelled.mask))
    return LabelledScan(replace(labelled.scan, pixels=pixels), mask)


def _sharpened(labelled):
    grey = labelled.scan.pixels.astype(float)
    return with_pixels(labelled, np.clip(grey + 2 * (grey - ndimage.gaussian_filter(grey, 1)), 0, 255))


def stored_otherwise(labelled, order, flipped):
    """With its axes in another order, and a header that does not say so."""
    pixels, mask = (np.flip(a.transpose(order), flipped) for a in (labelled.scan.pixels, labelled.mask))
    return LabelledScan(replace(labelled.scan, pixels=pixels), mask)


def real():
    scans = real_scans()
    header("real scans", *COLUMNS)
    rows = [score(each) for each in scans]
    summary("click at the centroid", rows)
    summary("of those, the whole studies", [score(each) for each in whole_scans()])
    summary("ten clicks 5 mm off", [score(each, shift) for each in scans for shift in _CLICKS_MM])
    summary("no click", [score(each, click=False) for each in scans])
    summary(
        "thinned to 4.8 mm slices", [score(thinned(each, first)) for each in scans for first in (0, 2, 4)]
    )
    summary("padded with blank slices", [score(_padded(each)) for each in scans])
    summary("sharpened", [score(_sharpened(each)) for each in scans])
    summary("degraded, seven ways", [score(each) for each in degraded_scans()])
    summary("paper preset", [score(each, preset="paper") for each in scans])
    summary("the 2D paper preset, as a stack", [score(each, preset="paper", stack=True) for each in scans])
    summary("mean gland at the click, image ignored", [score(each, blind=True) for each in scans])
    summary("simulated scans", [score(each) for each in all_simulated()])
    changes = [
        abs(score(stored_otherwise(each, *way))["result"].volume_ml / row["result"].volume_ml - 1)
        for each, row in zip(scans, rows, strict=True)
        for way in (
            ((1, 0, 2), ()),
            ((2, 1, 0), ()),
            ((1, 2, 0), (0,)),
            ((2, 0, 1), (1, 2)),
            ((0, 1, 2), (1,)),
        )
    ]
    print(f"\nUnder a header that is put right, the volume changes by at most {max(changes):.1%}.")


if __name__ == "__main__":
    real()
