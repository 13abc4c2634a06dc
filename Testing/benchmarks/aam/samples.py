"""The slices and frames that the 2D benchmarks measure on."""

from functools import cache

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.evaluation.metrics import occupied
from ProstateSegmentationLib.evaluation.slices import axial_slices, take_slice
from ProstateSegmentationLib.simulation import simulate_frame
from ProstateSegmentationLib.training.image.bundled import simulated_2d_cases
from ProstateSegmentationLib.training.image.examples import gather

from ..samples import DEGRADATIONS, MEASURES, UNSEEN, column, real_cases, with_pixels

REGIONS = ("mid-gland", "base", "apex")


def bare(labelled):
    """As a picture file would give it, with nothing to say which way is up."""
    spacing = np.diag([*labelled.scan.spacing_mm[:2], 1, 1])
    return LabelledScan(psl.Scan(labelled.scan.pixels, spacing, labelled.scan.kind), labelled.mask)


def slices_of(cases, region="mid-gland"):
    return [bare(each) for case in cases for each in axial_slices(case.load())[region]]


@cache
def real_slices(region="mid-gland"):
    return slices_of(real_cases(), region)


def real_third(third):
    """Every slice in the lower (0), middle (1) or upper (2) third of each gland, short of its very tips."""
    for case in real_cases():
        labelled = case.load()
        slices = range(len(labelled.mask))[occupied(labelled.mask, 0)]
        for n, k in enumerate(slices):
            share = n / (len(slices) - 1)
            if 0.07 < share < 0.93 and int(3 * share) == third:
                yield bare(take_slice(labelled, 2, k))


@cache
def simulated_frames(levels=(-0.2, 0.0, 0.2), plane="axial", count=150):
    """Patients and scanners that training never saw."""
    return [simulate_frame(UNSEEN + n, levels[n % len(levels)], plane=plane) for n in range(count)]


def quiet(share, task):
    pass


@cache
def simulated_examples():
    """A part of what the bundled model learns from."""
    return gather(simulated_2d_cases(600), np.random.default_rng(0), quiet)


def _upside_down(labelled):
    return LabelledScan(with_pixels(labelled, labelled.scan.pixels[::-1]).scan, labelled.mask[::-1])


CHANGES = DEGRADATIONS | {"probe at the top": _upside_down}


def eight_measures(rows):
    """The columns of Ghose et al.'s Table 1."""
    cells = [f"{np.nanmean(column(rows, name)):{form}}" for name, (_, form) in MEASURES.items()]
    return [f"{cells[0]} ± {column(rows).std():.3f}", *cells[1:]]
