"""The slice and 3D views: what they show, and what a click in them does."""

import numpy as np
import slicer

from ProstateSegmentationLib.arrays import Array

from .. import scans
from ..geometry import Node

_CAMERA_DISTANCE_MM = 190.0  # a large gland fills the 3D view


def showVolume(volume: Node) -> None:
    selection().SetActiveVolumeID(volume.GetID())
    slicer.util.setSliceViewerLayers(background=volume)
    flat = scans.isFlat(volume)
    if flat:  # a single frame is seen only in its own plane, and upright only from the axial one
        for sliceNode in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
            sliceNode.SetOrientationToAxial()
            sliceNode.RotateToVolumePlane(volume)
    slicer.app.applicationLogic().FitSliceToBackground(False, not flat)
    if browser := scans.browserOf(volume)[0]:
        slicer.modules.sequences.showSequenceBrowser(browser)


def layers() -> list[Node]:
    """The composite nodes of the slice views on screen."""
    slices = [node for node in slicer.util.getNodesByClass("vtkMRMLSliceNode") if node.IsMappedInLayout()]
    found = [
        slicer.mrmlScene.GetSingletonNode(n.GetLayoutName(), "vtkMRMLSliceCompositeNode") for n in slices
    ]
    return [node for node in found if node]


def shownVolumeIDs() -> list[str]:
    """Backgrounds first. With no slice view on screen, the image that Slicer last put into the views."""
    views = layers()
    shown = [view.GetBackgroundVolumeID() for view in views] + [
        view.GetForegroundVolumeID() for view in views
    ]
    return list(filter(None, shown or [selection().GetActiveVolumeID()]))


def sliceThrough(ras: Array) -> None:
    for sliceNode in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        sliceNode.JumpSliceByOffsetting(*ras)


def aimCameras(ras: Array) -> None:
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        away = np.subtract(camera.GetPosition(), camera.GetFocalPoint())
        camera.SetFocalPoint(*ras)
        camera.SetPosition(*(ras + away * _CAMERA_DISTANCE_MM / np.linalg.norm(away)))
        camera.ResetClippingRange()


def interaction() -> Node:
    return slicer.app.applicationLogic().GetInteractionNode()


def selection() -> Node:
    return slicer.app.applicationLogic().GetSelectionNode()


def startPlacing(markups: Node, several: bool = False) -> None:
    """The next click in any view, or with ``several`` every click, adds a point to the markups."""
    stopPlacing()
    markups.SetDisplayVisibility(True)
    selection().SetReferenceActivePlaceNodeClassName(markups.GetClassName())
    selection().SetReferenceActivePlaceNodeID(markups.GetID())
    interaction().SetPlaceModePersistence(int(several))
    interaction().SetCurrentInteractionMode(interaction().Place)


def stopPlacing() -> None:
    if interaction().GetCurrentInteractionMode() == interaction().Place:
        interaction().SetCurrentInteractionMode(interaction().ViewTransform)


def isPlacing(markups: Node, several: bool = False) -> bool:
    """Whether the next click, or with ``several`` every click, adds a point to the markups."""
    node = interaction()
    placing = node.GetCurrentInteractionMode() == node.Place and (
        not several or node.GetPlaceModePersistence()
    )
    return bool(markups and placing and selection().GetActivePlaceNodeID() == markups.GetID())
