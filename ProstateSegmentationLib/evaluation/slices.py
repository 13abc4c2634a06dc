"""The planes of a labelled volume or cine on which the 2D method is scored."""

import numpy as np

from ..arrays import bounding_box
from ..cases import LabelledScan, take_frame, take_slice
from ..measure import axial_axis
from ..scan import Scan

MID_GLAND_MM = (-4.0, 0.0, 4.0)  # from the centroid's slice


def planes(labelled: LabelledScan) -> dict[str, list[LabelledScan]]:
    """By region, the planes of a volume or cine to score; of a cine, the frames that show the gland."""
    scan = labelled.scan
    if scan.kind == "volume":
        return axial_slices(labelled)
    shown = np.flatnonzero(labelled.mask.any(axis=(1, 2)))
    return {"whole": [take_frame(labelled, n) for n in shown.tolist()]}


def axial_slices(labelled: LabelledScan) -> dict[str, list[LabelledScan]]:
    """Slices of the "mid-gland", the "base" and the "apex", each a 2D image that lies where it did.

    Mid-gland is the centroid's slice and those 4 mm either side. Base and apex are the middle slice of
    the gland's upper and lower third. Click each at its own ``center_lps``.
    """
    scan = labelled.scan
    axis, base_last = long_axis(scan)
    box = bounding_box(labelled.mask)
    assert box, "a label is never empty"
    extent = box[2 - axis]
    middle = round(scan.ijk(labelled.center_lps)[axis])
    low, high = (int(extent.start + (extent.stop - extent.start) * sixths / 6) for sixths in (1, 5))
    chosen = {
        "mid-gland": sorted({middle + round(mm / scan.spacing_mm[axis]) for mm in MID_GLAND_MM}),
        "base": [high if base_last else low],
        "apex": [low if base_last else high],
    }
    slices = {
        region: [take_slice(labelled, axis, n) for n in indices if extent.start <= n < extent.stop]
        for region, indices in chosen.items()
    }
    return {region: [each for each in found if each.mask.any()] for region, found in slices.items()}


def long_axis(scan: Scan) -> tuple[int, bool]:
    """Which of i, j and k runs between apex and base, and whether it ends at the base."""
    to_patient = np.eye(3) if scan.to_patient is None else scan.to_patient
    axis = axial_axis(scan.index_to_lps, to_patient)
    return axis, bool(to_patient[2] @ scan.index_to_lps[:3, axis] > 0)
