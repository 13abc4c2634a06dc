"""A volume node can get another image, grid or parent at any time. Its case keeps up here."""

import numpy as np
import slicer
from slicer.i18n import tr as _

from . import scans
from .case import CLICKED_ROLES, RESULT_ROLES, SceneCase
from .geometry import gridOf, vtkMatrix
from .labelmap import Record, readLabelmap


def currentRecord(case: SceneCase) -> Record | None:
    """How the image that is now in the node was segmented, if it was."""
    return None if isStale(case) else Record.of(case.node("segmentation"))


def isStale(case: SceneCase) -> bool:
    """Whether the volume node has gone on to another image since it was segmented."""
    record = Record.of(case.node("segmentation"))
    return record is not None and record.image != scans.imageFingerprint(case.volume)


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
    for node in case.nodes(*CLICKED_ROLES, *RESULT_ROLES):
        node.SetAndObserveTransformNodeID(parent)
    if not regridded:
        return
    nodes = case.nodes(*CLICKED_ROLES)
    if wholeSequence or not isStale(case):  # another frame's result keeps that frame's grid
        nodes += case.nodes(*RESULT_ROLES)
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
    case.replaced, case.notes = None, [note + ": then give --spacing."]
