"""A case as the library's writers and its training set take it: on the file's own grid, edits included."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy

from . import planning, scans
from .attachment import labelOf, scanValue
from .case import SceneCase
from .geometry import Node, gridOf
from .labelmap import SEGMENT_ID, readLabelmap
from .outputs import Current
from .record import Record
from .segments import structuresIn


def writer(case: SceneCase) -> Callable[..., list[Doubt]]:
    """Writes the result as it is now, a segmented cine whole, to the paths given. It touches no node.

    It returns what the user should be told of the files.
    """
    from ProstateSegmentationLib.io.outputs import check_outputs

    notes = planning.update(case, _current(case))
    result, scan = snapshot(case)
    frames, labels = scans.itemsOf(case.volume), scans.itemsOf(case.node("segmentation"))
    if scan.kind == "image" and len(frames) == len(labels) > 1:
        result, scan = _wholeCine(case, result, scan, list(zip(frames, labels, strict=True)))
        if any(set(each.GetSegmentation().GetSegmentIDs()) - {SEGMENT_ID} for each in labels):
            cause = _("Of a cine only the gland is saved, and the other segments were left out")
            notes.append(Doubt("left-out", cause, _("save the scene to keep them")))
    inputs = list(map(Path, case.sources))  # the scan has none if the node's pixels have changed
    label, patient = labelOf(case), scanValue(case, "patient") or ("", "")

    def write(*paths: str | Path) -> list[Doubt]:
        check_outputs(map(Path, paths), inputs)
        # Scanners reuse their export folders, so the files that were loaded may now be the next patient's.
        same = not scan.patient_id or scans.patientHash(_dicomPatient(scan.sources)) == scan.patient_id
        own = scan if same else replace(scan, sources=())
        return [*notes, *psl.write_result(result, own, paths, label=label, patient=patient)]

    return write


def _current(case: SceneCase) -> Current:
    current = Current.of(case)
    if current is None:
        raise Refusal("not-segmented", _("This image has not been segmented"), Remedy.CLICK)
    return current


def snapshot(case: SceneCase) -> tuple[psl.Result, psl.Scan]:
    """The shown image's result, with every structure, as copies that no later change of the scene touches."""
    current, scan = _current(case), scans.scanOf(case)
    planning.update(case, current)
    drawn = structuresIn(case.node("segmentation"), case.volume, scan.pixels.shape)
    planned = structuresIn(case.node(planning.PLAN_ROLE), case.volume, scan.pixels.shape, computed=True)
    return replace(current.whole(), structures=(*planned, *drawn)), replace(scan, pixels=scan.pixels.copy())


def _wholeCine(
    case: SceneCase, result: psl.Result, scan: psl.Scan, frames: list[tuple[Node, Node]]
) -> tuple[psl.Result, psl.Scan]:
    """The shown frame's result and scan, with every frame's mask and pixels."""
    pixels = [scans.scanOf(case, frame).pixels for frame, _label in frames]
    if any(each.shape != scan.pixels.shape for each in pixels) or not np.allclose(
        [frame.GetSpacing() for frame, _label in frames], case.volume.GetSpacing()
    ):
        cause = _("The frames differ in size or scale")
        raise Refusal("unlike-frames", cause, _("save the sequence with Slicer's own Save"))
    masks = [_maskOf(label, frame, scan.pixels.shape) for frame, label in frames]
    records = filter(None, (Record.of(label) for _frame, label in frames))
    doubts = dict.fromkeys([*result.doubts, *(doubt for record in records for doubt in record.doubts)])
    cine = replace(scan, pixels=np.stack(pixels), kind="cine")
    return replace(result, mask=np.stack(masks), doubts=tuple(doubts), structures=()), cine


def _maskOf(segmentation: Node, frame: Node, shape: tuple[int, ...]) -> Array:
    labelmap = readLabelmap(segmentation)
    return labelmap.onGrid(gridOf(frame), shape) if labelmap else np.zeros(shape, np.uint8)


def labelledScan(case: SceneCase) -> LabelledScan:
    """Of a cine only the frame that is shown, since that is the one that the user has checked."""
    result, scan = _current(case).whole(), scans.scanOf(case)
    # A picture's own axes would have it learned as an axial one. Without any, training tells the plane.
    toPatient = None if result.plane == "sagittal" else result.to_patient
    scan = replace(scan, pixels=scan.pixels.copy(), to_patient=toPatient)
    return LabelledScan(scan, result.mask.astype(bool))


def addLabelled(folder: str | Path, labelled: LabelledScan, patient: str | None) -> str:
    """Store it in a training set, and give its name there. It touches no node."""
    from ProstateSegmentationLib.cohort.training_set import add_case

    return add_case(folder, labelled, patient or _dicomPatient(labelled.scan.sources))


def _dicomPatient(sources: tuple[Path, ...]) -> str | None:
    """The Patient ID of a DICOM source, by which one patient's scans stay on one side of a validation."""
    from ProstateSegmentationLib.io.dicom_header import is_dicom_file, read_header

    if not sources or not sources[0].is_file() or not is_dicom_file(sources[0]):
        return None
    return str(read_header(sources[0]).get("PatientID") or "").strip() or None
