"""Reading a scan from a file or a DICOM folder. Each format's library is imported only for that format."""

import errno
from dataclasses import replace
from pathlib import Path

from ..arrays import Point
from ..doubts import Refusal
from ..scan import Scan
from .intake import scan_from_raster
from .itk_file import ITK_FORMATS, META, NIFTI, NRRD
from .meta_file import read_meta
from .nrrd_file import read_nrrd
from .raster import Raster, ending_of, outline_refusal

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
SCAN_ENDINGS = (*ITK_FORMATS, ".hdr", *PICTURE_ENDINGS, ".dcm")
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
_NOT_READ = {
    ".avi .m4v .mkv .mov .mp4 .mpeg .mpg .webm .wmv": (
        "a video",
        "export the clip from the scanner as DICOM, or save a frame as PNG, or all frames as one TIFF",
    ),
    ".vol .v00": (
        "a scanner's own volume file, such as GE's Kretz",
        "open it in Slicer with the SlicerHeart extension and save it as NRRD, or export it as DICOM slices",
    ),
    ".gif .heic .pdf .webp": ("a kind of picture or document", "save the picture as PNG"),
    ".7z .iso .rar .tar .tar.gz .tgz .zip": ("an archive", "unpack it, and choose the scan in it"),
    ".mrb .mrml": ("a Slicer scene", "open it in Slicer, with Add Data"),
}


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


def read_raster(path: str | Path, series_uid: str | None = None) -> Raster:
    """Any image file's numbers, a label's too, on the grid that ``read_scan`` gives them.

    series_uid: which DICOM series, of a folder that may hold several.
    """
    path = Path(path).absolute()
    try:
        path.stat()
        return _read(path, series_uid)
    except Refusal:
        raise
    except PermissionError as error:
        raise Refusal(
            "no-permission", f"You may not read {error.filename}", "check its permissions"
        ) from error
    except MemoryError as error:
        cause = f"{path.name} does not fit in this computer's memory"
        raise Refusal("too-large", cause, "crop or resample it") from error
    except Exception as error:  # the readers name damage themselves: this may be our fault, or a library's
        if isinstance(error, OSError) and error.errno in _NOT_THERE:
            raise Refusal("no-file", f"There is no file {error.filename}", "check the path") from error
        detail = " ".join(str(error).strip().splitlines()[-1:])[:200].rstrip(".")
        raise Refusal(
            "unreadable",
            f"{path.name} could not be read ({type(error).__name__}: {detail})",
            "export it in another format and, if other programs open it, report this message",
        ) from error


def _read(path: Path, series_uid: str | None) -> Raster:
    ending = "" if path.is_dir() else ending_of(path, (*SCAN_ENDINGS, ".hdr.gz", ".img", ".img.gz")) or ""
    if ITK_FORMATS.get(ending) in (NRRD, META):
        return read_nrrd(path) if ITK_FORMATS[ending] == NRRD else read_meta(path)
    if ending in PICTURE_ENDINGS:
        from .picture_file import read_picture

        return read_picture(path)
    if ending not in ("", ".dcm"):
        from .nifti import pair_of, read_nifti

        if ITK_FORMATS.get(ending) == NIFTI or ending.startswith(".hdr") or pair_of(path):
            return read_nifti(path)
    from .dicom_file import read_dicom
    from .dicom_header import is_dicom_file  # DICOM files have any ending, or none

    if path.is_dir() or ending == ".dcm" or is_dicom_file(path):
        return read_dicom(path, series_uid)
    raise _other_format(path)


def _other_format(path: Path) -> Refusal:
    if ending_of(path, (".stl", ".obj", ".ply", ".vtp")):
        return outline_refusal(path, "a surface")
    for endings, (what, remedy) in _NOT_READ.items():
        if ending_of(path, endings.split()):
            return Refusal("unread-format", f"{path.name} is {what}, which cannot be read", remedy)
    remedy = "use DICOM, NRRD, NIfTI, MetaImage, PNG, JPEG, TIFF or BMP"
    return Refusal("unread-format", f"{path.name} is in no format that can be read", remedy)
