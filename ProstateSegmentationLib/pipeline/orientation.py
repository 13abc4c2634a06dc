"""Which way the patient lies in a volume. The header is trusted unless the probe is not where it says."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .. import doubts
from ..arrays import Array, homogeneous, nearest_rotation
from ..deformable.fit import volume_frame
from ..deformable.learned.detector import Detector, Pose, axis_turns, pose_after
from ..deformable.learned.locate import find_center
from ..deformable.model import DeformableModel
from ..doubts import Doubt, Refusal, Remedy
from ..frame import Frame
from ..io.model_file import load_model
from ..scan import Scan

REORIENTED = Doubt(
    "reoriented", "The probe is not where the header says, so the scan was reoriented", Remedy.ORIENTATION
)

_PLAUSIBLE = 0.7  # the chance that the probe is where the header says, above which no other axes are tried
# Leads in summed log odds. The views are not independent, so these are far less sure than they would seem.
_CLEAR_LEAD = 5.0  # of one place for the probe over another
_CERTAIN = 0.85  # the chance of an upright scan at which one look is enough
_HEAD_DOWN = 0.6  # the chance of base and apex being swapped, above which a fit is tried both ways
_END_FOR_END = np.diag([-1.0, 1, -1])
_OBLIQUE_COSINE = np.cos(np.radians(10))
_LOOKS_MM = 5.0 * np.array([[0, 0, 0], [1, 1, 1], [-1, -1, -1]])


class Bearings(NamedTuple):
    """Where a search starts.

    axes: matrices from the file's frame to the patient's, the likeliest first, for the fits to choose among.
        An oblique grid was either resampled askew, and its header is right, or acquired with the probe askew.
        Slices are often stored from base to apex, whatever the header says.
    center_lps: the click or, without one, the centre that was found.
    notes: one, if the header was overruled.
    """

    axes: list[Array]
    center_lps: Array
    notes: tuple[Doubt, ...] = ()


def patient_axes(scan: Scan, center_lps: Array | None) -> tuple[Array, tuple[Doubt, ...]]:
    """The matrix from the file's frame to the patient's, and a note if that overrules the header."""
    detector = load_model(DeformableModel).detector
    assert detector
    if scan.to_patient is not None:
        return scan.to_patient, ()
    bearings = take_bearings(scan, seen_frame(scan, center_lps), center_lps, detector)
    return bearings.axes[0], bearings.notes


def with_networks(model: DeformableModel) -> DeformableModel:
    """The model that finds the gland and assesses a fit: this one or, if it cannot, the bundled one."""
    return model if model.detector and model.profiles else load_model(DeformableModel)


def seen_frame(scan: Scan, center_lps: Array | None) -> Frame:
    """The working frame, if there is anything in it."""
    frame = volume_frame(scan, center_lps)
    if not frame.levels.any():
        raise doubts.BLANK.refusal()
    return frame


def in_patient(frame: Frame, to_patient: Array) -> Frame:
    return frame.moved(homogeneous(to_patient.T))


def take_bearings(scan: Scan, frame: Frame, click_lps: Array | None, detector: Detector) -> Bearings:
    """Check the header against the image, and find the gland if it was not clicked."""

    def center(axes: Array) -> Array:
        return find_center(in_patient(frame, axes), detector) @ axes if click_lps is None else click_lps

    if scan.to_patient is not None:
        return Bearings([scan.to_patient], center(scan.to_patient))
    point = center(np.eye(3))

    def poses(axes: Array, looks_mm: Array = _LOOKS_MM) -> Array:
        views = [(in_patient(frame, each), each @ (point + shift)) for each in axes for shift in looks_mm]
        return detector(views).pose.reshape(len(axes), len(looks_mm), -1).mean(axis=1)

    grid = nearest_rotation(scan.index_to_lps[:3, :3])
    turns = axis_turns() @ grid.T
    nearest = int(np.argmax(turns[:, 1, 1] + turns[:, 2, 2]))
    oblique = min(turns[nearest, 1, 1], turns[nearest, 2, 2]) < _OBLIQUE_COSINE
    trusted = Bearings([np.eye(3), turns[nearest]][: 1 + oblique], point)
    (header,) = poses(np.eye(3)[None], _LOOKS_MM[:1])
    if header[Pose.UPRIGHT] < _CERTAIN:
        (header,) = poses(np.eye(3)[None])
    if header[Pose.ROLLED] + header[Pose.PROBE_ELSEWHERE] < 1 - _PLAUSIBLE:
        swapped = [_END_FOR_END @ trusted.axes[-1]] * bool(header[Pose.HEAD_DOWN] > _HEAD_DOWN)
        return trusted._replace(axes=[*trusted.axes, *swapped])

    # Each way of lying predicts what all 24 views show, so all of them vote on each.
    votes = np.log(poses(turns) + 1e-3)[np.arange(len(turns)), _poses_seen()].sum(axis=1)
    best = int(votes.argmax())
    leads = votes[best] - votes
    if leads[_same_probe(nearest)].min() < _CLEAR_LEAD:
        return trusted
    if leads[~_same_probe(best)].min() < _CLEAR_LEAD:
        cause = "The probe is not where the header says, and the image does not show how the patient lies"
        raise Refusal("unknown-axes", cause, Remedy.ORIENTATION)
    chosen = turns[best]
    chosen[0] *= np.sign(np.linalg.det(chosen))  # a rotation, so that the header's handedness is kept
    both_ways = leads[_same_probe(best)].max() < _CLEAR_LEAD
    return Bearings([chosen, *[_END_FOR_END @ chosen] * bool(both_ways)], center(chosen), (REORIENTED,))


@cache
def _poses_seen() -> Array:
    """(turns, turns): if the row's turn is the right one, the pose in the column's view."""
    turns = axis_turns()
    return np.array([[pose_after(view @ right.T) for view in turns] for right in turns])


def _same_probe(turn: int) -> Array:
    """Which turns put the probe where that one does: itself, and itself with base and apex swapped."""
    return np.isin(_poses_seen()[turn], [Pose.UPRIGHT, Pose.HEAD_DOWN])
