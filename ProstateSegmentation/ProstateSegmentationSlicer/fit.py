"""One fit, in three steps: gather from the scene, compute, and show. Only the middle one takes time."""

from dataclasses import asdict, replace

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array, homogeneous, transform
from ProstateSegmentationLib.doubts import OF_POINTS

from . import edits, outputs, scans, source
from .attachment import stickToVolume
from .calibration import setGrid
from .case import Options, SceneCase
from .geometry import Placement, anatomicalTurns
from .labelmap import readLabelmap
from .points import Points
from .record import Given

Pose = tuple[Array, psl.Scan]  # a turn from the own frame, and the scan in the frame that it leads to
_CLICK_DIGITS = 6  # so that a centre read back from its markups is the very same centre


def scanAround(case: SceneCase, points: Points) -> psl.Scan:
    """The case's scan. A screen with several views takes the scale of the one that was clicked."""
    source.check(case)
    stickToVolume(case)
    scan = scans.scanOf(case)
    if len(scan.regions) < 2:
        return scan
    region = scan.region_at(points.center[0]).regions[0] if len(points.center) else scan.regions[0]
    if not np.allclose(region.index_to_lps, scan.index_to_lps):
        setGrid(case, np.linalg.inv(scan.index_to_lps) @ region.index_to_lps)
        scans.rememberRegions(case, scan.regions, region.index_to_lps)
    return replace(scan, index_to_lps=region.index_to_lps, regions=(region,))


def turnsFor(case: SceneCase, scan: psl.Scan) -> list[Array]:
    """The frames to try. A single plane is the same picture however it is posed."""
    if scan.kind != "volume" or scan.to_patient is not None:
        return [np.eye(3)]
    return anatomicalTurns(scan.index_to_lps, Placement.of(case.volume))


def posesOf(scan: psl.Scan, turns: list[Array]) -> list[Pose]:
    return [(turn, replace(scan, index_to_lps=turn @ scan.index_to_lps)) for turn in map(homogeneous, turns)]


def segmentPoses(poses: list[Pose], points: Points, options: Options) -> psl.Result:
    """The most trusted of the fits in each pose, back in the own frame."""
    results, refusals = [], []
    for turn, scan in poses:
        center = scan.lps(points.center.round(_CLICK_DIGITS))[0] if len(points.center) else None
        try:
            result = psl.segment(scan, center, boundary_lps=scan.lps(points.boundary), **asdict(options))
            results.append(result.moved(turn.T))
        except psl.Refusal as refusal:
            refusals.append(refusal)
    if not results:
        raise refusals[0]
    return max(results, key=lambda result: (not result.warnings, result.confidence))


class SceneFit:
    """``run`` touches no node, so it can go to another thread once the pixels are ``detached``.

    The library searches the image again only for a new Scan or a new centre. So while the image is the same,
    a fit takes over the scans of the ``previous`` one, and a boundary point costs only its correction.
    """

    def __init__(
        self,
        case: SceneCase,
        points: Points,
        options: Options,
        detached: bool = False,
        previous: "SceneFit | None" = None,
    ) -> None:
        scan = scanAround(case, points)
        self.case, self.points, self.options = case, points, options
        self.turns, self.image = turnsFor(case, scan), scans.imageFingerprint(case.volume)
        matrices = (scan.index_to_lps, scan.to_patient, *self.turns)
        self._key: tuple[object, ...] = (
            case.volume.GetImageData().GetMTime(),
            self.image,
            detached,
            scan.notes,
            [None if matrix is None else matrix.tolist() for matrix in matrices],
        )
        self.scan: psl.Scan
        self._poses: list[Pose]
        if previous and previous._key == self._key and scan.kind == "volume":
            self.scan, self._poses = previous.scan, previous._poses
        else:
            self.scan = replace(scan, pixels=scan.pixels.copy()) if detached else scan
            self._poses = posesOf(self.scan, self.turns)

    def run(self) -> psl.Result:
        return segmentPoses(self._poses, self.points, self.options)

    def makeRoom(self) -> list[psl.Doubt]:
        """Set aside the user's work that ``show`` would overwrite, and say where it is."""
        return edits.makeRoom(self.case, self.image)

    def show(self, result: psl.Result) -> outputs.Outputs:
        self.case.options = replace(self.options, method=result.method)
        return outputs.show(self.case, result, self.image, asked=self.case.request)


class Correction:
    """Boundary points on an outline that was given or painted, in ``SceneFit``'s steps. No image is read."""

    def __init__(self, current: outputs.Current, given: Given, points: Points) -> None:
        self.case, self.points, self.image = current.case, points, current.record.image
        self._given, self._asked = given, current.record.asked
        start = current.unmeasured(given)
        lasting = tuple(doubt for doubt in start.doubts if doubt.code not in OF_POINTS)
        self._start = replace(start, boundary_lps=start.boundary_lps[:0], doubts=lasting)
        self._edited, self._before = current.painted or current.record.edited, current.labelmap.fingerprint

    def run(self) -> psl.Result:
        from ProstateSegmentationLib.pipeline.edited import edited_result

        start = self._start
        boundary = transform(start.index_to_lps, self.points.boundary)
        return replace(edited_result(start, start.mask, boundary_lps=boundary), edited=self._edited)

    def makeRoom(self) -> list[psl.Doubt]:
        """Only what was painted since the gathering is not part of the result."""
        now = readLabelmap(self.case.node("segmentation"))
        return [] if now and now.fingerprint == self._before else edits.makeRoom(self.case, self.image)

    def show(self, result: psl.Result) -> outputs.Outputs:
        if self._asked:  # a method that was chosen since has had no part in it
            self.case.chosen = self._asked[0]
        return outputs.show(self.case, result, self.image, self._given, self.case.request)
