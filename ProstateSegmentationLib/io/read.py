"""Reading a scan from a file or a DICOM folder."""

import errno
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..arrays import Point
from ..doubts import Refusal
from ..scan import Scan
from .intake import scan_from_raster
from .itk_file import ITK_FORMATS, read_itk_file
from .raster import Raster, ending_of

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
SCAN_ENDINGS = (*ITK_FORMATS, *PICTURE_ENDINGS, ".dcm")
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)


def read_scan(
    path: str | Path,
    spacing: Point | None = None,
    orientation: str | None = None,
    *,
    cine: bool = False,
    slice_step_mm: float | None = None,
) -> Scan:
    """Read an image, a volume or a cine: NRRD, NIfTI, MetaImage, PNG, JPEG, TIFF, BMP or DICOM.

    path: a file, or a folder that holds one DICOM series.
    spacing: the pixel size (x, y) or (x, y, z) in mm, in place of the file's.
    orientation: the direction in which each axis of the file runs, such as "LPS", in place of the file's.
    cine: the frames are moments, though the file does not say so.
    slice_step_mm: the frames are parallel slices this far apart, whatever the file says: a volume.

    >>> read_scan("stepper-sweep.dcm", slice_step_mm=5).pixels.shape
    (12, 480, 640)
    """
    if cine and slice_step_mm is not None:
        raise Refusal("cine-with-step", "A cine has no distance between its frames", "give one of the two")
    raster = read_raster(path)
    raster = replace(raster, kind="cine") if cine else raster
    return scan_from_raster(raster, spacing, orientation, slice_step_mm)


def read_raster(path: str | Path) -> Raster:
    """Any image file's numbers, a label's too, on the grid that ``read_scan`` gives them."""
    path = Path(path).absolute()
    try:
        path.stat()
        return _reader(path)(path)
    except Refusal:
        raise
    except PermissionError as error:
        raise Refusal(
            "no-permission", f"You may not read {error.filename}", "check its permissions"
        ) from error
    except MemoryError as error:
        raise Refusal(
            "too-large", f"{path.name} does not fit in this computer's memory", "crop or resample it"
        ) from error
    except Exception as error:  # the parsers meet damage with errors of every type
        if isinstance(error, OSError) and error.errno in _NOT_THERE:
            raise Refusal("no-file", f"There is no file {error.filename}", "check the path") from error
        raise Refusal(
            "corrupt",
            f"{path.name} is truncated, corrupt or not the format that its name says",
            "copy or export it again",
        ) from error


def _reader(path: Path) -> Callable[[Path], Raster]:
    ending = None if path.is_dir() else ending_of(path, SCAN_ENDINGS)
    if ending in ITK_FORMATS:
        return read_itk_file
    if ending in PICTURE_ENDINGS:
        from .picture_file import read_picture

        return read_picture
    from .dicom_file import read_dicom  # DICOM files have any ending, or none

    return read_dicom
