"""What ITK does not tell or check.

It reads a truncated NIfTI or a corrupt compressed MetaImage without complaint, takes ``a.nii`` when asked
for the ``a.nii.gz`` beside it, turns a NIfTI's NaN into 0, and reports a missing spacing as 1 mm.
"""

import errno
import gzip
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..messages import Refusal
from .raster import check_size

_CHUNK_BYTES = 1 << 20
_NIFTI_HEADER_BYTES = 352
_NIFTI_FLOATS = {"16": "f4", "64": "f8"}  # by the header's datatype


def text_header(path: Path) -> dict[str, str]:
    """The fields of a NRRD or MetaImage header by lower-case name, with its length as "header bytes"."""
    fields = {}
    with path.open("rb") as file:
        nrrd = file.peek(4).startswith(b"NRRD")
        while line := file.readline(_CHUNK_BYTES):
            name, _, value = line.decode(errors="replace").partition(": " if nrrd else "=")
            fields[name.strip().lower()] = value.strip()
            if "elementdatafile" in fields or (nrrd and not line.strip()) or b"\0" in line:
                break
        return fields | {"header bytes": str(file.tell())}


def data_file(path: Path, header: Mapping[str, str]) -> Path:
    """The file that holds the pixels: the header's own, unless it names one other."""
    name = header.get("elementdatafile") or header.get("data file") or header.get("datafile") or "LOCAL"
    if re.match(r"local$|list\b|.*%\d*d", name, re.IGNORECASE):
        return path
    if not (path.parent / name).is_file():
        raise FileNotFoundError(
            errno.ENOENT, "no data file", f"{path.parent / name}, which {path.name} needs"
        )
    return path.parent / name


def check_meta_stream(data: Path, header: Mapping[str, str]) -> None:
    """Raise unless a MetaImage's compressed pixels unpack to their end, where the checksum is."""
    name = header.get("elementdatafile", "")
    local = name.upper() == "LOCAL"
    if header.get("compresseddata", "").lower() != "true" or not (local or data.name == Path(name).name):
        return
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # MetaIO takes a zlib or a gzip wrapper
    with data.open("rb") as file:
        file.seek(int(header["header bytes"]) if local else max(int(header.get("headersize", 0)), 0))
        while not stream.eof:
            packed = stream.unconsumed_tail or file.read(_CHUNK_BYTES)
            if not stream.decompress(packed, _CHUNK_BYTES) and not packed:
                raise EOFError(data)


@contextmanager
def nifti_copy(path: Path) -> Iterator[Path]:
    """The NIfTI file as ITK reads it safely: whole, unpacked and plainly named."""
    packed = path.name.lower().endswith(".gz")
    if path.suffix == ".nii":
        _check_length(path, _nifti_bytes(path))
        yield path
        return
    opener: Any = gzip.open if packed else open
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "scan.nii")
        with opener(path, "rb") as source, copy.open("wb") as target:
            target.write(source.read(_NIFTI_HEADER_BYTES))
            target.flush()
            needed = _nifti_bytes(copy)
            shutil.copyfileobj(source, target, _CHUNK_BYTES)
        _check_length(copy, needed)
        yield copy


def restore_missing_values(array: Array, nifti: Path, metadata: Mapping[str, str]) -> None:
    """Put NaN back where the unpacked file has it: on a decibel scale, 0 is the brightest echo."""
    kind = _NIFTI_FLOATS.get(metadata["datatype"])
    if kind and array.shape[-1] == 1:
        order = "<" if np.fromfile(nifti, "<i4", 1) == 348 else ">"  # the header begins with its own length
        stored = np.fromfile(nifti, order + kind, array.size, offset=int(float(metadata["vox_offset"])))
        array[~np.isfinite(stored).reshape(array.shape)] = np.nan


def _nifti_bytes(path: Path) -> int:
    """How long the header says that the file is; 0 where ITK will refuse the header itself."""
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetImageIO("NiftiImageIO")
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        with path.open("rb") as file:
            if file.read(7).endswith(b"n+2"):
                raise Refusal("NIfTI-2 cannot be read: save the scan as NIfTI-1 or NRRD.") from error
        return 0
    check_size(reader.GetSize())
    length = int(reader.GetMetaData("bitpix")) // 8
    for axis in range(1, int(reader.GetMetaData("dim[0]")) + 1):
        length *= int(reader.GetMetaData(f"dim[{axis}]"))
    return int(float(reader.GetMetaData("vox_offset"))) + length


def _check_length(path: Path, needed: int) -> None:
    if path.stat().st_size < needed:
        raise EOFError(path)
