"""The pictures that the 2D benchmarks measure on."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.cohort.read import check_cases, list_cases
from ProstateSegmentationLib.evaluation.slices import axial_slices

from ..samples import DATA, column, real_cases, score
from ..two_views import sections

REGIONS = ("mid-gland", "base", "apex")


class Sample(NamedTuple):
    patient: str
    picture: LabelledScan


def bare(labelled):
    """As a picture file would give it, with nothing to say which way is up."""
    spacing = np.diag([*labelled.scan.spacing_mm[:2], 1, 1])
    return LabelledScan(psl.Scan(labelled.scan.pixels, spacing, labelled.scan.kind), labelled.mask)


def slices_of(cases, region="mid-gland"):
    return [bare(each) for case in cases for each in axial_slices(case.load())[region]]


@cache
def real_samples(kind):
    """Of one of ``REGIONS``, "sagittal" or "end-fire"."""
    if kind == "end-fire":
        cases = check_cases(list_cases(DATA / "end-fire" / "cases.csv"))
        return [Sample(case.patient, bare(case.load())) for case in cases]
    if kind == "sagittal":
        return [Sample(case.patient, sections(case.load())[1]) for case in real_cases()]
    return [Sample(case.patient, each) for case in real_cases() for each in slices_of([case], kind)]


def real_pictures(kind="mid-gland"):
    return [sample.picture for sample in real_samples(kind)]


def blind_dice(pictures, **options):
    """Of the mean contour at the click, which every test of accuracy must stand above."""
    return column([score(each, blind=True, **options) for each in pictures]).mean()


def rearranged(labelled, change):
    return LabelledScan(replace(labelled.scan, pixels=change(labelled.scan.pixels)), change(labelled.mask))


def rescaled(labelled, factor):
    """With a pixel size that is wrong by that factor."""
    wrong = labelled.scan.index_to_lps @ np.diag([factor, factor, 1, 1])
    return replace(labelled, scan=replace(labelled.scan, index_to_lps=wrong))


def half_in_view(labelled):
    middle = round(labelled.scan.ijk(labelled.center_lps)[0])
    return rearranged(labelled, lambda array: array[:, :middle])


def beside_the_gland(labelled):
    """A shift from the centroid to 5 mm in front of the gland."""
    i, j, _ = np.rint(labelled.scan.ijk(labelled.center_lps)).astype(int)
    return 0, (np.argmax(labelled.mask[:, i]) - j) * labelled.scan.spacing_mm[1] - 5


def clicked_in_the_middle(pixels, pixel_mm):
    scan = psl.Scan(pixels, np.diag([pixel_mm, pixel_mm, 1, 1]), "image")
    return LabelledScan(scan, np.ones(pixels.shape, bool))


def beyond_the_ends(labelled):
    """A volume's slices as a cine, followed from mid-gland: the results 4 mm or more past the label."""
    shown = np.flatnonzero(labelled.mask.any(axis=(1, 2)))
    i, j, k = labelled.scan.ijk(labelled.center_lps)
    cine = replace(bare(labelled).scan, kind="cine")
    results = psl.track(cine, cine.lps([i, j, 0]), frame=round(k))
    past_mm = abs(np.arange(len(results))[:, None] - shown).min(axis=1) * labelled.scan.spacing_mm[2]
    return [result for result, mm in zip(results, past_mm, strict=True) if mm > 3.99]
