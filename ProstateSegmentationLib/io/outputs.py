"""The output formats, what goes into them, and what is refused before anything is written."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from pathlib import Path

from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from ..structures import PROSTATE, Structure
from .atomic import writing
from .raster import ending_of


class Format(Enum):
    """Each value is what a file dialog calls it."""

    SEGMENTATION = "Slicer segmentation"
    LABELMAP = "Labelmap"
    LABEL_PICTURE = "2D labelmap"
    SURFACE = "Surface"
    DICOM_SEG = "DICOM segmentation"
    RTSTRUCT = "DICOM RT structure set"
    JSON = "Measurements"
    CSV = "Table of measurements"
    REPORT = "Picture report"


LABELMAP_ENDINGS = (".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd")
FORMATS = {
    ".seg.nrrd": Format.SEGMENTATION,
    **dict.fromkeys(LABELMAP_ENDINGS, Format.LABELMAP),
    ".png": Format.LABEL_PICTURE,
    ".stl": Format.SURFACE,
    ".dcm": Format.DICOM_SEG,
    ".rtstruct.dcm": Format.RTSTRUCT,
    ".json": Format.JSON,
    ".csv": Format.CSV,
    **dict.fromkeys((".pdf", "report.png", ".jpg"), Format.REPORT),
}
ENDINGS = {ending: form.value for ending, form in FORMATS.items()}
# Those that a result of two views can take, since it lies on no scan's grid.
OFF_GRID_ENDINGS = (".pdf", "report.png", ".jpg", ".json", ".csv", ".stl")
_UNSUITED = {
    Format.SEGMENTATION: (("cine",), "A .seg.nrrd would take a cine's frames for slices"),
    Format.LABEL_PICTURE: (("volume", "cine"), "A PNG labelmap holds one plane, not a {}"),
    Format.DICOM_SEG: (("cine",), "A DICOM SEG cannot refer to a cine's frames, which have no position"),
    Format.RTSTRUCT: (("image", "cine"), "An RTSTRUCT needs the slices of a volume, not a 2D {}"),
}


def output_ending(path: Path, known: Iterable[str] = tuple(FORMATS)) -> str:
    """The ending that picks the format, or a refusal."""
    ending = ending_of(path, known)
    if ending is None:
        cause = f"The ending of {path.name} names no output format"
        raise Refusal("unknown-format", cause, f"use one of {' '.join(known)}")
    return ending


def check_formats(paths: Iterable[str | Path], scan: Scan | None = None) -> None:
    """Refuse an ending that names no format, or one that cannot hold a result of that scan."""
    for path in map(Path, paths):
        kinds, cause = _UNSUITED.get(FORMATS[output_ending(path)], ((), ""))
        if scan and scan.kind in kinds:
            raise Refusal("unsuited-format", cause.format(scan.kind), "write a plain .nrrd labelmap instead")


def check_outputs(paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any work and leaving nothing, an input under any name and what cannot be written."""
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise Refusal("output-is-folder", f"{path} is a folder", "give the name of a file to write")
            if not path.exists():
                nearest = next(each for each in path.absolute().parents if each.exists())
                tempfile.TemporaryFile(dir=nearest).close()
            elif any(os.path.exists(source) and path.samefile(source) for source in inputs):
                raise is_input(path)
            else:
                path.open("r+b").close()  # read-only, or open in Excel


def is_input(path: Path) -> Refusal:
    return Refusal("output-is-input", f"{path} is an input, and is never replaced", "choose another name")


def structures_of(result: Result) -> list[Structure]:
    """The gland, and then each structure that is not empty, under names that differ."""
    found = {"prostate": Structure("Prostate", result.mask, PROSTATE, computed=True)}
    for structure in (each for each in result.structures if each.mask.any()):
        # DICOM takes 64 characters, on one line and without a backslash.
        plain = name = " ".join(structure.name.replace("\\", "/").split())[:60] or "Structure"
        count = 1
        while name.lower() in found:
            name = f"{plain} {(count := count + 1)}"
        found[name.lower()] = replace(structure, name=name)
    return list(found.values())
