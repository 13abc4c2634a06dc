"""How well the warnings and the confidence follow true Dice, and whether bad input ever passes clean."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, stats

from ..markdown import header, line
from ..samples import DEGRADATIONS, column, score, warned, with_pixels
from .accuracy import all_simulated, real_scans
from .impostors import IMPOSTORS

_BANDS = ((0.88, 1), (0.85, 0.88), (0.8, 0.85), (0, 0.8))


def _shadowed(labelled, share):
    """So much of the gland's width, from the left, shows nothing but weak noise."""
    pixels, used = labelled.scan.pixels.astype(float), np.flatnonzero(labelled.mask.any(axis=(0, 1)))
    shade = ndimage.gaussian_filter1d(1.0 * (np.arange(pixels.shape[2]) > np.quantile(used, 1 - share)), 3)
    noise = np.random.default_rng(0).normal(40, 4, pixels.shape)
    return with_pixels(labelled, pixels + shade * (noise - pixels) * (pixels != pixels.flat[0]))


def _cut(labelled, share):
    """So much of the gland's length, from the base, is out of view."""
    pixels, used = labelled.scan.pixels.copy(), np.flatnonzero(labelled.mask.any(axis=(1, 2)))
    pixels[round(np.quantile(used, 1 - share)) :] = pixels.flat[0]
    return with_pixels(labelled, pixels)


def _drowned(labelled, share):
    """Noise in grains of some 2 mm, that many times as strong as the picture's own contrast."""
    pixels = labelled.scan.pixels
    seen, noise = pixels != pixels.flat[0], np.random.default_rng(0).normal(size=pixels.shape)
    noise = ndimage.gaussian_filter(noise, 1.2)
    return with_pixels(labelled, pixels + seen * noise * (3 * share * pixels[seen].std() / noise.std()))


def _mis_scaled(labelled, factor):
    grid = labelled.scan.index_to_lps @ np.diag([factor, factor, factor, 1])
    return replace(labelled, scan=replace(labelled.scan, index_to_lps=grid))


def tracking():
    ruined = [
        ruin(each, share)
        for each in real_scans()
        for ruin in (_shadowed, _cut, _drowned)
        for share in (0.15, 0.3, 0.45)
    ]
    groups = {
        "real": real_scans(),
        "real, changed": [change(each) for each in real_scans() for change in DEGRADATIONS.values()],
        "real, shadowed, cut or drowned in noise": ruined,
        "simulated": all_simulated(),
    }
    header("warned, at a true Dice of", *(f"{low} to {high}" for low, high in _BANDS), "rank correlation")
    for name, scans in groups.items():
        rows = np.array([score(each) for each in scans])
        bands = [rows[(column(rows) >= low) & (column(rows) < high)] for low, high in _BANDS]
        correlation = stats.spearmanr(column(rows), column(rows, "confidence")).statistic
        line(name, *(warned(band) if len(band) else "" for band in bands), f"{correlation:.2f}")


def bad_input():
    rng = np.random.default_rng(0)
    header("made from the real scans", "warned or refused")
    for click in (True, False):
        made = [with_pixels(each, make(each, rng)) for each in real_scans() for make in IMPOSTORS.values()]
        line(
            f"no prostate scan, {'a' if click else 'no'} click", warned([score(e, click=click) for e in made])
        )
    beside = []
    for each in real_scans():
        offsets = each.scan.lps(np.argwhere(each.mask)[:, ::-1]) - each.center_lps
        for way in (*np.eye(3), *-np.eye(3)):
            beside.append(score(each, way * ((offsets @ way).max() + 5)))
    line("click 5 mm beyond the gland", warned(beside))
    line("half the gland out of view", warned([score(_cut(each, 0.5), (0, 0, -8)) for each in real_scans()]))
    for factor in (0.5, 2):
        line(
            f"scale wrong by a factor of {factor}",
            warned([score(_mis_scaled(e, factor)) for e in real_scans()]),
        )


if __name__ == "__main__":
    tracking()
    bad_input()
