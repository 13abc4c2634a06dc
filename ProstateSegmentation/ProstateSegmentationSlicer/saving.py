"""A case as the library's writers and its training set take it: on the file's own grid, edits included."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import Array
from ProstateSegmentationLib.cases import LabelledScan

from . import outputs, scans
from .case import SceneCase
from .geometry import Node, gridOf
from .labelmap import Record, readLabelmap


def writer(case: SceneCase) -> Callable[..., None]:
    """Writes the result as it is now, a segmented cine whole, to the paths given. It touches no node."""
    from ProstateSegmentationLib.io.write import check_outputs, write_result

    result, scan = _snapshot(case, wholeSequence=True)
    inputs = list(map(Path, case.sources))  # the scan has none if the node's pixels have changed

    def write(*paths: str | Path) -> None:
        check_outputs(map(Path, paths), inputs)
        write_result(result, scan, paths)

    return write


def _snapshot(case: SceneCase, wholeSequence: bool) -> tuple[psl.Result, psl.Scan]:
    """Copies that no later change of the scene touches."""
    current = outputs.Current.of(case)
    if current is None:
        raise psl.Refusal(_("This image has not been segmented: click the centre of the gland."), "click")
    scan, grid = scans.scanOf(case), gridOf(case.volume)
    result = current.result(current.labelmap.onGrid(grid, scan.pixels.shape), grid)
    frames, labels = scans.itemsOf(case.volume), scans.itemsOf(case.node("segmentation"))
    if not (wholeSequence and scan.kind == "image" and len(frames) == len(labels) > 1):
        return result, replace(scan, pixels=scan.pixels.copy())
    pixels = [scans.scanOf(case, frame).pixels for frame in frames]
    if any(each.shape != scan.pixels.shape for each in pixels) or not np.allclose(
        [frame.GetSpacing() for frame in frames], case.volume.GetSpacing()
    ):
        raise psl.Refusal(_("The frames differ in size or scale: save the sequence with Slicer's own Save."))
    masks = [_maskOf(label, frame, scan.pixels.shape) for label, frame in zip(labels, frames, strict=True)]
    records = [record for record in map(Record.of, labels) if record]
    warnings = list(dict.fromkeys(result.warnings + [text for each in records for text in each.warnings]))
    cine = replace(scan, pixels=np.stack(pixels), kind="cine")
    return replace(result, mask=np.stack(masks), doubts=tuple(warnings)), cine


def _maskOf(segmentation: Node, frame: Node, shape: tuple[int, ...]) -> Array:
    labelmap = readLabelmap(segmentation)
    return labelmap.onGrid(gridOf(frame), shape) if labelmap else np.zeros(shape, np.uint8)


def labelledScan(case: SceneCase) -> LabelledScan:
    """Of a cine only the frame that is shown, since that is the one that the user has checked."""
    result, scan = _snapshot(case, wholeSequence=False)
    return LabelledScan(replace(scan, to_patient=result.to_patient), result.mask.astype(bool))


def addLabelled(folder: str | Path, labelled: LabelledScan, patient: str | None) -> str:
    """Store it in a training set, and give its name there. It touches no node."""
    from ProstateSegmentationLib.cohort.training_set import add_case

    return add_case(folder, labelled, patient or _dicomPatient(labelled.scan.sources))


def _dicomPatient(sources: tuple[Path, ...]) -> str | None:
    """The Patient ID of a DICOM source, by which one patient's scans stay on one side of a validation."""
    import pydicom

    if not sources or not sources[0].is_file() or not pydicom.misc.is_dicom(sources[0]):
        return None
    return pydicom.dcmread(sources[0], specific_tags=["PatientID"]).get("PatientID") or None
