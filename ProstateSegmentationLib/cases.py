"""Labelled scans, as training and evaluation take them, whatever their source."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, bounding_box
from .measure import centroid_ijk
from .scan import Kind, Scan

Progress = Callable[[float, str], None]
"""Told the share done, from 0 to 1, and what is under way."""


@dataclass(frozen=True, eq=False)
class LabelledScan:
    """A scan and its true gland: a boolean mask shaped as the scan's pixels."""

    scan: Scan
    mask: Array

    @property
    def center_lps(self) -> Array:
        """The gland's centroid; of a cine, in the first frame that shows it."""
        mask = self.mask
        if self.scan.kind == "cine":
            mask = mask[np.argmax(mask.any(axis=(1, 2)))]
        return self.scan.lps(centroid_ijk(mask))


@dataclass(frozen=True)
class Case:
    """A labelled scan that is loaded only when needed. ``load`` can be pickled, for worker processes.

    center_lps, kind: the click and the kind of scan, where the list of cases knows them.
    accepted: the label is a model's own outline, which a reviewer left as it was.
    """

    name: str
    patient: str
    load: Callable[[], LabelledScan]
    center_lps: tuple[float, ...] | None = None
    kind: Kind | None = None
    accepted: bool = False


def take_frame(labelled: LabelledScan, index: int) -> LabelledScan:
    """One frame of a cine."""
    image = replace(labelled.scan, pixels=labelled.scan.pixels[index], kind="image", file_axes=None)
    return LabelledScan(image, labelled.mask[index])


def take_slice(labelled: LabelledScan, axis: int, index: int) -> LabelledScan:
    """One slice across i (0), j (1) or k (2)."""
    scan = labelled.scan
    index_to_lps: Array = scan.index_to_lps[:, [*(n for n in range(3) if n != axis), axis, 3]]
    index_to_lps[:, 3] += index * index_to_lps[:, 2]
    image = Scan(scan.pixels.take(index, 2 - axis), index_to_lps, "image", scan.to_patient)
    return replace(labelled, scan=image, mask=labelled.mask.take(index, 2 - axis))


def single_slice(labelled: LabelledScan) -> LabelledScan | None:
    """The slice that a volume's label is drawn on, if it is drawn on one only."""
    if labelled.scan.kind == "volume" and (box := bounding_box(labelled.mask)):
        for axis, extent in zip((2, 1, 0), box, strict=True):
            if extent.stop - extent.start == 1:
                return take_slice(labelled, axis, extent.start)
    return None
