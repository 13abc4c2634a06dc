"""What ITK does not tell or check of a NIfTI file.

It reads a truncated one without complaint, takes ``a.nii`` when asked for the ``a.nii.gz`` beside it, turns
NaN into 0 and a missing spacing into 1 mm, and straightens sheared axes.
"""

import gzip
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, unit
from ..doubts import Doubt, Refusal, Remedy
from .raster import NO_SCALE, Raster, check_size

_HEADER_BYTES, _PIXDIM_OFFSET = 352, 80
_FLOATS = {"16": "f4", "64": "f8"}  # by the header's datatype
_PERMISSIVE = "ITK_NIFTI_SFORM_PERMISSIVE"  # or ITK refuses even axes that are merely rounded


@contextmanager
def nifti_copy(path: Path) -> Iterator[Path]:
    """The file as ITK reads it safely: whole, unpacked and plainly named."""
    with ExitStack() as stack:
        if _PERMISSIVE not in os.environ:
            os.environ[_PERMISSIVE] = "1"
            stack.callback(os.environ.pop, _PERMISSIVE, None)
        copy = path
        if path.suffix == ".nii":
            needed = _stated_bytes(path)
        else:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "scan.nii")
            opener: Any = gzip.open if path.name.lower().endswith(".gz") else open
            with opener(path, "rb") as source, copy.open("wb") as target:
                target.write(source.read(_HEADER_BYTES))
                target.flush()
                needed = _stated_bytes(copy)
                shutil.copyfileobj(source, target, 1 << 20)
        if copy.stat().st_size < needed:
            raise EOFError(path)
        yield copy


def as_stored(raster: Raster, copy: Path) -> Raster:
    """ITK's reading of the unpacked file, with the geometry that the file holds."""
    count = 3 if raster.kind == "volume" and len(raster.array) > 1 else 2
    axes = np.argsort(raster.file_axes or ())[:count]
    pixdim = abs(np.fromfile(copy, f"{_byte_order(copy)}f4", 3, offset=_PIXDIM_OFFSET))[axes]
    if int(raster.metadata["sform_code"]) > 0:
        return _with_sform(raster, np.where(pixdim > 0, pixdim, 1), axes)
    return replace(raster, unscaled=None if pixdim[:2].all() else NO_SCALE, stepless=not pixdim[2:].all())


def restore_missing_values(array: Array, copy: Path, metadata: dict[str, str]) -> None:
    """Put NaN back where the unpacked file has it: on a decibel scale, 0 is the brightest echo."""
    kind = _FLOATS.get(metadata["datatype"])
    if kind and array.shape[-1] == 1:
        stored = np.fromfile(
            copy, _byte_order(copy) + kind, array.size, offset=int(float(metadata["vox_offset"]))
        )
        array[~np.isfinite(stored).reshape(array.shape)] = np.nan


def _byte_order(copy: Path) -> str:
    return "<" if np.fromfile(copy, "<i4", 1) == 348 else ">"  # the header begins with its own length


def _with_sform(raster: Raster, pixdim: Array, axes: Array) -> Raster:
    """NIfTI states the scale twice. ITK takes pixdim; we do too, unless only it is the placeholder."""
    rows = [[float(value) for value in raster.metadata[f"srow_{row}"].split()[:3]] for row in "xyz"]
    columns = (np.array(rows) * [[-1], [-1], [1]])[:, axes]
    sform = np.linalg.norm(columns, axis=0)
    index_to_lps, note = raster.index_to_lps.copy(), None
    steps = index_to_lps[:3, : len(axes)]
    if raster.metadata.get("ITK_sform_corrected") == "YES":
        steps[:] = unit(columns.T).T * np.linalg.norm(steps, axis=0)
    differing = ~np.isclose(sform, pixdim, rtol=5e-3)
    if differing.any():
        placeholder = (pixdim[differing] == 1).all()
        steps *= sform / pixdim if placeholder else 1
        shown = [" x ".join(f"{step:.3g}" for step in each) for each in (pixdim, sform)]
        note = Doubt(
            "two-scales",
            f"The NIfTI header's pixdim ({shown[0]}) and sform ({shown[1]}) disagree on the voxel spacing, "
            f"and {'the sform' if placeholder else 'pixdim'} was used",
            Remedy.SPACING,
        )
    return replace(raster, index_to_lps=index_to_lps, scale_note=note)


def _stated_bytes(path: Path) -> int:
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
                raise Refusal(
                    "unread-format", "NIfTI-2 cannot be read", "save the scan as NIfTI-1 or NRRD"
                ) from error
        return 0
    check_size(reader.GetSize())
    length = int(reader.GetMetaData("bitpix")) // 8
    for axis in range(1, int(reader.GetMetaData("dim[0]")) + 1):
        length *= int(reader.GetMetaData(f"dim[{axis}]"))
    return int(float(reader.GetMetaData("vox_offset"))) + length
