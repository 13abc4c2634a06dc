"""Writing NRRD: a few lines of text and a gzip stream. SimpleITK's import takes longer than a fit."""

import gzip
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..arrays import Array

_TYPES = {
    "uint8": "unsigned char",
    "float32": "float",
    "float64": "double",
}  # NRRD shares the other names


def write_nrrd(array: Array, steps: Array, origin: Array, fields: Mapping[str, str], path: Path) -> None:
    """array: the file's axes in reverse, and then layers. steps: a column for each of those axes, in LPS mm.

    A .nhdr gets its pixels in a .raw.gz beside it.
    """
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    layered = array.shape[-1] > 1
    sizes = [array.shape[-1]] * layered + list(array.shape[-2::-1])
    lines = [
        "NRRD0004",
        f"type: {_TYPES.get(array.dtype.name, array.dtype.name)}",
        f"dimension: {len(sizes)}",
        "space: left-posterior-superior" if len(origin) == 3 else f"space dimension: {len(origin)}",
        f"sizes: {' '.join(map(str, sizes))}",
        f"space directions: {'none ' * layered}{' '.join(map(_vector, steps.T))}",
        f"kinds: {'list ' * layered}{' '.join(['domain'] * len(origin))}",
        "endian: little",
        "encoding: gzip",
        f"space origin: {_vector(origin)}",
        *(f"{key}:={value}" for key, value in fields.items()),
    ]
    packed = gzip.compress(array.data, compresslevel=1, mtime=0)
    if path.suffix == ".nhdr":
        data = path.with_suffix(".raw.gz")
        data.write_bytes(packed)
        path.write_bytes("\n".join([*lines, f"data file: {data.name}\n"]).encode())
    else:
        path.write_bytes("\n".join([*lines, "\n"]).encode() + packed)


def _vector(values: Array) -> str:
    return f"({','.join(repr(value + 0.0) for value in values.tolist())})"
