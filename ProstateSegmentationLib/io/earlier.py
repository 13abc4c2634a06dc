"""Telling an earlier result, which an output may replace, from any other file, which it may not.

Labelmaps carry no mark of ours, so any 8-bit mask passes for one. A scan never does.
"""

import errno
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..doubts import Refusal
from .atomic import writing
from .outputs import FORMATS, Format, output_ending

PROGRAM = "ProstateSegmentation"
REPORT_TITLE = "Prostate segmentation"
REPORT_PAGE = (1240, 1754)  # A4 at 150 dots to the inch
_STARTS = {
    Format.SURFACE: (f"{PROGRAM} output".encode(),),
    Format.JSON: (b'{"format_version":',),
    Format.CSV: (b"volume_ml,area_mm2,", b"frame,area_mm2,"),
}


def check_replaceable(paths: Iterable[Path]) -> None:
    """Refuse a file that is there already, unless it is empty or itself a result."""
    for path in paths:
        with writing(path):
            if path.is_file() and path.stat().st_size and not _is_result(path):
                raise not_a_result(path)


def check_companion(companion: Path, output: Path) -> None:
    """The same for what is written beside an output: a header's pixels, or a folder of slices."""
    from .read import read_raster

    if companion.is_dir():
        ours = all(_our_modality(file) == "US" for file in companion.iterdir())
    elif companion.exists():
        had_header = (
            FORMATS[output_ending(output)] is Format.LABELMAP and output.exists() and output.stat().st_size
        )
        ours = bool(had_header) and any(map(companion.samefile, read_raster(output).sources))
    else:
        return
    if not ours:
        raise not_a_result(companion)


def not_a_result(path: Path) -> Refusal:
    cause = f"{path} is there already and is not an earlier result, so it is never replaced"
    return Refusal("not-a-result", cause, "choose another name, or delete it first")


def _is_result(path: Path) -> bool:
    form = FORMATS[output_ending(path)]
    if form in _STARTS:
        with path.open("rb") as file:
            start = file.read(80).removeprefix(b"\xef\xbb\xbf")
        return (b"".join(start.split()) if form is Format.JSON else start).startswith(_STARTS[form])
    if form is Format.REPORT:
        return _is_report(path)
    if form in (Format.DICOM_SEG, Format.RTSTRUCT):
        return _our_modality(path) in ("SEG", "RTSTRUCT")
    return _is_mask(path, form)


def _is_mask(path: Path, form: Format) -> bool:
    from .read import read_raster

    try:
        raster = read_raster(path)
    except Refusal as refusal:
        error = refusal.__cause__
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):  # no room to unpack it
            raise error from None
        return False
    if "Segment0_ID" in raster.metadata:  # Slicer adds this to what it saves, which is someone's own work
        return raster.metadata["Segment0_ID"] == "Prostate" and (
            "Segmentation_ConversionParameters" not in raster.metadata
        )
    if form is Format.LABEL_PICTURE:
        return bool(np.isin(raster.array, (0, 255)).all())
    return raster.array.dtype == np.uint8 and bool(raster.array.max() <= 1)


def _is_report(path: Path) -> bool:
    from PIL import Image, UnidentifiedImageError

    if path.suffix.lower() == ".pdf":
        return (
            f"({chr(0xFEFF)}".encode("utf-16-be")[1:] + REPORT_TITLE.encode("utf-16-be") in path.read_bytes()
        )
    try:
        with Image.open(path) as picture:
            return picture.size == REPORT_PAGE
    except (UnidentifiedImageError, Image.DecompressionBombError):
        return False


def _our_modality(path: Path) -> str | None:
    """Of a DICOM file that we wrote."""
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True)
        return header.Modality if header.ManufacturerModelName == PROGRAM else None
    except Exception:  # the parser meets other files with errors of every type
        return None
