"""Writing results. A name's ending picks the format, and either every file is written or none."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ..cases import LabelledScan
from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from .atomic import atomic_path, writing
from .itk_file import ITK_FORMATS
from .label_file import write_image
from .raster import ending_of


class _Format(NamedTuple):
    description: str
    module: str  # imported only when asked for: highdicom alone takes longer than a fit
    writer: str


_FORMATS = {
    ".seg.nrrd": _Format("Slicer segmentation", "label_file", "write_segmentation"),
    **dict.fromkeys(ITK_FORMATS, _Format("Labelmap", "label_file", "write_labelmap")),
    ".png": _Format("2D labelmap", "label_file", "write_label_picture"),
    ".stl": _Format("Surface", "stl_file", "write_stl"),
    ".dcm": _Format("DICOM segmentation", "dicom_seg", "write_dicom_seg"),
    ".json": _Format("Measurements", "measurements", "write_json"),
    ".csv": _Format("Measurements", "measurements", "write_table"),
    **dict.fromkeys((".pdf", "report.png", ".jpg"), _Format("Picture report", "report", "write_report")),
}
ENDINGS = {ending: form.description for ending, form in _FORMATS.items()}


def write_result(result: Result, scan: Scan, paths: str | Path | Iterable[str | Path]) -> None:
    """Write the result of that scan to each path, in the format of its ending."""
    writers = {}
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        form = _FORMATS[output_ending(path)]
        write = getattr(import_module(f"{__package__}.{form.module}"), form.writer)
        writers[path] = partial(write, result, scan)
    _write_all(writers, scan.sources)


def write_labelled(labelled: LabelledScan, image_path: str | Path, label_path: str | Path) -> None:
    """Write a scan and its gland as NRRD, NIfTI or MetaImage."""
    scan = labelled.scan
    arrays = {Path(image_path): scan.pixels, Path(label_path): labelled.mask}
    for path in arrays:
        output_ending(path, ITK_FORMATS)
    _write_all(
        {path: partial(write_image, array, scan.index_to_lps, scan) for path, array in arrays.items()},
        scan.sources,
    )


def output_ending(path: Path, known: Iterable[str] = tuple(_FORMATS)) -> str:
    """The ending that picks the format, or a refusal."""
    ending = ending_of(path, known)
    if ending is None:
        raise Refusal(f"The ending of {path.name} names no output format: use one of {' '.join(known)}.")
    return ending


def check_outputs(paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any work and leaving nothing, an input under any name and what cannot be written."""
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise Refusal(f"{path} is a folder: give the name of a file to write.")
            if not path.exists():
                nearest = next(each for each in path.absolute().parents if each.exists())
                tempfile.TemporaryFile(dir=nearest).close()
            elif any(os.path.exists(source) and path.samefile(source) for source in inputs):
                raise Refusal(f"{path} is an input, and is never replaced: choose another name.")
            else:
                path.open("r+b").close()  # read-only, or open in Excel


def _write_all(writers: Mapping[Path, Callable[[Path], None]], inputs: Sequence[Path]) -> None:
    check_outputs(writers, inputs)
    with ExitStack() as drafts:  # each is moved into place only when all are written
        for path, write in writers.items():
            draft = drafts.enter_context(atomic_path(path))
            ending = output_ending(path)
            plain = draft.with_name(draft.name[: -len(ending)] + ending)  # ITK knows only lower case
            write(plain)
            for data in set(draft.parent.iterdir()) - {plain}:  # the pixels of a .mhd or .nhdr
                check_outputs([path.with_name(data.name)], inputs)
                data.replace(drafts.enter_context(atomic_path(path.with_name(data.name))))
            plain.replace(draft)
