"""A case's result in the scene: putting it there, and keeping it true to edits and to the volume."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib import measure
from ProstateSegmentationLib.arrays import Array, handedness, homogeneous, transform
from ProstateSegmentationLib.doubts import Doubt, Refusal
from ProstateSegmentationLib.result import Result, Surface

from . import drawing, scans
from .attachment import isStale, psaOf, stickToVolume
from .case import DRAWN_ROLES, SceneCase
from .geometry import Node, Placement, axesOf, gridOf, relativeTo, vtkMatrix
from .labelmap import Labelmap, readLabelmap, writeLabelmap
from .record import Given, Outline, Record, rangeShares, readGiven, readOutline, writeRecord

_NO_OUTLINE = Outline(np.empty((0, 3)), np.empty((0, 3), int))
# What was last measured from a mask alone, by case and key, since meshing one takes a while. Two are in view
# at most.
_remeasured: deque[tuple[Any, Result]] = deque(maxlen=2)


class Outputs(NamedTuple):
    """``model`` is a model node, or in 2D a closed curve. ``result`` is in the world's LPS mm."""

    segmentation: Node
    model: Node
    result: Result

    def noting(self, notes: list[Doubt]) -> "Outputs":
        return self._replace(result=replace(self.result, doubts=(*self.result.doubts, *notes)))


def show(
    case: SceneCase, result: Result, image: int, given: Given | None = None, asked: list[Any] | None = None
) -> Outputs:
    """Put a result, in the own frame, of the image with that fingerprint into the case's nodes.

    It replaces the segment: ``edits.makeRoom`` comes first, unless the result was made from the edits.
    """
    volume, placement = case.volume, Placement.of(case.volume)
    segmentation = segmentationNode(case)
    case.hide()
    if not np.allclose(change := relativeTo(segmentation, volume), np.eye(4)):
        segmentation.ApplyTransformMatrix(vtkMatrix(change))  # the user's other segments stay where they are
    for node in case.nodes(*case.resultRoles):
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    labelmap = Labelmap.cut(result.mask, gridOf(volume))
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    writeLabelmap(segmentation, labelmap)
    writeRecord(segmentation, volume, result, labelmap, image, given, asked)
    drawing.draw(case, result, labelmap, placement)
    result = replace(result, doubts=(*result.doubts, *placementNotes(placement)), psa_ng_ml=psaOf(case))
    model = case.node("surface") or case.node("contour")
    return Outputs(segmentation, model, result.moved(placement.ownToWorldLps))


def inOwnFrame(case: SceneCase, result: Result) -> Result:
    """A result in any frame, whose mask is on the volume's grid."""
    toOwn, count = scans.indexToOwn(case.volume), 2 if scans.isFlat(case.volume) else 3
    turn = axesOf(toOwn) @ axesOf(result.index_to_lps).T
    result = result.moved(homogeneous(turn, toOwn[:3, 3] - turn @ result.index_to_lps[:3, 3]))
    sameScale = np.allclose(result.index_to_lps[:, :count], toOwn[:, :count], atol=1e-3)
    if not sameScale or (1, *result.mask.shape)[-3:] != scans.voxelsOf(case.volume).shape[:3]:
        raise Refusal("other-grid", _("That outline is not on this image's grid"), _("resample it first"))
    return replace(result, index_to_lps=toOwn)


def segmentationNode(case: SceneCase) -> Node:
    if node := case.node("segmentation"):
        return node
    node = case.add("segmentation", "vtkMRMLSegmentationNode", case.named(_("prostate")))
    node.GetDisplayNode().SetOpacity2DFill(0.15)  # the echoes inside must stay readable
    node.GetDisplayNode().SetSliceIntersectionThickness(2)
    return node


def placementNotes(placement: Placement) -> list[Doubt]:
    cause = _("The image is under a non-linear transform, so the gland was measured without that warp")
    return [Doubt("warped", cause)] if placement.warped else []


@dataclass(frozen=True, eq=False)
class Current:
    """The segment as it is now. Its ``labelmap`` is in the volume's local frame, wherever its node is."""

    case: SceneCase
    record: Record
    labelmap: Labelmap
    placement: Placement
    displaced: bool  # moved or scaled against its image, by a transform of its own

    @classmethod
    def of(cls, case: SceneCase, lagging: bool = False, hurried: bool = False) -> "Current | None":
        """None without a result for the node's image or, if ``lagging`` is allowed, an earlier one.

        The surface and diameters are brought up to date too and, unless ``hurried`` by a drag, the table.
        """
        stickToVolume(case)
        stale = isStale(case)
        if stale and not lagging:
            return None
        node = case.node("segmentation")
        record, labelmap = Record.of(node), readLabelmap(node)
        if record is None or labelmap is None:
            case.remove("table", *DRAWN_ROLES)
            return None
        labelmap = replace(labelmap, grid=relativeTo(node, case.volume) @ labelmap.grid)
        moved = labelmap.fingerprint == record.mask and not labelmap.liesOn(gridOf(case.volume))
        displaced = moved and not stale and bool(labelmap.mask.size)
        current = cls(case, record, labelmap, Placement.of(case.volume), displaced)
        if not drawing.isDrawn(case, current.boxed, labelmap):
            drawing.draw(case, current.boxed, labelmap, current.placement)
        if not hurried:
            drawing.tabulate(case, current.boxed, labelmap, current.placement)
        return current

    @property
    def painted(self) -> bool:
        """Whether the user has changed the segment since this module last wrote it."""
        return self.displaced or self.labelmap.fingerprint != self.record.mask

    @property
    def key(self) -> tuple[Any, ...]:
        """Changes whenever the outline does."""
        toOwn = self.placement.localToOwn @ self.labelmap.grid
        return self.record, self.labelmap.fingerprint, toOwn.round(6).tolist()

    @cached_property
    def boxed(self) -> Result:
        """In the own frame, with only the box round the gland as its mask. Every figure is read from it."""
        outline = None if self.painted else readOutline(self.case.node("segmentation"))
        result = self._restored(outline, self.record.rangeShares) if outline else self._fromMask()
        notes = placementNotes(self.placement)
        if self.displaced:
            cause = _("The outline has been moved against its image, and is measured where it now lies")
            notes.append(Doubt("displaced", cause, _("undo its transform, or segment again")))
        return replace(result, doubts=(*result.doubts, *notes), psa_ng_ml=psaOf(self.case))

    def whole(self) -> Result:
        """In the own frame, on the volume's grid: what is saved."""
        return self.result(self._onVolume(self.labelmap), gridOf(self.case.volume))

    def result(self, mask: Array, indexToLocal: Array) -> Result:
        """The same figures, with the mask on another grid."""
        return replace(self.boxed, mask=mask, index_to_lps=self.placement.localToOwn @ indexToLocal)

    def given(self) -> Given | None:
        """The outline on which boundary points act, on the volume's grid; None if they act on a fit."""
        grid = gridOf(self.case.volume)
        if self.painted:
            return Given(Labelmap.cut(self._onVolume(self.labelmap), grid), rangeShares(self.boxed))
        return readGiven(self.case.node("segmentation"), grid) if self.record.given else None

    def unmeasured(self, given: Given) -> Result:
        """The record's result with that mask, on the volume's grid, for ``edited_result`` to measure."""
        result = self._restored(_NO_OUTLINE, given.rangeShares)
        return replace(
            result, mask=self._onVolume(given.labelmap), index_to_lps=scans.indexToOwn(self.case.volume)
        )

    def _onVolume(self, labelmap: Labelmap) -> Array:
        shape = scans.voxelsOf(self.case.volume).shape[:3]
        return labelmap.onGrid(gridOf(self.case.volume), shape[shape[0] == 1 :])

    def _fromMask(self) -> Result:
        from ProstateSegmentationLib.pipeline.edited import edited_result

        key = self.case.state.GetID(), self.key
        if known := [result for each, result in _remeasured if each == key]:
            return known[0]
        start = self.unmeasured(Given(self.labelmap, self.record.rangeShares))
        whole = edited_result(start, start.mask)
        box = Labelmap.cut(whole.mask, whole.index_to_lps)
        edited = self.painted or self.record.edited
        result = replace(whole, mask=box.mask, index_to_lps=box.boxToLocal, edited=edited)
        _remeasured.append((key, result))
        return result

    def _restored(self, outline: Outline, shares: Sequence[float] | None) -> Result:
        record, labelmap, localToOwn = self.record, self.labelmap, self.placement.localToOwn
        toOwn, volumeToOwn = localToOwn @ labelmap.grid, scans.indexToOwn(self.case.volume)
        toPatient = record.patientAxes @ axesOf(volumeToOwn).T
        axis = 2 if scans.isFlat(self.case.volume) else measure.axial_axis(toOwn, toPatient)
        mask = labelmap.mask
        size = measure.volume_ml(mask, toOwn) if record.solid else measure.area_mm2(mask, toOwn, axis)
        limits = (shares[0] * size, shares[1] * size) if shares and size else None

        def own(ijk: Array | None) -> Array | None:
            return None if ijk is None else transform(toOwn, ijk)

        triangles = outline.triangles[:, :: handedness(toOwn)].astype(int)
        return Result(
            mask=mask,
            surface=Surface(transform(toOwn, outline.vertices), triangles),
            index_to_lps=localToOwn @ labelmap.boxToLocal,
            to_patient=toPatient,
            volume_ml=size if record.solid else None,
            area_mm2=None if record.solid else size,
            calipers_lps=own(outline.calipers),
            confidence=record.confidence,
            doubts=record.doubts,
            center_lps=transform(volumeToOwn, record.centerIjk),
            boundary_lps=transform(volumeToOwn, np.reshape(record.boundaryIjk, (-1, 3))),
            method=record.method,
            preset=record.preset,
            model=record.model,
            volume_range_ml=limits if record.solid else None,
            area_range_mm2=None if record.solid else limits,
            plane=record.plane or (None if record.solid else "axial"),
            stack=record.stack,
            unsure=outline.unsure,
            next_check_lps=own(outline.nextCheck),
            edited=record.edited,
            patient_id=record.patient,
        )
