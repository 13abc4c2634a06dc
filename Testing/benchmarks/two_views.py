"""A volume from two bare pictures: the real scans' sections through the centroid, found without a click."""

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import measure
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.options import PLANES
from ProstateSegmentationLib.shape.contour import as_points, outline

from .deformable.accuracy import real_scans, whole_scans
from .markdown import header, line


def sections(labelled):
    """The axial picture and the sagittal one, with nothing in them that tells the plane."""
    i, _, k = np.rint(labelled.scan.ijk(labelled.center_lps)).astype(int)
    across, down, along = labelled.scan.spacing_mm
    cuts = ((lambda array: array[k], across), (lambda array: array[::-1, :, i].T, along))
    return [
        LabelledScan(
            psl.Scan(cut(labelled.scan.pixels), np.diag([step, down, 1, 1]), "image"), cut(labelled.mask)
        )
        for cut, step in cuts
    ]


def _true_calipers(picture, plane):
    return measure.chords(as_points(outline(picture.mask, picture.scan.spacing_mm[:2])), plane)


def volume_shares(labelled, corrected=False):
    """Over the label's volume: ours, its range, the area-length formula, and calipers at their best.

    corrected: with boundary points at the four ends of each picture's true diameters.
    """
    pictures = sections(labelled)
    true_ml = measure.volume_ml(labelled.mask, labelled.scan.index_to_lps)
    ends = [_true_calipers(*pair) for pair in zip(pictures, PLANES, strict=True)]
    width, _, length, height = np.linalg.norm(np.diff(ends, axis=2), axis=-1).ravel()
    calipers = measure.ellipsoid_volume_ml([width, height, length])
    views = [
        psl.segment(each.scan, boundary_lps=points.reshape(4, 2) if corrected else None)
        for each, points in zip(pictures, ends, strict=True)
    ]
    gland = psl.combine_views(*views)
    shared_mm = np.mean([view.diameters_mm[1] for view in views])
    area_length = 8 * np.prod([view.area_mm2 for view in views]) / (3000 * np.pi * shared_mm)
    return np.divide([gland.volume_ml, *gland.volume_range_ml, area_length, calipers], true_ml)


if __name__ == "__main__":
    header("real sections", "ours", "worst", "range holds", "median half-width", "area-length",
           "ellipsoid from the true outlines")  # fmt: skip
    for name, scans in (("ends in view", whole_scans()), ("all", real_scans())):
        for corrected in (False, True):
            ours, low, high, area_length, calipers = np.array([volume_shares(e, corrected) for e in scans]).T
            errors = [f"{np.mean(abs(each - 1)):.1%}" for each in (ours, area_length, calipers)]
            holds = f"{np.sum((low <= 1) & (high >= 1))} of {len(scans)}"
            worst, half = f"{np.max(abs(ours - 1)):.0%}", f"{np.median((high - low) / ours) / 2:.0%}"
            line(name + ", corrected" * corrected, errors[0], worst, holds, half, *errors[1:])
