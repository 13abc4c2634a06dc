"""NRRD, as https://teem.sourceforge.net/nrrd/format.html defines it, placed as Slicer places it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..doubts import Refusal
from . import plus
from .axes import arranged, unnamed_time_axis
from .raster import Raster, check_size, corrupt
from .text_header import Header, header_lines, with_stated_axes

_TYPES = {
    "i1": "signed char|int8",
    "u1": "uchar|unsigned char|uint8",
    "i2": "(signed )?short( int)?|int16",
    "u2": "ushort|unsigned short( int)?|uint16",
    "i4": "(signed )?int|int32",
    "u4": "uint|unsigned int|uint32",
    "i8": "longlong|(signed )?long long( int)?|int64",
    "u8": "ulonglong|unsigned long long( int)?|uint64",
    "f4": "float",
    "f8": "double",
}
_ENCODINGS = {"raw": "raw", "gzip": "gz|gzip", "bzip2": "bz2|bzip2", "text": "txt|text|ascii", "hex": "hex"}
_SIGNS_TO_LPS = {"ras": (-1, -1, 1), "las": (1, -1, 1)}
_SPACE_KINDS, _TIME_KINDS = ("domain", "space", "???", "none"), ("list", "time")


def read_nrrd(path: Path) -> Raster:
    """An image, a volume, a sequence of Slicer's or PLUS's, or a segmentation with its layers as channels."""
    header, metadata = _header(path)
    size = header.whole("sizes", 0)
    if not size or header.whole("dimension", 1) != [len(size)]:
        raise header.fault("dimension" if size else "sizes")
    steps, origin = _geometry(header, len(size))
    stated: Array = np.linalg.norm(steps, axis=0) > 0  # which NaN is not
    kinds = header.text("kinds").lower().split() or ["domain"] * len(size)
    if len(kinds) != len(size):
        raise header.fault("kinds")
    if header.text("space directions") and 2 <= stated.sum() < len(size):  # those without one are not space
        kinds = [
            "list" if kind in _SPACE_KINDS and not known else kind
            for kind, known in zip(kinds, stated, strict=True)
        ]
    elif header.text("space directions") and kinds == ["domain", "domain", "list"]:  # an older PLUS's volume
        kinds[2] = "list" if plus.is_recording(metadata, "list") else "domain"
    colours = [axis for axis, kind in enumerate(kinds) if kind not in _SPACE_KINDS + _TIME_KINDS]
    axes = [axis for axis in range(len(size)) if axis not in colours]
    check_size(count for axis, count in enumerate(size) if axis in axes or count > 4)
    time = _time_axis([size[axis] for axis in axes], [kinds[axis] for axis in axes], metadata)
    space = [axis for n, axis in enumerate(axes) if n != time]
    if len(space) < 2 or not all(size):
        raise Refusal("no-image", f"{path.name} holds no picture", "choose a scan")
    if not header.text("space directions"):  # each spatial axis then runs along its own
        origin = origin[space]
        steps = np.where(stated, steps[0], 1) * np.eye(len(size))[space]
    else:  # as ITK does, where the header gives an axis none
        for n, axis in enumerate(space[: len(steps)]):
            steps[:, axis] = steps[:, axis] if stated[axis] else np.eye(len(steps))[n]

    files = header.data_files("data file", "datafile")
    array = header.pixels(
        files,
        size[::-1],
        (">" if header.text("endian").lower() == "big" else "<") + _meaning(header, "type", _TYPES),
        _meaning(header, "encoding", _ENCODINGS),
        skip=sum(header.whole("byte skip", -1) + header.whole("byteskip", -1)),
        lines=sum(header.whole("line skip", 0) + header.whole("lineskip", 0)),
    )
    array = array.transpose([len(size) - 1 - axis for axis in axes[::-1] + colours])
    array = array.reshape(*array.shape[: len(axes)], -1)
    linear = np.nan_to_num(steps[:, axes]) * header.unit_mm
    raster = with_stated_axes(arranged(array, linear, origin * header.unit_mm, time, metadata), stated[space])
    return replace(
        plus.with_frames_spacing(raster, header), sources=(path, *files), outline="Segment0_ID" in metadata
    )


def _header(path: Path) -> tuple[Header, dict[str, str]]:
    """The fields, and the free "key:=value" pairs."""
    fields, metadata, listed = {}, {}, []
    with path.open("rb") as file:
        lines = header_lines(file)
        if not next(lines, "").startswith("NRRD"):
            raise corrupt(path, "it does not begin as a NRRD does")
        for line in lines:
            if not line and path.suffix.lower() != ".nhdr":
                break
            name, _, value = line.partition(":")
            if line.startswith("#"):
                continue
            if ":=" in line and not value.startswith(" "):
                key, _, value = line.partition(":=")
                metadata[key] = re.sub(r"\\([\\n])", lambda match: match[1].replace("n", "\n"), value)
            elif re.fullmatch(r"data ?file: *LIST( +\d)?", line):
                fields["data file"], listed = "LIST", list(filter(None, lines))
            else:
                fields[name.strip().lower()] = value.strip()
        return Header(path, fields, listed, file.tell()), metadata


def _meaning(header: Header, name: str, spellings: dict[str, str]) -> str:
    for meaning, pattern in spellings.items():
        if re.fullmatch(pattern, header.text(name).lower().removesuffix("_t")):
            return meaning
    raise header.fault(name)


def _time_axis(size: list[int], kinds: list[str], metadata: dict[str, str]) -> int | None:
    named = [axis for axis, kind in enumerate(kinds) if kind in _TIME_KINDS]
    if named:
        return max(named, key=lambda axis: size[axis])
    if len(size) == 3 and plus.is_recording(metadata, kinds[-1]):
        return 2
    return unnamed_time_axis(tuple(size), metadata)


def _geometry(header: Header, count: int) -> tuple[Array, Array]:
    """A column for each axis, its step in LPS or NaN, and the origin. With no space, one row of spacings."""
    if not header.text("space directions"):
        steps, lowest = (_for_each_axis(header, name, count) for name in ("spacings", "axis mins"))
        on_nodes = np.array(header.text("centers", "centerings").split() or "cell") == "node"
        return steps[None], np.nan_to_num(lowest + np.where(on_nodes, 0, steps / 2))
    directions, origins = _vectors(header, "space directions"), _vectors(header, "space origin")
    dimension = max(map(len, directions), default=0)
    if len(directions) != count or {len(step) for step in directions} - {0} != {dimension}:
        raise header.fault("space directions")
    origin = origins[0] if origins else np.zeros(dimension)
    if len(origin) != dimension:
        raise header.fault("space origin")
    space = header.text("space").lower()
    initials = "".join(word[0] for word in space.split("-")) if "-" in space else space
    signs = np.array([*_SIGNS_TO_LPS.get(initials[:3], ()), *[1] * dimension])[:dimension]
    steps = np.transpose([step if len(step) else np.full(dimension, np.nan) for step in directions])
    return steps * signs[:, None], np.nan_to_num(origin) * signs


def _for_each_axis(header: Header, name: str, count: int) -> Array:
    values = header.numbers(name)
    if len(values) not in (0, count):
        raise header.fault(name)
    return values if len(values) else np.full(count, np.nan)


def _vectors(header: Header, name: str) -> list[Array]:
    """Of "(1,0,0) none", in which none is empty."""
    try:
        texts = re.findall(r"\(([^)]*)\)|none", header.text(name))
        return [np.array(text.split(",") if text else [], float) for text in texts]
    except ValueError:
        raise header.fault(name) from None
