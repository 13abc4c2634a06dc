"""DICOM, through pydicom: one frame, a multi-frame file, or a folder that holds one series."""

import filecmp
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.misc import is_dicom
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.uid import UID, ImplicitVRLittleEndian, JPEGExtended12Bit

from ..arrays import Array
from ..doubts import Doubt, Refusal
from .dicom_geometry import frame_count, frame_value, placed
from .itk_file import quiet_itk
from .raster import Raster, check_size

_OTHER_MODALITIES = ("CT", "MR", "PT", "NM", "CR", "DX", "MG", "XA", "SEG", "RTDOSE")
_BARE_START = b"\x08\x00"  # a dataset saved without the preamble begins with group 0008


def read_dicom(path: Path) -> Raster:
    """The frames in order along their axis, with what the headers say of their place and scale."""
    files = _series_files(path) if path.is_dir() else [path]
    headers = {file: read_header(file) for file in files}
    if path.is_dir():
        headers = _one_series(path, headers)
    first = next(iter(headers.values()))
    if "Rows" not in first:
        raise Refusal(
            "no-image", f"{path.name} is DICOM but holds no image, or is truncated", "choose an image file"
        )
    check_size([first.Columns, first.Rows, sum(map(frame_count, headers.values()))])
    frames = [frame for file in headers for frame in _frames(file)]
    raster, order = placed(list(headers.values()))
    files = list(headers)
    modality = first.get("Modality")
    notes = (
        Doubt(
            "other-modality",
            f"The DICOM header says that this is {modality}, not ultrasound",
            "check that it is the right scan",
        ),
    )
    return replace(
        raster,
        array=np.stack([frames[index] for index in order]),
        notes=notes if modality in _OTHER_MODALITIES else (),
        patient_id=str(first.get("PatientID") or "").strip() or None,
        sources=tuple(files[index] for index in order) if len(files) > 1 else tuple(files),
    )


def read_header(file: Path) -> Dataset:
    """All of a DICOM file but its pixels."""
    if not is_dicom_file(file):
        raise Refusal(
            "unread-format",
            f"{file.name} is corrupt, or in no format that can be read",
            "use DICOM, NRRD, NIfTI, MetaImage, PNG, JPEG, TIFF or BMP",
        )
    return pydicom.dcmread(file, stop_before_pixels=True, force=True)


def is_dicom_file(file: Path) -> bool:
    """By its first bytes, whatever its name."""
    with file.open("rb") as stream:
        return stream.read(2) == _BARE_START or is_dicom(file)


def _series_files(folder: Path) -> list[Path]:
    """The DICOM files of a folder, or of the one folder that an export has wrapped them in."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [
        entry
        for entry in entries
        if entry.is_file() and entry.name.upper() != "DICOMDIR"
        if entry.suffix.lower() == ".dcm" or is_dicom_file(entry)
    ]
    folders = [entry for entry in entries if entry.is_dir()]
    if not files and len(folders) == 1:
        return _series_files(folders[0])
    if not files:
        raise Refusal(
            "no-image", f"The folder {folder} holds no DICOM files", "choose one series' folder, or one file"
        )
    return files


def _one_series(folder: Path, headers: dict[Path, Dataset]) -> dict[Path, Dataset]:
    """The images, without reports, segmentations of them, and second copies."""
    images: dict[Path, Dataset] = {}
    seen: dict[str, Path] = {}
    for file, header in headers.items():
        sop_class = UID(header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID") or "")
        if "Rows" not in header and (not sop_class or "Image" in sop_class.name):
            raise Refusal(
                "corrupt", f"{file.name} in {folder.name} is truncated or corrupt", "copy the series again"
            )
        twin = seen.setdefault(header.get("SOPInstanceUID", ""), file)
        copy = twin != file and filecmp.cmp(twin, file, shallow=False)
        if "Rows" in header and header.get("Modality") != "SEG" and not copy:
            images[file] = header
    if not images:
        raise Refusal(
            "no-image", f"The folder {folder} holds no DICOM images", "choose one series' folder, or one file"
        )
    series = {header.get("SeriesInstanceUID") for header in images.values()}
    if len(series) > 1:
        raise Refusal(
            "several-series",
            f"The folder {folder} holds {len(series)} DICOM series",
            "put one in a folder of its own",
        )
    forms = {(header.Rows, header.Columns, header.get("SamplesPerPixel")) for header in images.values()}
    if len(images) > 1 and (len(forms) > 1 or max(map(frame_count, images.values())) > 1):
        raise Refusal(
            "several-pictures",
            f"The folder {folder} holds separate pictures or clips, not slices",
            "choose one file",
        )
    return images


def _frames(file: Path) -> Array:
    """(frames, rows, columns, channels): grey that is brighter for more echo, or red, green and blue."""
    dataset = pydicom.dcmread(file, force=True)
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian).value
    shape = (frame_count(dataset), dataset.Rows, dataset.Columns, -1)
    try:
        decodable = get_decoder(syntax).is_available
    except NotImplementedError as error:
        raise Refusal(
            "unread-format", f"{file.name} is compressed as {syntax.name}", "export it uncompressed"
        ) from error
    if not decodable or (syntax == JPEGExtended12Bit and dataset.BitsStored > 8):  # pillow lacks these JPEGs
        with quiet_itk() as sitk:
            return sitk.GetArrayFromImage(sitk.ReadImage(str(file), imageIO="GDCMImageIO")).reshape(shape)
    pixels = pixel_array(dataset, allow_excess_frames=False)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False).reshape(shape)
    slope, intercept = (
        np.array(
            [
                frame_value(dataset, n, "PixelValueTransformationSequence", name) or plain
                for n in range(shape[0])
            ],
            np.float32,
        ).reshape(-1, 1, 1, 1)
        for name, plain in (("RescaleSlope", 1), ("RescaleIntercept", 0))
    )
    if (slope != 1).any() or intercept.any():
        pixels = pixels * slope + intercept
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        return (1 << dataset.BitsStored) - 1 - pixels if pixels.dtype.kind == "u" else -1 - pixels
    return pixels
