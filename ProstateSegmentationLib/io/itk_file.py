"""NRRD, NIfTI and MetaImage, through SimpleITK: which axes are space, and whether the scale is real."""

import locale
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, homogeneous, unit
from ..messages import Refusal
from .itk_checks import check_meta_stream, data_file, nifti_copy, restore_missing_values, text_header
from .raster import NO_SCALE, Raster, check_size, ending_of

NRRD, NIFTI, META = "NrrdImageIO", "NiftiImageIO", "MetaImageIO"
ITK_FORMATS = {".nrrd": NRRD, ".nhdr": NRRD, ".nii": NIFTI, ".nii.gz": NIFTI, ".mha": META, ".mhd": META}
CINE_MARK = ("ITK_FileNotes", "frames of a cine")  # the one free-text key that all three formats keep

_TIME_KINDS = ("list", "time")
_SCALE_FIELDS = {"space directions", "spacings", "elementspacing", "elementsize"}
_UNITS_MM = {"m": 1000.0, "cm": 10.0, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "microns": 1e-3}


@contextmanager
def quiet_itk() -> Iterator[Any]:
    """SimpleITK, not printing the warnings that become our own notes and refusals."""
    import SimpleITK as sitk

    with ExitStack() as restore:
        process = sitk.ProcessObject
        restore.callback(process.SetGlobalWarningDisplay, process.GetGlobalWarningDisplay())
        process.SetGlobalWarningDisplay(False)
        if sys.platform == "win32":  # ITK hands UTF-8 names to the C runtime, which must expect them
            restore.callback(locale.setlocale, locale.LC_CTYPE, locale.setlocale(locale.LC_CTYPE))
            locale.setlocale(locale.LC_CTYPE, ".UTF-8")
        yield sitk


def read_itk_file(path: Path) -> Raster:
    """The file on SimpleITK's own grid, less the axes that hold one voxel."""
    image_io = ITK_FORMATS[ending_of(path, ITK_FORMATS) or ""]
    header = {} if image_io == NIFTI else text_header(path)
    data = data_file(path, header)
    with quiet_itk() as sitk, ExitStack() as scratch:
        reader = sitk.ImageFileReader()
        reader.SetImageIO(image_io)
        reader.SetFileName(str(scratch.enter_context(nifti_copy(path)) if image_io == NIFTI else path))
        try:
            reader.ReadImageInformation()
        except RuntimeError as error:
            _refuse_unsupported(path, str(error))
            raise
        channels = reader.GetNumberOfComponents()
        check_size([*reader.GetSize(), channels if channels > 4 else 1])
        check_meta_stream(data, header)
        metadata = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
        image = reader.Execute()
        array = sitk.GetArrayFromImage(image).reshape(*image.GetSize()[::-1], -1)
        if image_io == NIFTI:
            restore_missing_values(array, Path(reader.GetFileName()), metadata)
    linear = np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()
    unit_mm = _unit_mm(header)
    raster = _arranged(array, linear * unit_mm, np.array(image.GetOrigin()) * unit_mm, metadata)
    raster = replace(raster, sources=tuple(dict.fromkeys([path, data])))
    if image_io == NIFTI:
        return _with_sform(raster)
    return raster if _SCALE_FIELDS & header.keys() else replace(raster, unscaled=NO_SCALE)


def _refuse_unsupported(path: Path, error: str) -> None:
    """Two sound kinds of file that ITK does not read, and that must not be called corrupt."""
    if "orthonormal" in error:
        raise Refusal(f"{path.name} has sheared axes, which cannot be read from NIfTI: save it as NRRD.")
    if "domain axes" in error:
        raise Refusal(
            f"{path.name} places two axes in a 3D space, which cannot be read from NRRD: save it with a "
            "third axis of one slice."
        )


def _unit_mm(header: Mapping[str, str]) -> float:
    """NRRD may state its unit of length, which ITK ignores."""
    names = (header.get("space units") or header.get("units", "")).replace('"', " ").lower().split()
    return next((_UNITS_MM[name] for name in names if name in _UNITS_MM), 1.0)


def _time_axis(size: tuple[int, ...], metadata: Mapping[str, str]) -> int | None:
    for axis, count in enumerate(size):
        if count > 1 and metadata.get(f"NRRD_kinds[{axis}]") in _TIME_KINDS:
            return axis
    marked = CINE_MARK in metadata.items() or any(key.startswith("Seq_Frame") for key in metadata)
    if len(size) == 3 and marked:
        return 2
    nifti = "nifti_type" in metadata
    return 3 if len(size) > 3 and size[3] > 1 and (size[0] > 1 or nifti) else None


def _arranged(array: Array, linear: Array, origin: Array, metadata: Mapping[str, str]) -> Raster:
    """From the file's axes, in reverse and then its channels, to (k, j, i, channels)."""
    size = array.shape[-2::-1]
    time = _time_axis(size, metadata)
    space = [axis for axis in range(len(size)) if axis != time]
    if len(space) > 3 and size[0] == 1 < size[3]:  # numpy's trailing axis of one is the file's first
        space = space[1:]
    space = space[:3]
    wide = sorted(space, key=lambda axis: size[axis] == 1)  # a plane becomes i and j, however it is stored
    flat = len(space) < 3 or size[wide[2]] == 1
    axes = [*wide[:2], time] if flat and time is not None else wide
    others = [axis for axis in range(len(size)) if axis not in axes]
    array = array.transpose([len(size) - 1 - axis for axis in axes[::-1] + others] + [len(size)])
    array = array.reshape(*([1, 1] + [size[axis] for axis in axes[::-1]])[-3:], -1)

    listed = metadata.get("NRRD_kinds[pixel]") in _TIME_KINDS
    cine = flat and time is not None
    if listed and len(array) == 1 and array.shape[-1] > 1 and "Segment0_ID" not in metadata:
        array, cine = array.swapaxes(0, -1), True  # Slicer's sequence of frames
    placed, shift = np.eye(3), np.zeros(3)
    if len(size) == 3 and time == 2:  # the frames' plane may lie anywhere in the file's space
        placed[:, :2], shift = linear[:, wide], origin
        placed[:, 2] = unit(linear[:, 2])
    else:
        placed[: len(space), : len(space)] = linear[np.ix_(space, wide)]
        shift[: len(space)] = origin[space]
    return Raster(
        array,
        homogeneous(placed, shift),
        "cine" if cine else "volume",
        colour=not listed and all(size[axis] == 1 for axis in others),
        file_axes=(0, 1, 2) if cine else tuple(wide.index(axis) for axis in space),
        metadata=metadata,
    )


def _with_sform(raster: Raster) -> Raster:
    """NIfTI states the scale twice. ITK takes pixdim; we do too, unless only it is the placeholder."""
    metadata = raster.metadata
    if int(metadata["sform_code"]) <= 0:
        return raster
    count = 3 if raster.kind == "volume" and len(raster.array) > 1 else 2
    axes = np.argsort(raster.file_axes or ())[:count]
    sform = np.linalg.norm([[float(v) for v in metadata[f"srow_{row}"].split()[:3]] for row in "xyz"], axis=0)
    pixdim = np.abs([float(metadata[f"pixdim[{axis}]"]) for axis in (1, 2, 3)])
    sform, pixdim = sform[axes], pixdim[axes]
    if np.allclose(sform, pixdim, rtol=5e-3):
        return raster
    index_to_lps, used = raster.index_to_lps.copy(), "pixdim"
    if np.isin(pixdim, (0, 1)).all():
        index_to_lps[:3, :count] *= sform
        used = "the sform"
    shown = [" x ".join(f"{step:.3g}" for step in steps) for steps in (pixdim, sform)]
    note = (
        f"The NIfTI header's pixdim ({shown[0]}) and sform ({shown[1]}) disagree on the voxel spacing, and "
        f"{used} was used: if that is wrong, give --spacing."
    )
    return replace(raster, index_to_lps=index_to_lps, scale_note=note)
