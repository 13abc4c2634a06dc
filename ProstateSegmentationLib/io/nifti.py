"""NIfTI-1 and Analyze, through SimpleITK, and what ITK does not tell or check of them.

It reads a truncated one without complaint, takes ``a.nii`` when asked for the ``a.nii.gz`` beside it, turns
NaN into 0 and a missing spacing into 1 mm, straightens sheared axes, and chooses between two placements.
"""

import errno
import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, unit
from ..doubts import Doubt, Refusal, Remedy
from .axes import arranged, unnamed_time_axis
from .itk_file import NIFTI, quiet_itk
from .raster import NO_SCALE, Raster, check_size, corrupt

_HEADER_BYTES, _NIFTI_2_BYTES, _PIXDIM_OFFSET = 348, 540, 76  # a header begins with its own length
_FLOATS = {"16": "f4", "64": "f8"}  # by the header's datatype
_PERMISSIVE = "ITK_NIFTI_SFORM_PERMISSIVE"  # or ITK refuses even axes that are merely rounded
_CHUNK_BYTES = 1 << 20
_RAS_TO_LPS = np.array([[-1], [-1], [1]])


def read_nifti(path: Path) -> Raster:
    """One file, or either of a .hdr and its .img."""
    files = pair_of(path) or (path,)
    if path.name.lower().endswith((".hdr", ".hdr.gz")) and len(files) == 1:
        data = path.with_name(path.name[: path.name.lower().rindex(".hdr")] + ".img")
        raise FileNotFoundError(errno.ENOENT, "no data file", f"{data}, which {path.name} needs")
    with quiet_itk() as sitk, _permissive(), tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, name) for name in (["a.hdr", "a.img"] if len(files) == 2 else ["a.nii"])]
        _unpack(files[0], copies[0], _HEADER_BYTES + 4, whole=False)
        order = _byte_order(copies[0], files[0])
        copies[-1].touch()
        reader = sitk.ImageFileReader()
        reader.SetImageIO(NIFTI)
        reader.SetFileName(str(copies[0]))
        reader.ReadImageInformation()
        metadata = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
        channels = reader.GetNumberOfComponents()
        check_size([*reader.GetSize(), channels if channels > 4 else 1])
        start = int(float(metadata["vox_offset"]))
        counts = [int(metadata[f"dim[{axis + 1}]"]) for axis in range(int(metadata["dim[0]"]))]
        _unpack(files[-1], copies[-1], start + int(metadata["bitpix"]) // 8 * int(np.prod(counts)))
        image = reader.Execute()
        array = sitk.GetArrayFromImage(image).reshape(*image.GetSize()[::-1], -1)
        if (kind := _FLOATS.get(metadata["datatype"])) and channels == 1:
            stored = np.fromfile(copies[-1], order + kind, array.size, offset=start)
            array[~np.isfinite(stored).reshape(array.shape)] = np.nan  # in decibels, 0 is the brightest echo
        handedness, *pixdim = np.fromfile(copies[0], f"{order}f4", 4, offset=_PIXDIM_OFFSET)
        metadata["qfac"] = str(handedness)  # which ITK prints as no number
    linear = np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()
    time = unnamed_time_axis(image.GetSize(), metadata, nifti=True)
    raster = arranged(array, linear, np.array(image.GetOrigin()), time, metadata)
    return replace(_as_stored(raster, np.abs(pixdim)), sources=files)


def pair_of(path: Path) -> tuple[Path, Path] | None:
    """The .hdr and the .img, if this is one of them and the other is there."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    if plain.suffix.lower() not in (".hdr", ".img"):
        return None
    other = ".img" if plain.suffix.lower() == ".hdr" else ".hdr"
    for ending in (other, other.upper(), f"{other}.gz", f"{other}.gz".upper()):
        if (twin := plain.with_suffix(ending)).is_file():
            return (path, twin) if other == ".img" else (twin, path)
    return None


@contextmanager
def _permissive() -> Iterator[None]:
    with ExitStack() as restore:
        if _PERMISSIVE not in os.environ:
            os.environ[_PERMISSIVE] = "1"
            restore.callback(os.environ.pop, _PERMISSIVE, None)
        yield


def _unpack(path: Path, copy: Path, needed: int, whole: bool = True) -> None:
    """Copy so many bytes. ``whole``: they must all be there, and any checksum after them must hold."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as source, copy.open("wb") as target:
            while chunk := source.read(min(needed, _CHUNK_BYTES)):
                needed -= target.write(chunk)
            while whole and source.read(_CHUNK_BYTES):
                pass
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise corrupt(path, "it cannot be unpacked") from error
    if whole and needed:
        raise corrupt(path, "it holds fewer pixels than its header says")


def _byte_order(copy: Path, path: Path) -> str:
    start = copy.read_bytes()
    lengths = {int.from_bytes(start[:4], "little"): "<", int.from_bytes(start[:4], "big"): ">"}
    if _NIFTI_2_BYTES in lengths:
        raise Refusal("unread-format", "NIfTI-2 cannot be read", "save the scan as NIfTI-1 or NRRD")
    if _HEADER_BYTES not in lengths or len(start) < _HEADER_BYTES:
        raise corrupt(path, "it does not begin as a NIfTI file does")
    return lengths[_HEADER_BYTES]


def _as_stored(raster: Raster, pixdim: Array) -> Raster:
    """ITK's reading, with the geometry that the file holds."""
    count = 3 if raster.kind == "volume" and len(raster.array) > 1 else 2
    axes = np.argsort(raster.file_axes or ())[:count]
    pixdim = pixdim[axes]
    if int(raster.metadata.get("sform_code", 0)) <= 0:
        return replace(raster, unscaled=None if pixdim[:2].all() else NO_SCALE, stepless=not pixdim[2:].all())
    sform = _RAS_TO_LPS * np.array([raster.metadata[f"srow_{row}"].split() for row in "xyz"], float)
    notes = (
        _two_placements(raster, sform[:, [*axes, 3]], axes) if int(raster.metadata["qform_code"]) > 0 else ()
    )
    return replace(_with_sform(raster, np.where(pixdim > 0, pixdim, 1), sform[:, axes]), notes=notes)


def _with_sform(raster: Raster, pixdim: Array, columns: Array) -> Raster:
    """NIfTI states the scale twice. ITK takes pixdim; we do too, unless only it is the placeholder."""
    sform = np.linalg.norm(columns, axis=0)
    index_to_lps, note = raster.index_to_lps.copy(), None
    steps = index_to_lps[:3, : len(pixdim)]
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


def _two_placements(raster: Raster, sform: Array, axes: Array) -> tuple[Doubt, ...]:
    """Programs choose differently between the qform and the sform, and then show an outline elsewhere."""
    qform, half_voxel = (
        _qform(raster.metadata)[:, [*axes, 3]],
        np.linalg.norm(sform[:, :-1], axis=0).min() / 2,
    )

    def turn(one: Array, other: Array) -> float:
        return float(abs(unit(one.T[: len(axes)]) - unit(other.T[: len(axes)])).max())

    sheared = raster.metadata.get("ITK_sform_corrected") == "YES"  # which a qform cannot be
    if (sheared or turn(qform, sform) < 0.01) and abs(qform - sform)[:, -1].max() <= half_voxel:
        return ()
    used = raster.index_to_lps[:3]
    misses = [turn(used, form) + abs(used[:, -1] - form[:, -1]).max() for form in (qform, sform)]
    cause = (
        "The NIfTI header's qform and sform place the image differently, and the "
        f"{'qform' if misses[0] < misses[1] else 'sform'} was used"
    )
    return (Doubt("two-placements", cause, "in another program, check that the outline lies on the gland"),)


def _qform(metadata: Mapping[str, str]) -> Array:
    """3x4, in LPS: the directions that the header's quaternion gives, and its offset."""
    vector = np.array([metadata[f"quatern_{part}"] for part in "bcd"], float)
    real = np.sqrt(max(1 - vector @ vector, 0))
    skew = np.cross(np.eye(3), vector)
    rotation = np.eye(3) + 2 * real * skew + 2 * skew @ skew
    rotation[:, 2] *= -1 if float(metadata["qfac"]) < 0 else 1
    return _RAS_TO_LPS * np.column_stack([rotation, [float(metadata[f"qoffset_{axis}"]) for axis in "xyz"]])
