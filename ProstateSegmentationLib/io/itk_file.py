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
from ..doubts import Refusal
from .nifti import as_stored, nifti_copy, restore_missing_values
from .raster import NO_SCALE, Raster, check_size, ending_of
from .text_header import check_meta_stream, data_file, scaled_axes, text_header, unit_mm

NRRD, NIFTI, META = "NrrdImageIO", "NiftiImageIO", "MetaImageIO"
ITK_FORMATS = {".nrrd": NRRD, ".nhdr": NRRD, ".nii": NIFTI, ".nii.gz": NIFTI, ".mha": META, ".mhd": META}
CINE_MARK = ("ITK_FileNotes", "frames of a cine")  # the one free-text key that all three formats keep

_TIME_KINDS = ("list", "time")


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
    with quiet_itk() as sitk:
        reader = sitk.ImageFileReader()
        reader.SetImageIO(image_io)
        return _read_nifti(reader, path) if image_io == NIFTI else _read_with_text_header(reader, path)


def _read_nifti(reader: Any, path: Path) -> Raster:
    with nifti_copy(path) as copy:
        metadata = _metadata(reader, copy)
        array, linear, origin = _contents(reader)
        restore_missing_values(array, copy, metadata)
        return replace(as_stored(_arranged(array, linear, origin, metadata), copy), sources=(path,))


def _read_with_text_header(reader: Any, path: Path) -> Raster:
    header = text_header(path)
    data = data_file(path, header)
    if header.get("encoding", "").startswith("bz"):
        raise Refusal(
            "unread-format", f"{path.name} is packed with bzip2, which cannot be read", "save it with gzip"
        )
    metadata = _metadata(reader, path)
    check_meta_stream(data, header)
    array, linear, origin = _contents(reader)
    raster = _arranged(array, linear * unit_mm(header), origin * unit_mm(header), metadata)
    return replace(
        raster,
        sources=tuple(dict.fromkeys([path, data])),
        unscaled=None if scaled_axes(header) >= 2 else NO_SCALE,
        stepless=scaled_axes(header) < 3 and raster.kind == "volume" and len(raster.array) > 1,
    )


def _metadata(reader: Any, path: Path) -> dict[str, str]:
    """Read the header alone, and refuse what is too large."""
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        if "domain axes" in str(error):
            raise Refusal(
                "unread-format",
                f"{path.name} does not have one spatial axis for each dimension of its space, which cannot "
                "be read from NRRD",
                "give a plane a third axis of one slice, and each axis its kind",
            ) from error
        raise
    channels = reader.GetNumberOfComponents()
    check_size([*reader.GetSize(), channels if channels > 4 else 1])
    return {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}


def _contents(reader: Any) -> tuple[Array, Array, Array]:
    """The numbers, with a last axis of channels; each axis's step; and the origin."""
    import SimpleITK as sitk

    image = reader.Execute()
    linear = np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()
    return (
        sitk.GetArrayFromImage(image).reshape(*image.GetSize()[::-1], -1),
        linear,
        np.array(image.GetOrigin()),
    )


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
