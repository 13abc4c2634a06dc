"""A case's result in the scene: putting it there, and keeping it true to edits and to the volume."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib import __version__, measure
from ProstateSegmentationLib.arrays import Array, transform
from ProstateSegmentationLib.result import Result

from . import drawing, edits, scans
from .attachment import isStale, stickToVolume
from .case import CALIPER_ROLES, DRAWN_ROLES, RESULT_ROLES, SceneCase
from .geometry import Node, Placement, axesOf, gridOf, ijkToWorld, moved
from .labelmap import Labelmap, Record, readLabelmap, writeLabelmap


class Outputs(NamedTuple):
    """``model`` is a model node, or in 2D a closed curve. ``result`` is in the world's LPS mm."""

    segmentation: Node
    model: Node
    result: Result


def show(case: SceneCase, result: Result, image: int) -> Outputs:
    """Put a result, in the own frame, of the image with that fingerprint into the case's nodes."""
    volume, placement = case.volume, Placement.of(case.volume)
    kept = edits.makeRoom(case, image)
    segmentation = segmentationNode(case)
    case.hide()
    for node in case.nodes(*RESULT_ROLES):
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    labelmap = Labelmap.cut(result.mask, gridOf(volume))
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    writeLabelmap(segmentation, labelmap)
    recordOf(volume, result, labelmap, image).write(segmentation)
    drawing.draw(case, result, labelmap, placement)
    doubts = (*result.doubts, *placementNotes(placement), *kept)
    model = case.node("surface") or case.node("contour")
    return Outputs(segmentation, model, replace(moved(result, placement.ownToWorldLps), doubts=doubts))


def segmentationNode(case: SceneCase) -> Node:
    if node := case.node("segmentation"):
        return node
    node = case.add("segmentation", "vtkMRMLSegmentationNode", case.named(_("prostate")))
    node.GetDisplayNode().SetOpacity2DFill(0.15)  # the echoes inside must stay readable
    node.GetDisplayNode().SetSliceIntersectionThickness(2)
    return node


def recordOf(volume: Node, result: Result, labelmap: Labelmap, image: int) -> Record:
    clicks = transform(
        np.linalg.inv(result.index_to_lps), np.vstack([result.center_lps, result.boundary_lps])
    )
    world = ijkToWorld(volume, clicks)
    return Record(
        version=__version__,
        method=result.method,
        preset=result.preset,
        model=result.model,
        centerRAS=world[0].tolist(),
        boundaryRAS=world[1:].tolist(),
        centerIjk=clicks[0].tolist(),
        boundaryIjk=clicks[1:].tolist(),
        patientAxes=(result.to_patient @ axesOf(result.index_to_lps)).tolist(),
        solid=result.volume_ml is not None,
        confidence=float(result.confidence),
        warnings=list(result.warnings),
        image=image,
        mask=labelmap.fingerprint,
    )


def placementNotes(placement: Placement) -> list[str]:
    note = _("The image is under a non-linear transform, so the gland was measured without that warp.")
    return [note] if placement.warped else []


@dataclass(frozen=True, eq=False)
class Current:
    """The segment as it is now, with its outline, diameters and table brought up to date."""

    case: SceneCase
    record: Record
    labelmap: Labelmap
    placement: Placement

    @classmethod
    def of(cls, case: SceneCase, lagging: bool = False) -> "Current | None":
        """None without a result for the node's image or, if ``lagging`` is allowed, an earlier one."""
        stickToVolume(case)
        if not lagging and isStale(case):
            return None
        node = case.node("segmentation")
        record, labelmap = Record.of(node), readLabelmap(node)
        if record is None or labelmap is None:
            case.remove("table", *DRAWN_ROLES)
            return None
        current = cls(case, record, labelmap, Placement.of(node))
        roles = ("surface", *CALIPER_ROLES) if record.solid else ("contour", *CALIPER_ROLES[:2])
        deleted = labelmap.mask.size and len(case.nodes(*roles)) < len(roles)
        if deleted or case.drawnFor != drawing.drawingKey(labelmap, current.placement):
            current._redraw()
        return current

    @property
    def edited(self) -> bool:
        return self.labelmap.fingerprint != self.record.mask

    def result(self, mask: Array, indexToLocal: Array) -> Result:
        """In the own frame, with that mask: the segment's box, or the whole of the volume's grid."""
        case, record, placement = self.case, self.record, self.placement
        toOwn, volumeToOwn = placement.localToOwn @ self.labelmap.grid, scans.indexToOwn(case.volume)
        toPatient = record.patientAxes @ axesOf(volumeToOwn).T
        axis = 2 if scans.isFlat(case.volume) else measure.axial_axis(toOwn, toPatient)
        # Painting on more slices makes a solid of one slice; a flat image stays flat.
        solid = record.solid or (self.labelmap.mask.shape[2 - axis] > 1 and not scans.isFlat(case.volume))
        areaMm2 = np.count_nonzero(self.labelmap.mask) * measure.pixel_area_mm2(toOwn, axis)
        return Result(
            mask=mask,
            surface=drawing.drawnSurface(case, placement),
            index_to_lps=placement.localToOwn @ indexToLocal,
            to_patient=toPatient,
            volume_ml=measure.volume_ml(self.labelmap.mask, toOwn) if solid else None,
            area_mm2=None if solid else float(areaMm2),
            calipers_lps=drawing.drawnCalipers(case, placement),
            confidence=record.confidence,
            doubts=(*record.warnings, *placementNotes(placement)),
            center_lps=transform(volumeToOwn, record.centerIjk),
            boundary_lps=transform(volumeToOwn, np.reshape(record.boundaryIjk, (-1, 3))),
            method=record.method,
            preset=record.preset,
            model=record.model,
        )

    def boxed(self) -> Result:
        return self.result(self.labelmap.mask, self.labelmap.boxToLocal)

    def _redraw(self) -> None:
        from ProstateSegmentationLib.pipeline.edited import edited_result

        mask = self.labelmap.mask if self.labelmap.mask.size else np.zeros((1, 1, 1), np.uint8)
        result = edited_result(self.result(mask, self.labelmap.boxToLocal), mask)
        drawing.draw(self.case, result, self.labelmap, self.placement)
