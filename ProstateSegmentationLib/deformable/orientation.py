"""Which way the patient lies in a volume. The header is trusted unless the probe is not where it says."""

import numpy as np
from scipy import linalg

from .. import doubt
from ..arrays import Array, homogeneous
from ..frame import Frame
from ..io.model_file import load_model
from ..messages import Refusal
from ..scan import Scan
from .fit import volume_frame
from .model import DeformableModel
from .scout import Pose, Scout, Sighting, axis_turns

_CONTRADICTED = 0.9  # the chance that the probe is elsewhere, above which the header is not believed
_SURE = 0.9  # that other axes put the probe in its place
_SURE_OF_BASE = 0.8  # that base and apex are then the right way round
_OBLIQUE_COSINE = np.cos(np.radians(10))
_LOOKS_MM = 5.0 * np.array([[0, 0, 0], [1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


def patient_axes(scan: Scan, center_lps: Array | None) -> tuple[Array, tuple[str, ...]]:
    """The matrix from the file's frame to the patient's, and a note if that overrules the header."""
    scout, _ = load_model(DeformableModel).judge
    axes, notes = candidate_axes(scan, seen_frame(scan, center_lps), center_lps, scout)
    return axes[0], notes


def seen_frame(scan: Scan, center_lps: Array | None) -> Frame:
    """The working frame, if there is anything in it."""
    frame = volume_frame(scan, center_lps)
    if not frame.levels.any():
        raise doubt.blank()
    return frame


def in_patient(frame: Frame, to_patient: Array) -> Frame:
    return frame.moved(homogeneous(to_patient.T))


def candidate_axes(
    scan: Scan, frame: Frame, center_lps: Array | None, scout: Scout
) -> tuple[list[Array], tuple[str, ...]]:
    """One matrix to the patient's axes or, for an oblique grid, two to choose between; and any note.

    An oblique grid was either resampled askew, and its header is right, or acquired with the probe askew,
    and the gland lies along the grid.
    """
    if scan.to_patient is not None:
        return [scan.to_patient], ()
    point = frame.seen_points_mm(4).mean(axis=0) if center_lps is None else center_lps
    grid, _ = linalg.polar(scan.index_to_lps[:3, :3])
    turns = axis_turns() @ grid.T

    def look(axes: Array, shifts: Array) -> Sighting:
        return scout([(in_patient(frame, each), each @ (point + shift)) for each in axes for shift in shifts])

    def probe_placed(sighting: Sighting) -> Array:
        return sighting.pose[:, Pose.UPRIGHT] + sighting.pose[:, Pose.HEAD_DOWN]

    header = look(np.eye(3)[None], _LOOKS_MM).pose.mean(axis=0)
    if header[Pose.ROLLED] + header[Pose.PROBE_ELSEWHERE] < _CONTRADICTED:
        nearest = turns[np.argmax(turns[:, 1, 1] + turns[:, 2, 2])]
        oblique = min(nearest[1, 1], nearest[2, 2]) < _OBLIQUE_COSINE
        return [np.eye(3), nearest][: 1 + oblique], ()

    best = turns[np.argmax(probe_placed(look(turns, _LOOKS_MM[:1])))]
    both_ways = np.stack([best, best * [[1], [1], [-1]]])
    sighting = look(both_ways, _LOOKS_MM)
    first, second = sighting.pose.reshape(2, -1, len(Pose)).mean(axis=1)
    placed = probe_placed(sighting).mean()
    upright = (first[Pose.UPRIGHT] + second[Pose.HEAD_DOWN]) / (2 * placed + 1e-9)
    if placed < _SURE or max(upright, 1 - upright) < _SURE_OF_BASE:
        raise Refusal(
            "The probe is not where the header says, and the image does not show for certain how the patient "
            "lies: check that this is a prostate scan, and give its axes with --orientation.",
            "orientation",
        )
    chosen = both_ways[int(upright < 0.5)]
    chosen[0] *= np.linalg.det(chosen)  # a rotation, so that the header's handedness is kept
    return [chosen], (
        f"The probe is not where the header says, so the scan was reoriented as {_code(chosen @ grid)}; "
        "if that is wrong, give its axes with --orientation.",
    )


def _code(index_to_patient: Array) -> str:
    """The patient's directions in which i, j and k increase."""
    axes = abs(index_to_patient).argmax(axis=0)
    return "".join(
        ("RL", "AP", "IS")[axis][int(index_to_patient[axis, n] > 0)] for n, axis in enumerate(axes)
    )
