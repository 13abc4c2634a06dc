"""The user's work in a segmentation, which no fit may overwrite or hand on to another image."""

import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Doubt

from . import scans
from .case import SceneCase
from .geometry import Node
from .labelmap import SEGMENT_ID, readLabelmap
from .record import Record


def isEdited(segmentation: Node) -> bool:
    """Whether the prostate segment was given or changed by hand, so that no fit could make it again."""
    labelmap, record = readLabelmap(segmentation), Record.of(segmentation)
    if labelmap is None or not labelmap.mask.size:
        return False
    return record is None or record.given or labelmap.fingerprint != record.mask


def holdsWork(segmentation: Node) -> bool:
    """Whether it has boundary points, edits, or further segments."""
    record, segments = Record.of(segmentation), segmentation.GetSegmentation().GetSegmentIDs()
    return bool(record and record.boundaryIjk) or bool(set(segments) - {SEGMENT_ID}) or isEdited(segmentation)


def makeRoom(case: SceneCase, image: int) -> list[Doubt]:
    """Set aside what a result for the image with that fingerprint would overwrite, and say where it is."""
    segmentation = case.node("segmentation")
    record = Record.of(segmentation)
    if record and record.image != image:
        return _retire(case) if holdsWork(segmentation) or scans.frameCount(segmentation) else []
    if not isEdited(segmentation):
        return []
    copy = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", case.named(_("prostate (edited)")))
    copy.CreateDefaultDisplayNodes()
    copy.SetDisplayVisibility(False)
    copy.SetAndObserveTransformNodeID(segmentation.GetTransformNodeID())
    copy.SetReferenceImageGeometryParameterFromVolumeNode(case.volume)
    copy.GetSegmentation().CopySegmentFromSegmentation(segmentation.GetSegmentation(), SEGMENT_ID)
    case.file(copy, besideSource=True)
    segmentation.GetSegmentation().ClearSegment(SEGMENT_ID)
    return [Doubt("kept", _('Your edited version is kept in the scene as "{}"').format(copy.GetName()))]


def makeRoomForSequence(case: SceneCase) -> list[Doubt]:
    """The earlier result goes, with its sequence, unless any frame of it holds work."""
    proxy = case.node("segmentation")
    if proxy and any(map(holdsWork, [proxy, *scans.itemsOf(proxy)])):
        return _retire(case)
    browser, sequence = scans.browserOf(proxy)
    if sequence:
        browser.RemoveSynchronizedSequenceNode(sequence.GetID())
        slicer.mrmlScene.RemoveNode(sequence)
    case.remove("segmentation")
    return []


def _retire(case: SceneCase) -> list[Doubt]:
    segmentation = case.node("segmentation")
    segmentation.SetName(case.named(_("prostate (earlier)")))
    segmentation.SetDisplayVisibility(False)
    case.state.SetNodeReferenceID("segmentation", None)
    return [Doubt("kept", _('Your earlier work is kept in the scene as "{}"').format(segmentation.GetName()))]
