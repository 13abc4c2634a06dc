"""Opening one DICOM file, however it begins."""

import struct
import zlib
from io import BytesIO
from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.uid import UID

from .raster import corrupt

PREFIX_END = 132
_PREFIX = b"DICM"  # after a preamble of 128 bytes, which some programs leave out
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")  # of the meta header or, without one, of the dataset


def is_dicom_file(file: Path) -> bool:
    """By its first bytes, whatever its name."""
    with file.open("rb") as stream:
        start = stream.read(PREFIX_END)
    return _PREFIX in (start[:4], start[128:]) or (start[:2] in _FIRST_GROUPS and start[3:4] == b"\0")


def read_header(file: Path) -> Dataset:
    """All of a DICOM file but its pixels."""
    return read_dataset(file, pixels=False)


def read_dataset(file: Path, pixels: bool = True) -> Dataset:
    if not is_dicom_file(file):
        raise corrupt(file, "it does not begin as DICOM does")
    with file.open("rb") as stream:
        start = stream.read(PREFIX_END)
        stream.seek(0)
        source = BytesIO(bytes(128) + stream.read()) if start[:4] == _PREFIX != start[128:] else stream
        try:
            return pydicom.dcmread(source, stop_before_pixels=not pixels, force=True)
        except (
            EOFError,
            OSError,
            struct.error,
            zlib.error,
            BytesLengthException,
            InvalidDicomError,
        ) as error:
            if getattr(error, "errno", None):  # the disk's fault, and not the file's
                raise
            raise corrupt(file, "its header breaks off") from error


def sop_class(header: Dataset) -> UID:
    """What kind of object it is; empty if the header breaks off before it says."""
    return UID(header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID") or "")


def lacks_its_image(header: Dataset) -> bool:
    """Whether a header breaks off before the picture that it should describe."""
    kind = sop_class(header)
    return "Rows" not in header and (
        "Image" in kind.name or "Volume Storage" in kind.name or not ("Modality" in header or kind.keyword)
    )
