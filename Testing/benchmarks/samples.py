"""What the accuracy benchmarks of both methods measure on, and how they score it."""

import os
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.cohort.read import check_cases, list_cases
from ProstateSegmentationLib.evaluation import score as scoring

DATA = Path(os.environ.get("PROSTATE_SEG_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
UNSEEN = 100_000  # the first seed that no training uses

MEASURES = {
    "dice": ("Dice", ".3f"),
    "hd95_mm": ("HD95, mm", ".2f"),
    "mean_distance_mm": ("mean distance, mm", ".2f"),
    "max_distance_mm": ("maximum, mm", ".2f"),
    "specificity": ("specificity", ".3f"),
    "sensitivity": ("sensitivity", ".3f"),
    "accuracy": ("accuracy", ".3f"),
    "cpu_ms": ("CPU, ms", ".0f"),
}


@cache
def real_cases(orientation="LPS"):
    """The development set. With no ``orientation``, the header is left for the method to check."""
    tables = (DATA / folder / "cases.csv" for folder in ("trus", "trus-more"))
    return [case for table in tables for case in check_cases(list_cases(table, orientation=orientation))]


def with_pixels(labelled, pixels):
    return replace(labelled, scan=replace(labelled.scan, pixels=pixels))


def _spacing_mm(labelled):
    """Along the array's axes."""
    return labelled.scan.spacing_mm[: labelled.mask.ndim][::-1]


def _regridded(labelled, pixels, mask, stride, first):
    """With a new grid, given along the array's axes in the old one's indices."""
    missing = (0, 3 - mask.ndim)
    to_old = homogeneous(
        np.diag(np.pad(stride[::-1], missing, constant_values=1)), np.pad(first[::-1], missing)
    )
    return LabelledScan(
        replace(labelled.scan, pixels=pixels, index_to_lps=labelled.scan.index_to_lps @ to_old), mask
    )


def window(labelled, box):
    """Those slices, with their steps, of the array's axes."""
    stride, first = (
        [getattr(side, name) or usual for side in box] for name, usual in (("step", 1), ("start", 0))
    )
    return _regridded(labelled, labelled.scan.pixels[box], labelled.mask[box], stride, first)


def _coarse(labelled):
    factors = _spacing_mm(labelled) / 1.2
    pixels, mask = (ndimage.zoom(a * 1.0, factors, order=1) for a in (labelled.scan.pixels, labelled.mask))
    stride = (np.array(labelled.mask.shape) - 1) / (np.array(mask.shape) - 1)
    return _regridded(labelled, pixels, mask > 0.5, stride, 0 * stride)


def _cropped(labelled):
    (box,) = ndimage.find_objects(labelled.mask.astype(np.uint8))
    margins = np.rint(4 / _spacing_mm(labelled)).astype(int)
    return window(
        labelled, tuple(slice(max(s.start - m, 0), s.stop + m) for s, m in zip(box, margins, strict=True))
    )


def _blurred(labelled):
    sigma = 1.2 / _spacing_mm(labelled)
    return with_pixels(labelled, ndimage.gaussian_filter(labelled.scan.pixels / 255, sigma))


def _grey_map(change):
    return lambda labelled: with_pixels(labelled, change(labelled.scan.pixels / 255))


def _speckled(grey):
    grain = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal(grey.shape), 0.6)
    return grey * (1 + 0.2 * grain / grain.std() * (grey > grey.flat[0]))


DEGRADATIONS = {
    "gain x 1.6, clipped": _grey_map(lambda grey: np.minimum(1.6 * grey, 1)),
    "gamma 0.5": _grey_map(np.sqrt),
    "gamma 2": _grey_map(np.square),
    "blur, sigma 1.2 mm": _blurred,
    "20 % more speckle": _grey_map(_speckled),
    "1.2 mm pixels": _coarse,
    "cropped 4 mm from the gland": _cropped,
}
"""Each takes an 8-bit labelled image or volume to what another scanner might have made of it."""


def score(labelled, shift_mm=(), click=True, blind=False, method=None, **options):
    """Every measure of one fit, with its warnings and confidence. A refusal finds nothing.

    The click is the centroid, moved by ``shift_mm`` (two or three numbers). ``blind`` places the method's
    mean gland there instead of fitting. ``options`` go to ``segment``.
    """
    center = labelled.center_lps + np.append(shift_mm, np.zeros(3))[:3]
    fit = scoring.score(labelled, center if click or blind else None, method, blind=blind, **options)
    return asdict(fit.scores) | {
        "cpu_ms": 1000 * fit.cpu_seconds,
        "warnings": fit.warnings,
        "codes": {doubt.code for doubt in fit.doubts},
        "confidence": fit.confidence,
        "result": fit.result,
        "range_holds": fit.range_holds,
    }


def worst_point(mask, labelled):
    """The point of the true boundary, in LPS, that is farthest from the mask's."""
    truth, found = (np.argwhere(m & ~ndimage.binary_erosion(m)) for m in (labelled.mask, mask > 0))
    distances, _ = KDTree(found * _spacing_mm(labelled)).query(truth * _spacing_mm(labelled))
    return labelled.scan.lps(np.append(truth[distances.argmax()][::-1], 0)[:3])


def column(rows, name="dice"):
    return np.array([row[name] for row in rows])


def warned(rows):
    return f"{sum(bool(row['warnings']) for row in rows)} of {len(rows)}"
