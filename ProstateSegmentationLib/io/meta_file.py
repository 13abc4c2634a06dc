"""MetaImage (.mha, .mhd), placed as ITK places it, and with the liberties that the PLUS toolkit takes."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..doubts import Refusal
from . import plus
from .axes import arranged, unnamed_time_axis
from .raster import Raster, check_size
from .text_header import Header, header_lines, with_stated_axes

_TYPES = {
    "CHAR": "i1", "UCHAR": "u1", "SHORT": "i2", "USHORT": "u2", "INT": "i4", "UINT": "u4", "LONG": "i4",
    "ULONG": "u4", "LONG_LONG": "i8", "ULONG_LONG": "u8", "FLOAT": "f4", "DOUBLE": "f8",
}  # fmt: skip


def read_meta(path: Path) -> Raster:
    """An image, a volume, or a recording of PLUS's."""
    header, metadata = _header(path)
    if not header.text("elementdatafile"):
        raise header.fault("elementdatafile")
    size, kinds = header.whole("dimsize", 0), header.text("kinds").lower().split()
    (channels, *_) = header.whole("elementnumberofchannels", 1) or [1]
    if kinds[:1] == ["vector"]:  # PLUS counts the colours among the sizes, but not among the dimensions
        channels, *size = size or [1]
    elif not kinds and header.whole("ndims", 1) != [len(size)]:
        raise header.fault("ndims" if size else "dimsize")
    if len(size) < 2 or not all(size):
        raise Refusal("no-image", f"{path.name} holds no picture", "choose a scan")
    check_size([*size, channels if channels > 4 else 1])
    recorded = len(size) == 3 and plus.is_recording(metadata, kinds[-1] if kinds else "")
    time = 2 if recorded else unnamed_time_axis(tuple(size), metadata)

    spacing = _padded(header.numbers("elementspacing", "elementsize"), len(size))
    stated = np.isfinite(spacing) & (spacing != 0)
    linear = _directions(header, len(size)) * np.where(stated, spacing * header.unit_mm, 1)
    origin = _padded(header.numbers("offset", "position", "origin"), len(size)) * header.unit_mm
    files = header.data_files("elementdatafile")
    array = _pixels(header, files, [*size[::-1], channels])
    raster = arranged(array, linear, origin, time, metadata)
    raster = with_stated_axes(raster, np.delete(stated, [] if time is None else [time]))
    return replace(plus.with_frames_spacing(raster, header), sources=(path, *files))


def _header(path: Path) -> tuple[Header, dict[str, str]]:
    metadata, listed = {}, []
    with path.open("rb") as file:
        lines = header_lines(file)
        for line in lines:
            if field := re.fullmatch(r"([^=:]+?)\s*[=:]\s*(.*)", line):
                metadata[field[1]] = field[2]
                if field[1].lower() == "elementdatafile":
                    listed = list(filter(None, lines)) if field[2].startswith("LIST") else []
                    break
        fields = {name.lower(): value for name, value in metadata.items()}
        return Header(path, fields, listed, file.tell()), metadata


def _pixels(header: Header, files: list[Path], shape: list[int]) -> Array:
    def says(*names: str) -> bool:
        return header.text(*names)[:1] in ("T", "t", "1")

    kind = _TYPES.get(header.text("elementtype").upper().removeprefix("MET_").removesuffix("_ARRAY"))
    if kind is None:
        raise header.fault("elementtype")
    order = ">" if says("binarydatabyteordermsb", "elementbyteordermsb") else "<"
    skip = sum(header.whole("headersize", -1))
    if says("compresseddata"):
        return header.pixels(files, shape, order + kind, "gzip", 0)
    encoding = "text" if header.text("binarydata") and not says("binarydata") else "raw"
    return header.pixels(
        files, shape, order + kind, encoding, skip - header.length * (skip > 0 and not files)
    )


def _padded(values: Array, count: int) -> Array:
    return np.concatenate([values, np.zeros(count)])[:count]


def _directions(header: Header, count: int) -> Array:
    """A column for each axis. PLUS's matrix may be for a dimension more than its sizes are."""
    name = next(filter(header.text, ("transformmatrix", "rotation", "orientation")), "transformmatrix")
    values = header.numbers(name)
    side = math.isqrt(len(values))
    if side**2 != len(values):
        raise header.fault(name)
    directions = np.eye(max(side, count))
    directions[:side, :side] = values.reshape(side, side).T
    return directions[:count, :count]
