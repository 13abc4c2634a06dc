"""DICOM, through pydicom: one frame, a multi-frame file, or a folder that holds one series."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.pixels.utils import get_expected_length
from pydicom.uid import ImplicitVRLittleEndian, JPEGExtended12Bit

from ..arrays import Array
from ..doubts import Doubt, Refusal
from .dicom_folder import NOT_SCANS, OTHER_MODALITIES, incompleteness, one_series
from .dicom_geometry import frame_count, frame_value, placed
from .dicom_header import lacks_its_image, read_dataset, read_header, sop_class
from .dicom_vendors import screenshot_note
from .itk_file import quiet_itk
from .raster import Raster, check_size, corrupt, outline_refusal


def read_dicom(path: Path, series_uid: str | None = None) -> Raster:
    """The frames in order along their axis, with what the headers say of their place and scale."""
    headers = one_series(path, series_uid) if path.is_dir() else {path: read_header(path)}
    files, first = list(headers), next(iter(headers.values()))
    modality = first.get("Modality")
    _check_is_image(first, files[0])
    check_size([first.Columns, first.Rows, sum(map(frame_count, headers.values()))])
    frames: list[Array] = []
    notes = list(incompleteness(headers) if len(files) > 1 else ())
    for file in files:
        dataset = read_dataset(file)
        frames += list(_frames(dataset, file))
    try:
        raster, order = placed(list(headers.values()))
    except Refusal as refusal:
        raise outline_refusal(path) if modality == "SEG" else refusal from None
    if modality in OTHER_MODALITIES + NOT_SCANS:
        cause = f"The DICOM header says that this is {modality}, not ultrasound"
        notes.append(Doubt("other-modality", cause, "check that it is the right scan"))
    if screenshot := screenshot_note(dataset):
        notes.append(screenshot)
        raster = replace(raster, unscaled=raster.unscaled and f"{screenshot.cause}. {raster.unscaled}")
    return replace(
        raster,
        array=np.stack([frames[index] for index in order]),
        outline=modality == "SEG",
        notes=(*raster.notes, *notes),
        patient_id=str(first.get("PatientID") or "").strip() or None,
        sources=tuple(files[index] for index in order) if len(files) > 1 else tuple(files),
    )


def _check_is_image(header: Dataset, file: Path) -> None:
    if header.get("Modality") == "RTSTRUCT":
        raise outline_refusal(file, "a structure set")
    if lacks_its_image(header):
        raise corrupt(file, "its header breaks off")
    if "Rows" not in header:
        what = sop_class(header).name.removesuffix(" Storage") or header.get("Modality")
        raise Refusal(
            "no-image", f"{file.name} holds no image ({what})", "choose an image file, or its folder"
        )


def _frames(dataset: Dataset, file: Path) -> Array:
    """(frames, rows, columns, channels): grey that is brighter for more echo, or red, green and blue."""
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian).value
    try:
        decodable = get_decoder(syntax).is_available
    except NotImplementedError as error:
        cause = f"{file.name} is compressed as {syntax.name}"
        raise Refusal("unread-format", cause, "export it uncompressed") from error
    stored = dataset.get("PixelData") or dataset.get("FloatPixelData") or dataset.get("DoubleFloatPixelData")
    if not stored or (not syntax.is_encapsulated and len(stored) < get_expected_length(dataset)):
        raise corrupt(file, "it holds fewer pixels than its header says")
    shape = (frame_count(dataset), dataset.Rows, dataset.Columns, -1)
    if not decodable or (syntax == JPEGExtended12Bit and dataset.BitsStored > 8):  # pillow lacks these JPEGs
        with quiet_itk() as sitk:
            return sitk.GetArrayFromImage(sitk.ReadImage(str(file), imageIO="GDCMImageIO")).reshape(shape)
    if syntax.is_encapsulated and "PlanarConfiguration" in dataset:
        dataset.PlanarConfiguration = 0  # the stream decides, and decoders that give planes say so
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
