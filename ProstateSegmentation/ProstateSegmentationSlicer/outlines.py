"""A gland that was outlined elsewhere, in a file or in a node, as a result on a volume."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import measure
from ProstateSegmentationLib.arrays import Array
from ProstateSegmentationLib.structures import Structure

from . import scans, source
from .case import SceneCase
from .geometry import Node, Placement, gridOf, relativeTo
from .labelmap import Labelmap, readLabelmap, writeLabelmap

_OPENED = "ProstateSegmentation.Opened"


def opener(case: SceneCase, outline: Node | str | Path, gland: str = "") -> Callable[[], psl.Result]:
    """What measures a label file, a segmentation or a label map on the case's volume. It touches no node.

    gland: the segments or values that make up the gland, joined by +, where the usual names do not say.
    """
    from ProstateSegmentationLib.cohort.labels import measured, open_outline

    source.check(case)
    makeScan = scans.scanMaker(case)
    if isinstance(outline, str | Path):
        # Another program drew on the file's own grid, even where a truer scale has been set here.
        rescaled = source.sourcePath(case) if case.statedSteps is not None else None
        return lambda: open_outline(
            outline, makeScan(), source.rasterOf(rescaled)[1].index_to_lps if rescaled else None, gland
        )
    mask, structures = _masksOf(outline, case.volume, gland)
    return lambda: measured(makeScan(), mask, structures)


def addStructures(case: SceneCase, result: psl.Result) -> None:
    """What came with the gland goes beside it, so that saving over its file loses nothing."""
    node = case.node("segmentation")
    for structure in result.structures:
        if not node.GetSegmentation().GetSegmentIdBySegmentName(structure.name):
            labelmap = Labelmap.cut(structure.mask, gridOf(case.volume))
            writeLabelmap(node, labelmap, structure.name, structure.term)


def putAway(outline: Node) -> None:
    """The node stays as it was, but out of sight: its copy is the one that is measured and corrected."""
    outline.SetAttribute(_OPENED, "true")
    if outline.IsA("vtkMRMLSegmentationNode"):
        outline.SetDisplayVisibility(False)
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        if layers.GetLabelVolumeID() == outline.GetID():
            layers.SetLabelVolumeID(None)


def unopened(volume: Node) -> Node:
    """The newest outline in the scene that is no case's own and may be of that volume, or None."""
    own = [case.node("segmentation") for case in SceneCase.all()]
    segmentations = [
        node
        for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
        if node not in own and node.GetDisplayVisibility() and node.GetSegmentation().GetNumberOfSegments()
        if node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole()) in (None, volume)
    ]
    found = [*slicer.util.getNodesByClass("vtkMRMLLabelMapVolumeNode"), *segmentations]
    return next((node for node in reversed(found) if not node.GetAttribute(_OPENED)), None)


def _masksOf(outline: Node, volume: Node, gland: str) -> tuple[Array, tuple[Structure, ...]]:
    """The gland and the other segments, on the volume's grid as they lie over it in the views."""
    from ProstateSegmentationLib.cohort.labels import from_values
    from ProstateSegmentationLib.cohort.segments import Segment, code_in, gland_segments

    name, toVolume = outline.GetName(), relativeTo(outline, volume)
    warped = Placement.of(outline).warped or Placement.of(volume).warped
    if warped and outline.GetParentTransformNode() is not volume.GetParentTransformNode():
        cause = _("A non-linear transform lies between {name} and the image").format(name=name)
        raise psl.Refusal("warped", cause, _("harden it first"))
    if outline.IsA("vtkMRMLLabelMapVolumeNode"):
        mask = from_values(name, scans.voxelsOf(outline)[..., 0], gland)
        labelmap = Labelmap.cut(mask, toVolume @ gridOf(outline), outline.GetImageData().GetExtent()[::2])
        return _gland(name, [labelmap], volume), ()
    segmentation = outline.GetSegmentation()
    if not segmentation.GetConversionParameter("Reference image geometry"):  # contours or a surface
        outline.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    segments = []
    for key in segmentation.GetSegmentIDs():
        each, read = segmentation.GetSegment(key), partial(_labelmapOf, outline, key, toVolume)
        segments.append(Segment(each.GetName(), "", code_in(each.GetTerminology()), read))
    chosen = gland_segments(name, segments, gland)
    others = (Structure(each.name, _onVolume(each.mask(), volume)) for each in segments if [each] != chosen)
    return _gland(name, [each.mask() for each in chosen], volume), tuple(
        each for each in others if each.mask.any()
    )


def _labelmapOf(node: Node, segmentId: str, toVolume: Array) -> Labelmap:
    labelmap = readLabelmap(node, segmentId)
    assert labelmap
    return replace(labelmap, grid=toVolume @ labelmap.grid)


def _onVolume(labelmap: Labelmap, volume: Node) -> Array:
    shape = scans.voxelsOf(volume).shape[:3]
    return labelmap.onGrid(gridOf(volume), shape[shape[0] == 1 :])


def _gland(name: str, parts: list[Labelmap], volume: Node) -> Array:
    from ProstateSegmentationLib.cohort.surface_label import LEAST_IN_VIEW

    masks = [_onVolume(part, volume) for part in parts]
    seenMl = sum(measure.volume_ml(mask, gridOf(volume)) for mask in masks)
    wholeMl = sum(measure.volume_ml(part.mask, part.grid) for part in parts)
    if seenMl < LEAST_IN_VIEW * wholeMl and not scans.isFlat(volume):
        cause = _("{name} lies mostly outside this image").format(name=name)
        raise psl.Refusal("label-outside", cause, _("choose the image on which it was drawn"))
    return np.logical_or.reduce(masks)
