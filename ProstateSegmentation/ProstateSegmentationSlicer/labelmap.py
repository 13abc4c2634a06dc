"""The "Prostate" segment."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from ProstateSegmentationLib.arrays import Array, bounding_box, homogeneous
from ProstateSegmentationLib.structures import PROSTATE, Term

from .geometry import Node, matrixFrom, vtkMatrix

SEGMENT_ID = "Prostate"
COLOR = tuple(level / 255 for level in PROSTATE.colour)
_BINARY = "Binary labelmap"


@dataclass(frozen=True, eq=False)
class Labelmap:
    """A gland cut to its box: uint8 ``mask`` (k, j, i), whose first voxel is ``corner`` (i, j, k)."""

    mask: Array
    corner: Array
    grid: Array  # from (i, j, k) to local RAS

    @classmethod
    def cut(cls, mask: Array, grid: Array, corner: Any = (0, 0, 0)) -> "Labelmap":
        mask = np.asarray(mask[None] if mask.ndim == 2 else mask, np.uint8)
        box = bounding_box(mask.view(bool)) if mask.size else None  # several times quicker as bool
        if box is None:
            return cls(np.zeros((0, 0, 0), np.uint8), np.zeros(3, int), grid)
        start = [span.start for span in box[::-1]]
        return cls(np.ascontiguousarray(mask[box]), np.add(corner, start), grid)

    @cached_property
    def fingerprint(self) -> int:
        """The same after saving and loading, and different after any edit."""
        box = np.array([*self.corner, *self.mask.shape], "<i4")
        return zlib.crc32(self.mask.ravel().data, zlib.crc32(box.data))

    @property
    def boxToLocal(self) -> Array:
        """From the indices of ``mask`` itself."""
        return self.grid @ homogeneous(np.eye(3), self.corner)

    def liesOn(self, grid: Array) -> bool:
        return np.allclose(self.grid, grid, atol=1e-3)

    def image(self) -> Node:
        image = slicer.vtkOrientedImageData()
        image.SetImageToWorldMatrix(vtkMatrix(self.grid))
        image.SetExtent(np.transpose([self.corner, self.corner + self.mask.shape[::-1] - 1]).ravel().tolist())
        image.GetPointData().SetScalars(numpy_to_vtk(self.mask.ravel()))
        return image

    def onGrid(self, grid: Array, shape: tuple[int, ...]) -> Array:
        """The whole mask of a volume. Segment Editor may have given the segment another grid."""
        if not self.mask.size:
            return np.zeros(shape, np.uint8)
        whole = np.zeros((1, *shape)[-3:], np.uint8)
        start, stop = self.corner[::-1], self.corner[::-1] + self.mask.shape
        if self.liesOn(grid) and (start >= 0).all() and (stop <= whole.shape).all():  # far quicker
            whole[tuple(map(slice, start, stop))] = self.mask
            return whole.reshape(shape)
        reference, image = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
        reference.SetImageToWorldMatrix(vtkMatrix(grid))
        reference.SetDimensions((*shape[::-1], 1)[:3])
        resampler = slicer.vtkOrientedImageDataResample
        if not resampler.ResampleOrientedImageToReferenceOrientedImage(self.image(), reference, image):
            return np.zeros(shape, np.uint8)
        return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(shape)


def readLabelmap(segmentationNode: Node, segmentId: str = SEGMENT_ID) -> Labelmap | None:
    """The segment as it is now; None if it, or its node, has been deleted."""
    segment = segmentationNode.GetSegmentation().GetSegment(segmentId) if segmentationNode else None
    if not segment:
        return None
    if not segment.GetRepresentation(_BINARY):
        segmentationNode.CreateBinaryLabelmapRepresentation()
    image = segment.GetRepresentation(_BINARY)
    grid, scalars = matrixFrom(image.GetImageToWorldMatrix), image.GetPointData().GetScalars()
    if image.IsEmpty() or not scalars:
        return Labelmap.cut(np.zeros((1, 1, 1), np.uint8), grid)
    labels = vtk_to_numpy(scalars).reshape(image.GetDimensions()[::-1])  # other segments may share them
    return Labelmap.cut((labels == segment.GetLabelValue()).view(np.uint8), grid, image.GetExtent()[::2])


def writeLabelmap(
    segmentationNode: Node, labelmap: Labelmap, segmentId: str = SEGMENT_ID, term: Term = PROSTATE
) -> None:
    """Replace that segment, and leave the user's other segments as they are."""
    segmentation = segmentationNode.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != _BINARY:
        segmentationNode.SetSourceRepresentationToBinaryLabelmap()
    if not segmentation.GetSegment(segmentId):
        segment = slicer.vtkSegment()
        segment.SetName(segmentId)
        segment.SetColor([level / 255 for level in term.colour])
        segment.SetTerminology(term.slicer_entry)
        segment.AddRepresentation(_BINARY, slicer.vtkOrientedImageData())
        segmentation.AddSegment(segment, segmentId)
    if segmentation.IsSharedBinaryLabelmap(segmentId):
        segmentation.SeparateSegmentLabelmap(segmentId)
    if not labelmap.mask.size:  # Slicer takes no image without voxels
        labelmap = Labelmap(np.zeros((1, 1, 1), np.uint8), labelmap.corner, labelmap.grid)
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    if not logic.SetBinaryLabelmapToSegment(labelmap.image(), segmentationNode, segmentId):
        raise RuntimeError("Slicer did not take the labelmap")
