"""How often the 2D method warns, where it should and where it should not."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, stats
from skimage import data

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.evaluation.metrics import occupied
from ProstateSegmentationLib.evaluation.slices import take_slice
from ProstateSegmentationLib.pipeline.plane_doubts import AXIAL_ONLY as SAGITTAL
from ProstateSegmentationLib.simulation import simulate_frame

from ..markdown import header, line
from ..samples import UNSEEN, column, real_cases, score, warned
from .samples import CHANGES, REGIONS, bare, real_slices, real_third, simulated_frames


def clicked_in_the_middle(pixels, pixel_mm):
    return LabelledScan(
        psl.Scan(pixels, np.diag([pixel_mm, pixel_mm, 1, 1]), "image"), np.ones(pixels.shape, bool)
    )


def real_sagittal():
    for case in real_cases():
        labelled = case.load()
        for step in (-10, -5, 0, 5, 10):
            side = bare(take_slice(labelled, 0, round(labelled.scan.ijk(labelled.center_lps)[0]) + step))
            yield LabelledScan(replace(side.scan, pixels=side.scan.pixels.T[:, ::-1]), side.mask.T[:, ::-1])


def real_beyond():
    """Slices 6 mm or more past the labelled gland, with the label of its middle to click in."""
    for case in real_cases():
        labelled = case.load()
        first, last = np.r_[occupied(labelled.mask, 0)][[0, -1]]
        for k in (*range(first - 8, -1, -4), *range(last + 8, len(labelled.mask), 4)):
            yield replace(bare(take_slice(labelled, 2, k)), mask=labelled.mask[(first + last) // 2])


def half_in_view(labelled):
    middle = round(labelled.scan.ijk(labelled.center_lps)[0])
    return LabelledScan(
        replace(labelled.scan, pixels=labelled.scan.pixels[:, :middle]), labelled.mask[:, :middle]
    )


def beside_the_gland(labelled):
    """A shift from the centroid to 5 mm in front of the gland."""
    i, j, _ = np.rint(labelled.scan.ijk(labelled.center_lps)).astype(int)
    return 0, (np.argmax(labelled.mask[:, i]) - j) * labelled.scan.spacing_mm[1] - 5


def should_warn():
    rng = np.random.default_rng(0)
    noise = [
        ndimage.gaussian_filter(rng.rayleigh(size=(400, 500)), sigma) for sigma in np.linspace(0, 12, 20)
    ]
    photographs = [
        getattr(data, name)()
        for name in ("camera", "coins", "moon", "page", "brick", "grass", "clock", "cell")
    ]
    beyond = [
        replace(simulate_frame(UNSEEN + n, 1.4 * (-1) ** n), mask=each.mask)
        for n, each in enumerate(simulated_frames())
    ]
    header("input", "warned or refused", "named as sagittal")
    for name, rows in {
        "simulated sagittal frames": [score(each) for each in simulated_frames((-0.3, 0.0, 0.3), "sagittal")],
        "real sagittal slices": [score(each) for each in real_sagittal()],
        "simulated frames beyond the gland": [score(each) for each in beyond],
        "real slices beyond the gland": [score(each) for each in real_beyond()],
        "real, click 5 mm outside the gland": [score(each, beside_the_gland(each)) for each in real_slices()],
        "real, half the gland cut off": [score(half_in_view(each)) for each in real_slices()],
        "noise": [score(clicked_in_the_middle(each, 0.2)) for each in noise],
        "photographs": [score(clicked_in_the_middle(each, mm)) for each in photographs for mm in (0.15, 0.3)],
    }.items():
        line(name, warned(rows), sum(SAGITTAL in row["warnings"] for row in rows))


def against_dice():
    real = [each for region in REGIONS for each in real_slices(region)]
    header(
        "warned, by true Dice",
        "0.90 and above",
        "0.80 to 0.90",
        "below 0.80",
        "rank correlation of confidence",
    )
    for name, frames in {
        "real, every slice of the upper third": real_third(2),
        "real, every slice of the middle third": real_third(1),
        "real, every slice of the lower third": real_third(0),
        "real, degraded": [degrade(each) for degrade in CHANGES.values() for each in real],
        "simulated, all regions": [each for each in simulated_frames((-0.67, 0.0, 0.67)) if each.mask.any()],
    }.items():
        rows = [score(each) for each in frames]
        bands = [
            [row for row in rows if low <= row["dice"] < high]
            for low, high in ((0.9, 2), (0.8, 0.9), (0, 0.8))
        ]
        line(
            name,
            *map(warned, bands),
            f"{stats.spearmanr(column(rows), column(rows, 'confidence')).statistic:.2f}",
        )


if __name__ == "__main__":
    should_warn()
    against_dice()
