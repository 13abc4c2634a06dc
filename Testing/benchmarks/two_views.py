"""A volume from two bare pictures: the real scans' sections through the centroid, found without a click."""

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import measure
from ProstateSegmentationLib.cases import LabelledScan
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


def volumes_ml(labelled):
    """Ours with its range, the area-length formula on our outlines, and the ellipsoid formula on true ones."""
    pictures = sections(labelled)
    (width, _), (length, height) = (
        np.linalg.norm(
            np.diff(measure.chords(as_points(outline(each.mask, each.scan.spacing_mm[:2])), plane), axis=1),
            axis=2,
        ).ravel()
        for each, plane in zip(pictures, ("axial", "sagittal"), strict=True)
    )
    calipers = measure.ellipsoid_volume_ml([width, height, length])
    try:
        gland = psl.combine_views(*(psl.segment(each.scan) for each in pictures))
    except psl.Refusal:
        return [np.nan] * 4 + [calipers]
    shared_mm = np.mean([view.diameters_mm[1] for view in gland.views])
    area_length = 8 * np.prod([view.area_mm2 for view in gland.views]) / (3000 * np.pi * shared_mm)
    return [gland.volume_ml, *gland.volume_range_ml, area_length, calipers]


if __name__ == "__main__":
    header("real sections", "refused", "ours", "worst", "range holds", "median half-width", "area-length",
           "ellipsoid from the true outlines")  # fmt: skip
    for name, scans in (("ends in view", whole_scans()), ("all", real_scans())):
        shares = np.array(
            [np.divide(volumes_ml(e), measure.volume_ml(e.mask, e.scan.index_to_lps)) for e in scans]
        )
        ours, low, high, area_length, calipers = shares.T
        line(
            name, int(np.isnan(ours).sum()), f"{np.nanmean(abs(ours - 1)):.1%}", f"{np.nanmax(abs(ours - 1)):.0%}",
            f"{np.sum((low <= 1) & (high >= 1))} of {len(scans)}", f"{np.nanmedian((high - low) / ours) / 2:.0%}",
            f"{np.nanmean(abs(area_length - 1)):.1%}", f"{np.mean(abs(calipers - 1)):.1%}",
        )  # fmt: skip
