"""A gland that another tool, or a person, has outlined."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import measure
from ..arrays import Array, Point
from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from .assemble import DRAWN, begun
from .edited import edited_result
from .orientation import REORIENTED
from .plane import segment_image
from .request import Request, checked_points
from .volume import segment_volume


def outline_result(scan: Scan, mask: Array, boundary_lps: Sequence[Point] | Array | None) -> Result:
    """See ``api.from_outline``."""
    if scan.kind == "cine":
        raise Refusal(
            "not-a-frame", "An outline is opened on an image or a volume, not on a cine", "choose one frame"
        )
    if np.size(mask) != scan.pixels.size:
        raise Refusal("other-grid", "The outline is not on the scan's grid", "resample it to the scan first")
    mask = np.reshape(mask, scan.pixels.shape) > 0
    if not mask.any():
        raise Refusal("empty-outline", "The outline is empty on this scan", "check that it is this scan's")
    points = checked_points(scan, boundary_lps)
    request = Request(scan, scan.lps(measure.centroid_ijk(mask)), points[:0], None, "default")
    try:
        fit = (segment_volume if scan.kind == "volume" else segment_image)(request)
    except Refusal:  # the outline can be measured all the same
        fit = begun(
            request, np.eye(3) if scan.to_patient is None else scan.to_patient, DRAWN, "default", "", 0.0
        )
    overlap = 2 * np.count_nonzero(fit.mask & mask) / (np.count_nonzero(fit.mask) + np.count_nonzero(mask))
    kept = tuple(doubt for doubt in fit.doubts if doubt in (*scan.notes, REORIENTED))
    axis = measure.axial_axis(scan.index_to_lps, fit.to_patient)
    if scan.kind == "volume" and np.count_nonzero(np.moveaxis(mask, 2 - axis, 0).any(axis=(1, 2))) == 1:
        fit = replace(fit, volume_ml=None)
    return edited_result(replace(fit, method=DRAWN, confidence=overlap, doubts=kept), mask, points)
