"""Writing results. A name's ending picks the format, and either every file is written or none."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..cases import LabelledScan
from ..doubts import Doubt, Refusal
from ..result import Result
from ..scan import Scan
from ..structures import MARGIN
from . import label_file, measurements, stl_file
from .atomic import flush, scratch_folder, writing
from .earlier import check_companion, check_replaceable
from .outputs import (
    FORMATS,
    LABELMAP_ENDINGS,
    OFF_GRID_ENDINGS,
    Format,
    check_formats,
    check_outputs,
    is_input,
    output_ending,
    structures_of,
)

_WITH_STRUCTURES = (Format.SEGMENTATION, Format.DICOM_SEG, Format.RTSTRUCT)
_GLAND_ALONE = (Format.LABELMAP, Format.LABEL_PICTURE, Format.SURFACE)


class Patient(NamedTuple):
    """Whose DICOM files they are, where the scan does not say. The name is "Family^Given"."""

    id: str = ""
    name: str = ""


def write_result(
    result: Result,
    scan: Scan | Sequence[Scan],
    paths: str | Path | Iterable[str | Path],
    *,
    label: str = "",
    patient: tuple[str, str] = ("", ""),
) -> list[Doubt]:
    """Write the result to each path, in the format of its ending. Only an earlier result is ever replaced.

    scan: what was segmented. For a result of two views: the axial and the sagittal scan, or the split screen.
    label: what the report calls the case.
    patient: the ID and the name for DICOM files, where the scan has none.

    Returns what the user should be told of the files, such as the structures that a format left out.

    >>> write_result(segment(scan), scan, ["gland.seg.nrrd", "gland.pdf"], label="Visit 2")
    []
    """
    scans = [scan] if isinstance(scan, Scan) else list(scan)
    forms = {
        path: FORMATS[output_ending(path)]
        for path in map(Path, [paths] if isinstance(paths, str | Path) else paths)
    }
    inputs = [source for each in scans for source in each.sources]
    _check_contents(result, scans[0], forms)
    check_outputs(forms, inputs)
    check_replaceable(forms)
    notes = _structure_notes(result, forms)

    def write(form: Format, path: Path) -> None:
        match form:
            case Format.SEGMENTATION:
                label_file.write_segmentation(result, scans[0], path)
            case Format.LABELMAP:
                label_file.write_image(result.mask, result.index_to_lps, scans[0], path)
            case Format.LABEL_PICTURE:
                label_file.write_label_picture(result, path)
            case Format.SURFACE:
                stl_file.write_stl(result, scans[0], path)
            case Format.JSON:
                measurements.write_json(result, scans[0], path)
            case Format.CSV:
                measurements.write_table(result, scans[0], path)
            case Format.REPORT:  # pillow and pydicom each take longer to import than a fit
                from .report import write_report

                write_report(result, scans, path, label)
            case Format.DICOM_SEG | Format.RTSTRUCT:
                notes.extend(_write_dicom(form, result, scans[0], Patient(*patient), path))

    _write_all({path: partial(write, form) for path, form in forms.items()}, inputs, results=True)
    return list(dict.fromkeys(notes))


def write_labelled(labelled: LabelledScan, image_path: str | Path, label_path: str | Path) -> None:
    """Write a scan and its gland as NRRD, NIfTI or MetaImage."""
    _write_images(labelled.scan, {Path(image_path): labelled.scan.pixels, Path(label_path): labelled.mask})


def write_scan(scan: Scan, path: Path) -> None:
    """The same for a scan alone."""
    _write_images(scan, {path: scan.pixels})


def _write_images(scan: Scan, arrays: Mapping[Path, Array]) -> None:
    for path in arrays:
        output_ending(path, LABELMAP_ENDINGS)
    check_outputs(arrays, scan.sources)
    write = label_file.write_image
    _write_all(
        {path: partial(write, array, scan.index_to_lps, scan) for path, array in arrays.items()}, scan.sources
    )


def _write_dicom(form: Format, result: Result, scan: Scan, patient: Patient, path: Path) -> list[Doubt]:
    from .dicom_images import images_for
    from .dicom_seg import write_dicom_seg
    from .rtstruct import write_rtstruct

    folder = path.with_name(f"{path.name.removesuffix(output_ending(path))}-ultrasound")
    images = images_for(result, scan, patient, folder)
    (write_rtstruct if form is Format.RTSTRUCT else write_dicom_seg)(result, images, path)
    return images.notes


def _check_contents(result: Result, scan: Scan, forms: Mapping[Path, Format]) -> None:
    if result.views and not set(map(output_ending, forms)) <= set(OFF_GRID_ENDINGS):
        cause = "A gland made from two pictures lies on no scan's grid, so it has no labelmap"
        raise Refusal("unsuited-format", cause, "write a .stl, .json, .csv, .pdf or .report.png")
    check_formats(forms, scan)
    for structure in result.structures:
        if structure.mask.shape != result.mask.shape:
            raise Refusal(
                "off-grid", f"{structure.name} is not on the scan's grid", "resample it to the scan"
            )


def _structure_notes(result: Result, forms: Mapping[Path, Format]) -> list[Doubt]:
    others, notes = structures_of(result)[1:], []
    kept = any(form in _WITH_STRUCTURES for form in forms.values())
    names = [path.name for path, form in forms.items() if form in _GLAND_ALONE or not kept]
    if others and names:
        cause = f"Left out of {', '.join(names)}: {', '.join(each.name for each in others)}"
        notes.append(Doubt("left-out", f"{cause}. A .seg.nrrd or a DICOM file holds every structure"))
    for mask in (each.mask for each in others if kept and each.term.role == MARGIN.role):
        if any(np.take(mask, [0, -1], axis).any() for axis in range(mask.ndim)):
            notes.append(Doubt("margin-cut", "The margin reaches the edge of the scan, and ends there"))
    return notes


def _write_all(
    writers: Mapping[Path, Callable[[Path], None]], inputs: Sequence[Path], results: bool = False
) -> None:
    """Each writer works in a scratch folder, and all that it leaves there is moved once all have finished."""
    with ExitStack() as scratch:
        drafts: dict[Path, Path] = {}
        for path, write in writers.items():
            folder, ending = scratch.enter_context(scratch_folder(path)), output_ending(path)
            draft = folder / (path.name[: -len(ending)] + ending)  # ITK knows only lower case
            write(draft)
            for extra in set(folder.iterdir()) - {draft}:
                companion = path.with_name(extra.name)
                if any(companion.resolve() in (each, each.parent) for each in map(Path.resolve, inputs)):
                    raise is_input(companion)
                if results:
                    check_companion(companion, path)
                drafts[companion] = extra
            drafts[path] = draft
            for file in filter(Path.is_file, list(folder.iterdir())):
                flush(file)
        for path, draft in drafts.items():
            with writing(path):
                if draft.is_dir() and path.is_dir():
                    os.replace(path, draft.with_name(".replaced"))
                os.replace(draft, path)
