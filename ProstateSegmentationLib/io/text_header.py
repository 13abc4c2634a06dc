"""What NRRD and MetaImage share: a header of named fields, and the numbers in it or beside it.

We read both ourselves. The ITK in Slicer's SimpleITK refuses Slicer's own sequences and PLUS's, mirrors LAS
space along the wrong axis, takes damaged MetaImage pixels on trust, and is slower to import than a fit is.
"""

import bz2
import errno
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..arrays import Array
from ..doubts import Refusal
from .raster import NO_SCALE, Raster, corrupt

CHUNK_BYTES = 1 << 20
_UNITS_MM = {"m": 1000.0, "cm": 10.0, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "microns": 1e-3}


def header_lines(file: BinaryIO) -> Iterator[str]:
    """Without the blanks round them. The file is left at the end of the last line taken."""
    while (line := file.readline(CHUNK_BYTES)) and b"\0" not in line:
        yield line.decode("utf-8-sig", "surrogateescape").strip()


@dataclass(frozen=True)
class Header:
    """fields: by lower-case name. listed: the data files named after it. length: in bytes."""

    path: Path
    fields: dict[str, str]
    listed: Sequence[str]
    length: int

    def text(self, *names: str) -> str:
        """The first of these fields that the header has, or nothing."""
        return next((self.fields[name] for name in names if self.fields.get(name)), "")

    def fault(self, name: str) -> Refusal:
        if not self.text(name):
            return corrupt(self.path, f'its header has no "{name}"')
        cause = (
            f'The header of {self.path.name} gives "{name}" as {self.fields[name][:60]!r}, which is not valid'
        )
        return Refusal("bad-header", cause, "correct that line, or export the scan again")

    def numbers(self, *names: str) -> Array:
        name = next((name for name in names if self.text(name)), names[0])
        try:
            return np.array(self.text(name).split(), float)
        except ValueError:
            raise self.fault(name) from None

    def whole(self, name: str, least: int) -> list[int]:
        """A field of whole numbers, none below ``least``."""
        values = self.numbers(name)
        if not all(value.is_integer() and value >= least for value in values):
            raise self.fault(name)
        return [int(value) for value in values]

    @property
    def unit_mm(self) -> float:
        """The length that the header counts in."""
        names = self.text("space units", "units", "distanceunits").replace('"', " ").lower().split()
        return next((_UNITS_MM[name] for name in names if name in _UNITS_MM), 1.0)

    def data_files(self, *names: str) -> list[Path]:
        """The files that the field names: one, a list, or a numbered run. None if the pixels follow."""
        named = self.text(*names)
        if named.upper() in ("", "LOCAL"):
            return []
        listed: Iterator[str] = iter([named])
        if re.fullmatch(r"LIST( +\dD?)?", named, re.IGNORECASE):
            listed = iter(self.listed)
        elif run := re.fullmatch(r"([^%]*%\d*d[^%]*?) +(\d+) +(\d+)(?: +(-?[1-9]\d*))?(?: +\d)?", named):
            first, last, step = (int(number) for number in run.groups("1")[1:])
            listed = (run[1] % number for number in range(first, last + np.sign(step), step))
        files = []
        for file in (self.path.parent / name for name in listed):
            if not file.is_file():
                raise FileNotFoundError(errno.ENOENT, "no data file", f"{file}, which {self.path.name} needs")
            files.append(file)
        return files

    def pixels(
        self, files: Sequence[Path], shape: Sequence[int], kind: str, encoding: str, skip: int, lines: int = 0
    ) -> Array:
        """The numbers, in this computer's byte order. Memory is taken only for those that are there.

        encoding: "raw", "gzip" (or zlib), "bzip2", "text" or "hex".
        skip, lines: so many bytes and lines come before each file's numbers; -1 bytes puts them at its end.
        """
        stored, parts = np.dtype(kind), []
        count, uneven = divmod(math.prod(shape), len(files) or 1)
        for path in files or [self.path]:
            with path.open("rb") as file:
                file.seek(0 if files else self.length)
                for _ in zip(range(lines), file, strict=False):
                    pass
                try:
                    parts.append(_numbers(file, count, stored, encoding, skip))
                except (EOFError, ValueError, zlib.error) as error:
                    raise corrupt(path, "its pixels cannot be unpacked") from error
            if len(parts[-1]) < count or uneven:
                raise corrupt(path, "it holds fewer pixels than its header says")
        array = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return array.astype(stored.newbyteorder("="), copy=False).reshape(shape)


def with_stated_axes(raster: Raster, stated: Array) -> Raster:
    """stated: for each of the file's spatial axes, whether the header gives its step."""
    known = np.zeros(3, bool)
    known[list(raster.file_axes or ())[: len(stated)]] = stated[:3]
    solid = raster.kind == "volume" and len(raster.array) > 1
    return replace(raster, unscaled=None if known[:2].all() else NO_SCALE, stepless=solid and not known[2])


def _numbers(file: BinaryIO, count: int, kind: np.dtype, encoding: str, skip: int) -> Array:
    """At most that many."""
    needed = count * kind.itemsize
    if encoding in ("gzip", "bzip2"):  # whose skipped bytes are packed too
        data = bytearray()
        for chunk in _inflated(file) if encoding == "gzip" else _bunzipped(file):
            data += chunk
            if skip < 0:
                del data[:-needed]
            else:
                del data[skip + needed :]
        del data[: max(skip, 0)]
        return np.frombuffer(data, kind, len(data) // kind.itemsize)
    start, end = file.tell(), file.seek(0, 2)
    start = file.seek(max(end - needed, start) if skip < 0 else min(start + skip, end))
    if encoding == "text":
        return np.array(file.read().replace(b",", b" ").split()[:count], float).astype(kind)
    if encoding == "hex":
        return np.frombuffer(bytearray.fromhex(file.read().decode())[:needed], kind)
    return np.fromfile(file, kind, min(count, (end - start) // kind.itemsize))


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    """To the stream's end, where its checksum is, and on through any gzip member that follows."""
    packed = file.read(CHUNK_BYTES)
    while True:
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes a zlib or a gzip wrapper
        while not stream.eof:
            if not (chunk := stream.decompress(packed, CHUNK_BYTES)) and not packed:
                raise EOFError
            yield chunk
            packed = stream.unconsumed_tail or (b"" if stream.eof else file.read(CHUNK_BYTES))
        packed = stream.unused_data + file.read(2)
        if not packed.startswith(b"\x1f\x8b"):
            return


def _bunzipped(file: BinaryIO) -> Iterator[bytes]:
    with bz2.open(file) as stream:
        try:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk
        except OSError as error:  # which is how bz2 reports damage
            raise EOFError from error
