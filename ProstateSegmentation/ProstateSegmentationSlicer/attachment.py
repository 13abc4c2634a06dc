"""A volume node can get another image, grid or parent at any time. Its case keeps up here."""

from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Doubt, Remedy

from . import scans
from .case import SceneCase
from .geometry import gridOf, vtkMatrix
from .labelmap import readLabelmap
from .record import Record


def currentRecord(case: SceneCase) -> Record | None:
    """How the image that is now in the node was segmented, if it was."""
    return None if isStale(case) else Record.of(case.node("segmentation"))


def isStale(case: SceneCase) -> bool:
    """Whether the volume node has gone on to another image since it was segmented."""
    record = Record.of(case.node("segmentation"))
    return record is not None and record.image != scans.imageFingerprint(case.volume)


def scanValue(case: SceneCase, name: str) -> Any:
    """What was kept for the scan that is now in the node, or None: a stream reuses one node for everyone."""
    acquisition, value = case.stored(name) or (None, None)
    return value if value is not None and acquisition == scans.acquisitionOf(case.volume) else None


def setScanValue(case: SceneCase, name: str, value: Any) -> None:
    case.store(name, (scans.acquisitionOf(case.volume), value))


def psaOf(case: SceneCase) -> float | None:
    return scanValue(case, "psa")


def labelOf(case: SceneCase) -> str:
    """What the user has typed to name the case in a report."""
    return scanValue(case, "label") or ""


def stickToVolume(case: SceneCase, wholeSequence: bool = False) -> None:
    """Keep points and results on their voxels when the volume gets another grid or parent transform."""
    _holdScale(case)
    volume, before = case.volume, case.attached
    grid, parent = gridOf(volume), volume.GetTransformNodeID()
    regridded = before is not None and not np.allclose(before, grid, rtol=1e-6, atol=1e-6)
    if not regridded and before is not None and case.state.GetNodeReferenceID("parent") == parent:
        return
    case.attached = grid
    case.state.SetNodeReferenceID("parent", parent)
    for node in case.nodes(*case.clickedRoles, *case.resultRoles):
        node.SetAndObserveTransformNodeID(parent)
    if not regridded:
        return
    nodes = case.nodes(*case.clickedRoles)
    if wholeSequence or not isStale(case):  # another frame's result keeps that frame's grid
        nodes += case.nodes(*case.resultRoles)
    if wholeSequence:
        nodes += scans.itemsOf(case.node("segmentation"))
    change = vtkMatrix(grid @ np.linalg.inv(before))
    for node in nodes:
        labelmap = readLabelmap(node) if node.IsA("vtkMRMLSegmentationNode") else None
        if labelmap is None or not np.allclose(labelmap.grid, grid, atol=1e-4):  # or it was hardened too
            node.ApplyTransformMatrix(change)
    case.drawnFor = None


def _holdScale(case: SceneCase) -> None:
    """A stream puts its own grid back with each frame. The user's scale then moves to a parent transform."""
    volume, replaced = case.volume, case.replaced
    image = volume.GetImageData()
    if not replaced or not image or image.GetMTime() == replaced["time"]:
        return
    grid = gridOf(volume)
    if not np.allclose(grid, replaced["grid"]) or np.allclose(grid, replaced["by"]):
        return
    scale = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode", case.named(_("scale")))
    scale.SetMatrixTransformToParent(vtkMatrix(replaced["by"] @ np.linalg.inv(grid)))
    scale.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    volume.SetAndObserveTransformNodeID(scale.GetID())
    note = _("The scale was set by hand, and is wrong once the scanner's depth or zoom is changed")
    case.replaced = None
    scans.setScaleNotes(case, [Doubt("scale-by-hand", note, Remedy.SPACING)])
