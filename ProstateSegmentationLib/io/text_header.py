"""What ITK does not tell or check of a NRRD or MetaImage file.

It reads a corrupt compressed MetaImage without complaint, ignores NRRD's unit of length, and reports a
missing spacing as 1 mm.
"""

import errno
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

_CHUNK_BYTES = 1 << 20
_UNITS_MM = {"m": 1000.0, "cm": 10.0, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "microns": 1e-3}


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


def unit_mm(header: Mapping[str, str]) -> float:
    """The length that the header counts in."""
    names = (header.get("space units") or header.get("units", "")).replace('"', " ").lower().split()
    return next((_UNITS_MM[name] for name in names if name in _UNITS_MM), 1.0)


def scaled_axes(header: Mapping[str, str]) -> int:
    """For how many axes the header gives a step."""
    if "space directions" in header:
        return len(re.findall(r"\(\s*[-+.\d]", header["space directions"]))
    steps = header.get("spacings") or header.get("elementspacing") or header.get("elementsize", "")
    return sum(abs(float(step)) > 0 for step in steps.split())
