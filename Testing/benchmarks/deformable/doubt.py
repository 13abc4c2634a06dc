"""How well the volume's range holds, and whether bad input ever passes clean."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, stats

from ProstateSegmentationLib.arrays import bounding_box
from ProstateSegmentationLib.pipeline.uncertainty import SURFACE, Z_90

from ..markdown import header, line
from ..samples import column, real_cases, score, warned, window, with_pixels
from .accuracy import all_simulated, degraded_scans, real_scans, whole_scans
from .impostors import IMPOSTORS


def _shadowed(labelled, share):
    """So much of the gland's width, from the left, shows nothing but weak noise."""
    pixels, used = labelled.scan.pixels.astype(float), np.flatnonzero(labelled.mask.any(axis=(0, 1)))
    shade = ndimage.gaussian_filter1d(1.0 * (np.arange(pixels.shape[2]) > np.quantile(used, 1 - share)), 3)
    noise = np.random.default_rng(0).normal(40, 4, pixels.shape)
    return with_pixels(labelled, pixels + shade * (noise - pixels) * (pixels != pixels.flat[0]))


def _drowned(labelled, share):
    """Noise in grains of some 2 mm, that many times as strong as the picture's own contrast."""
    pixels = labelled.scan.pixels
    seen, noise = pixels != pixels.flat[0], np.random.default_rng(0).normal(size=pixels.shape)
    noise = ndimage.gaussian_filter(noise, 1.2)
    return with_pixels(labelled, pixels + seen * noise * (3 * share * pixels[seen].std() / noise.std()))


def _mis_scaled(labelled, factor):
    grid = labelled.scan.index_to_lps @ np.diag([factor, factor, factor, 1])
    return replace(labelled, scan=replace(labelled.scan, index_to_lps=grid))


def cropped(labelled, axis, end, share=1 / 7):
    """Without that share of the gland's extent, at one end of one of the array's axes."""
    side, box = bounding_box(labelled.mask)[axis], [slice(None)] * 3
    lost = round(share * (side.stop - side.start))
    box[axis] = slice(0, side.stop - lost) if end else slice(side.start + lost, None)
    return window(labelled, tuple(box))


def _log_ranges(rows):
    """For each fit, in log of its own volume: the ends of its range, and the label's volume."""
    ranges = np.log([np.divide(row["result"].volume_range_ml, row["result"].volume_ml) for row in rows])
    return ranges, -np.log1p(column(rows, "volume_error"))


def range_line(name, rows, ranges=None):
    own, truth = _log_ranges(rows)
    ranges = own if ranges is None else ranges
    holds, half = (ranges[:, 0] <= truth) & (truth <= ranges[:, 1]), np.ptp(np.exp(ranges), axis=1) / 2
    errors = abs(column(rows, "volume_error"))
    said = np.array([bool(row["codes"] - {"unclear"}) for row in rows]) | (half > SURFACE.widest)
    false_alarms = said & (column(rows) > 0.9) & np.array(["out-of-view" not in row["codes"] for row in rows])
    line(
        name, f"{holds.sum()} of {len(rows)}", f"{np.median(half):.0%}",
        f"{stats.spearmanr(half, errors).statistic:.2f}", int(np.sum((errors > 0.15) & ~said & ~holds)),
        int(false_alarms.sum()),
    )  # fmt: skip


def left_out(rows, patients):
    """Each patient's ranges, with the spread's scale and its lean set on the other patients alone."""
    own, truth = _log_ranges(rows)
    spreads = np.ptp(own, axis=1) / (2 * Z_90)
    z, ranges = truth / spreads, np.empty_like(own)
    for patient in set(patients):
        others, mine = z[patients != patient], patients == patient
        ends = others.mean() + others.std(ddof=1) * np.array([-Z_90, Z_90])
        ranges[mine] = np.outer(spreads[mine], ends)
    return ranges


def ranges():
    header("", "range holds", "median half-width", "rank correlation with the error",
           "over 15 % off, unwarned and outside", "false alarms above Dice 0.90")  # fmt: skip
    rows = [score(each) for each in real_scans()]
    range_line("real, as shipped", rows)
    range_line(
        "real, leaving one patient out", rows, left_out(rows, np.array([c.patient for c in real_cases(None)]))
    )
    range_line("real, degraded", [score(each) for each in degraded_scans()])
    ruined = [
        ruin(each, share) for each in real_scans() for ruin in (_shadowed, _drowned) for share in (0.2, 0.45)
    ]
    range_line("real, shadowed or drowned in noise", [row for row in map(score, ruined) if row["result"]])
    range_line("simulated", [score(each) for each in all_simulated()])


def bad_input():
    rng = np.random.default_rng(0)
    header("made from the real scans", "warned or refused")
    for click in (True, False):
        made = [with_pixels(each, make(each, rng)) for each in whole_scans() for make in IMPOSTORS.values()]
        line(
            f"no prostate scan, {'a' if click else 'no'} click", warned([score(e, click=click) for e in made])
        )
    beside = []
    for each in whole_scans():
        offsets = each.scan.lps(np.argwhere(each.mask)[:, ::-1]) - each.center_lps
        for way in (*np.eye(3), *-np.eye(3)):
            beside.append(score(each, way * ((offsets @ way).max() + 5)))
    line("click 5 mm beyond the gland", warned(beside))
    crops = [cropped(each, axis, end) for each in whole_scans() for axis in range(3) for end in (0, 1)]
    line("a seventh of the gland cropped away", warned([score(each) for each in crops]))
    for factor in (0.5, 2):
        line(
            f"scale wrong by a factor of {factor}",
            warned([score(_mis_scaled(e, factor)) for e in whole_scans()]),
        )


if __name__ == "__main__":
    ranges()
    bad_input()
