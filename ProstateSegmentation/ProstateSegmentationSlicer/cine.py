"""Images that change: following a node as it plays or streams, and segmenting a whole sequence."""

from copy import copy
from dataclasses import replace

import numpy as np
import slicer
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array, transform
from ProstateSegmentationLib.cases import Progress

from . import edits, outputs, scans
from .case import Options, SceneCase
from .fit import SceneFit, posesOf, scanAround, segmentPoses, turnsFor
from .geometry import Node, gridOf
from .labelmap import Labelmap, writeLabelmap
from .points import Points, writePoints
from .record import Record, writeRecord


class FrameStepper:
    """Frames in, results out, each from where the last one ended. It touches no node."""

    def __init__(self, centerIjk: Array, options: Options) -> None:
        self.points, self.options = Points.of(centerIjk), options
        self._follower: psl.Follower | None = None

    def __copy__(self) -> "FrameStepper":
        """It goes on by itself from where this one is."""
        other = FrameStepper(self.points.center, self.options)
        other._follower = copy(self._follower)
        return other

    def step(self, scan: psl.Scan, turns: list[Array]) -> psl.Result:
        if scan.kind == "volume":
            result = segmentPoses(posesOf(scan, turns), self.points, self.options)
        else:
            result = self._stepFrame(scan)
        if len(vertices := result.surface.vertices):
            self.points = Points.of(scan.ijk((vertices.min(axis=0) + vertices.max(axis=0)) / 2))
        if not len(self.points.center):
            return result
        # The centre goes along, so that a correction on any frame starts in the gland.
        return replace(result, center_lps=transform(result.index_to_lps, self.points.center[0]))

    def _stepFrame(self, scan: psl.Scan) -> psl.Result:
        if self._follower is None:
            center = transform(scan.index_to_lps, self.points.center[0]) if len(self.points.center) else None
            options = self.options
            self._follower = psl.Follower(
                center, model=options.model, preset=options.preset, plane=options.plane
            )
        return self._follower.step(scan)


class Following:
    """Call ``step`` when the node has a new frame. Frames that passed in between are never looked at."""

    def __init__(self, case: SceneCase, centerIjk: Array, options: Options) -> None:
        self.case, self.tracker = case, FrameStepper(centerIjk, options)

    def step(self) -> outputs.Outputs:
        fit = self.gather()
        result = self.run(fit)
        kept = fit.makeRoom()
        shown = self.show(fit, result)
        outputs.Current.of(self.case)  # for the table
        return shown.noting(kept)

    def gather(self, detached: bool = False) -> SceneFit:
        return SceneFit(self.case, self.tracker.points, self.tracker.options, detached)

    def run(self, fit: SceneFit) -> psl.Result:
        return self.tracker.step(fit.scan, fit.turns)

    def show(self, fit: SceneFit, result: psl.Result) -> outputs.Outputs:
        writePoints(self.case, self.tracker.points)
        return fit.show(result)


class SequenceFit:
    """Every frame of the sequence behind a volume node, outward from the one shown, in ``SceneFit``'s steps.

    The points are those of the frame shown, whose correction is kept.
    """

    def __init__(self, case: SceneCase, points: Points, options: Options) -> None:
        self.browser, self.sequence = scans.browserOf(case.volume)
        self.frames = scans.itemsOf(case.volume)
        if not self.frames:
            cause = _("This image is not a frame of a sequence")
            raise psl.Refusal("no-sequence", cause, _("load a cine, or record one"))
        self.case, self.points, self.options = case, points, options
        shown = scanAround(case, self.points)
        self.turns, self.regions = turnsFor(case, shown), shown.regions
        self.scans = [scans.scanMaker(case, frame) for frame in self.frames]
        self.grids = [gridOf(frame) for frame in self.frames]
        self.first = scans.shownNumber(case.volume)

    def run(self, progress: Progress = lambda share, task: None) -> list[tuple[psl.Result, Labelmap]]:
        """Each result holds only its mask's box, so that a long cine costs little memory."""
        from ProstateSegmentationLib.pipeline.follow import walk

        count, found = len(self.scans), {}
        for number, result in walk(
            FrameStepper(self.points.center, self.options), self._step, count, self.first
        ):
            labelmap = Labelmap.cut(result.mask, self.grids[number])
            found[number] = replace(result, mask=labelmap.mask), labelmap
            progress(len(found) / count, _("Segmenting frame {n}").format(n=number + 1))
        return [found[number] for number in range(count)]

    def _step(self, stepper: FrameStepper, number: int) -> psl.Result:
        scan = replace(self.scans[number](), regions=self.regions)
        result = stepper.step(scan, self.turns)
        if number == self.first and len(self.points.boundary):
            return segmentPoses(posesOf(scan, self.turns), self.points, self.options)
        return result

    def show(self, found: list[tuple[psl.Result, Labelmap]]) -> Node:
        """A sequence of segmentations that plays, and is edited, through the case's segmentation node."""
        case, name = self.case, self.case.named(_("prostate frames"))
        edits.makeRoomForSequence(case)
        case.hide()
        sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", name)
        sequence.CopySequenceIndex(self.sequence)
        sequence.RemoveAllDataNodes()
        for number, (frame, (result, labelmap)) in enumerate(zip(self.frames, found, strict=True)):
            item = slicer.vtkMRMLSegmentationNode()
            geometry = slicer.vtkSegmentationConverter.SerializeImageGeometry(
                slicer.util.vtkMatrixFromArray(labelmap.grid), frame.GetImageData()
            )
            item.GetSegmentation().SetConversionParameter("Reference image geometry", geometry)
            writeLabelmap(item, labelmap)
            writeRecord(item, case.volume, result, labelmap, scans.imageFingerprint(frame))
            sequence.SetDataNodeAtValue(item, self.sequence.GetNthIndexValue(number))
        proxy = outputs.segmentationNode(case)
        proxy.SetReferenceImageGeometryParameterFromVolumeNode(case.volume)
        self.browser.AddProxyNode(proxy, sequence, False)
        self.browser.SetSaveChanges(sequence, True)
        outputs.Current.of(case)
        return sequence


def doubtfulFrames(sequence: Node) -> list[int]:
    """Numbers, from 0, of the frames whose result has a warning."""
    records = [Record.of(sequence.GetNthDataNode(n)) for n in range(sequence.GetNumberOfDataNodes())]
    return np.flatnonzero([bool(record and record.warnings) for record in records]).tolist()
