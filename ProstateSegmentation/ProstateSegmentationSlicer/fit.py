"""One fit, in three steps: gather from the scene, compute, and show. Only the middle one takes time."""

from dataclasses import asdict, replace

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array, homogeneous, transform

from . import outputs, scans, source
from .calibration import setGrid
from .case import Case, Options
from .geometry import Placement, anatomicalTurns, moved
from .points import Points


def scanAround(case: Case, points: Points) -> psl.Scan:
    """The case's scan. A screen with several views takes the scale of the one that was clicked."""
    source.check(case)
    outputs.stickToVolume(case)
    scan = scans.scanOf(case)
    if len(scan.regions) < 2:
        return scan
    region = scan.region_at(points.center[0]).regions[0] if len(points.center) else scan.regions[0]
    if not np.allclose(region.index_to_lps, scan.index_to_lps):
        setGrid(case, np.linalg.inv(scan.index_to_lps) @ region.index_to_lps)
        scans.rememberRegions(case, scan.regions, region.index_to_lps)
    return replace(scan, index_to_lps=region.index_to_lps, regions=(region,))


def turnsFor(case: Case, scan: psl.Scan) -> list[Array]:
    """The frames to try. A single plane is the same picture however it is posed."""
    if scan.kind != "volume" or scan.to_patient is not None:
        return [np.eye(3)]
    return anatomicalTurns(scan.index_to_lps, Placement.of(case.volume))


def segmentScan(scan: psl.Scan, points: Points, options: Options, turns: list[Array]) -> psl.Result:
    """The most trusted of the fits with each turn taken for the patient's axes, in the scan's frame."""
    results, refusals = [], []
    for turn in map(homogeneous, turns):
        toLps = turn @ scan.index_to_lps
        center = transform(toLps, points.center[0]) if len(points.center) else None
        try:
            turned = replace(scan, index_to_lps=toLps)
            result = psl.segment(
                turned, center, boundary_lps=transform(toLps, points.boundary), **asdict(options)
            )
            results.append(moved(result, turn.T))
        except psl.Refusal as refusal:
            refusals.append(refusal)
    if not results:
        raise refusals[0]
    return max(results, key=lambda result: (not result.warnings, result.confidence))


class Fit:
    """``run`` touches no node, so it can go to another thread once the pixels are ``detached``."""

    def __init__(self, case: Case, points: Points, options: Options, detached: bool = False) -> None:
        scan = scanAround(case, points)
        self.scan = replace(scan, pixels=scan.pixels.copy()) if detached else scan
        self.case, self.points, self.options = case, points, options
        self.turns, self.image = turnsFor(case, scan), scans.imageFingerprint(case.volume)

    def run(self) -> psl.Result:
        return segmentScan(self.scan, self.points, self.options, self.turns)

    def show(self, result: psl.Result) -> outputs.Outputs:
        return outputs.show(self.case, result, self.image)
