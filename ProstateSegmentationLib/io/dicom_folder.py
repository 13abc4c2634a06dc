"""The one series of images in a folder or on a disc, and whether all of it is there."""

import filecmp
import re
from collections.abc import Iterator
from pathlib import Path

from pydicom import Dataset

from ..doubts import Doubt, Refusal
from .dicom_geometry import frame_count, placed
from .dicom_header import PREFIX_END, is_dicom_file, lacks_its_image, read_header
from .raster import corrupt

OTHER_MODALITIES = ("CT", "MR", "PT", "NM", "CR", "DX", "MG", "XA")
NOT_SCANS = ("SEG", "RTDOSE", "RTIMAGE")  # they have pixels, and planning systems export them beside a series
_COUNTS = ("NumberOfSeriesRelatedInstances", "ImagesInAcquisition", "NumberOfSlices")
_PLACES = ("ImagePositionPatient", "SliceLocation", "SpacingBetweenSlices", "SliceThickness")
_DEEPEST = 8  # as DICOM allows on a disc
_Headers = dict[Path, Dataset]


def one_series(folder: Path, series_uid: str | None = None) -> _Headers:
    """The headers of its images, without plans, doses, outlines, reports and second copies.

    The folder's own images count or, if it has none, those in the folders beneath it. Ultrasound is taken
    before the same patient's other images.
    """
    images: _Headers = {}
    ultrasound: dict[str, Path] = {}
    for file, header in _images(folder, series_uid):
        images[file] = header
        if header.get("Modality") not in OTHER_MODALITIES:
            ultrasound.setdefault(header.get("SeriesInstanceUID", ""), file)
        if len(ultrasound) > 1 and file.parent != folder:  # a whole archive need not be gone through
            break
    if not images:
        raise Refusal(
            "no-image", f"The folder {folder} holds no DICOM images", "choose one series' folder, or one file"
        )
    if len(ultrasound) == 1 and not _several_patients(images):
        images = {file: h for file, h in images.items() if h.get("SeriesInstanceUID", "") in ultrasound}
    series = {header.get("SeriesInstanceUID"): file.parent for file, header in images.items()}
    if len(places := sorted(set(series.values()))) > 1:
        names = " and ".join(str(place.relative_to(folder)) for place in places[:2])
        cause = f"The folder {folder} holds several DICOM series, such as in {names}"
        raise Refusal("several-series", cause, "choose the folder of one")
    if len(series) > 1:
        cause = f"The folder {places[0]} holds {len(series)} DICOM series"
        raise Refusal("several-series", cause, "put one in a folder of its own")
    if _several_patients(images):
        cause = (
            f"The images of the series in {folder} are of more than one patient, as their IDs or names differ"
        )
        raise Refusal("two-patients", cause, "export this patient's series again, into an empty folder")
    forms = {(header.Rows, header.Columns, header.get("SamplesPerPixel")) for header in images.values()}
    if len(images) > 1 and (len(forms) > 1 or max(map(frame_count, images.values())) > 1):
        cause = f"The folder {folder} holds separate pictures or clips, not slices"
        raise Refusal("several-pictures", cause, "choose one file")
    return images


def _images(folder: Path, series_uid: str | None, depth: int = 0) -> Iterator[tuple[Path, Dataset]]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    seen: dict[str, Path] = {}
    for file in entries:
        if not file.is_file() or _is_directory_record(file):
            continue
        if file.suffix.lower() != ".dcm" and not is_dicom_file(file):
            continue
        header = read_header(file)
        if series_uid and header.get("SeriesInstanceUID", series_uid) != series_uid:
            continue
        if lacks_its_image(header):
            raise corrupt(file, "its header breaks off")
        if "Rows" in header and header.get("Modality") not in NOT_SCANS:
            twin = seen.setdefault(header.get("SOPInstanceUID", ""), file)
            if twin == file or not filecmp.cmp(twin, file, shallow=False):
                yield file, header
    if depth or not seen:
        for below in entries:
            if below.is_dir() and not below.is_symlink() and depth < _DEEPEST:
                yield from _images(below, series_uid, depth + 1)


def _is_directory_record(file: Path) -> bool:
    return file.stem.upper() == "DICOMDIR"


def _several_patients(images: _Headers) -> bool:
    return any(
        len({str(header.get(name) or "").strip("^ ").casefold() for header in images.values()} - {""}) > 1
        for name in ("PatientID", "PatientName")
    )


def incompleteness(images: _Headers) -> tuple[Doubt, ...]:
    """What shows that a copy of the series stopped early. Slices missing at an end leave no gap."""
    (file, first), count = next(iter(images.items())), len(images)
    numbers = sorted(int(h.InstanceNumber) for h in images.values() if h.get("InstanceNumber") is not None)
    stated = max(*(int(first.get(name) or 0) for name in _COUNTS), _listed_beside(file, first))
    if stated > count:
        sign = f"it has {stated} images, and only {count} are here"
    elif len(set(numbers)) == count and numbers[0] > 1:
        sign = f"the images are numbered from {numbers[0]}"
    elif stubs := _stubs(images):
        sign = f"{stubs[0].name} is empty"
    else:
        return ()
    cause = f"The DICOM series seems to be incomplete, as {sign}, so part of the gland may be missing"
    return (Doubt("incomplete-series", cause, "copy the whole series again"),)


def _stubs(images: _Headers) -> list[Path]:
    """Files named as the images are, which a copy made and never filled."""
    names = {re.sub(r"\d+", "0", file.name) for file in images}
    others = (file for file in next(iter(images)).parent.iterdir() if file not in images and file.is_file())
    stubs = []
    for file in sorted(file for file in others if re.sub(r"\d+", "0", file.name) in names):
        with file.open("rb") as stream:
            stubs += [] if any(stream.read(PREFIX_END)) else [file]
    return stubs


def _listed_beside(image: Path, header: Dataset) -> int:
    """How many images of this series the disc's DICOMDIR lists, if there is one in a folder above them."""
    for folder in image.parents[:_DEEPEST]:
        index = folder / "DICOMDIR"
        if index.is_file() and is_dicom_file(index):
            series, count = None, 0
            for record in read_header(index).get("DirectoryRecordSequence") or ():
                series = record.get("SeriesInstanceUID", series)
                count += series == header.get("SeriesInstanceUID") and "ReferencedFileID" in record
            return count
    return 0


def slices_with(file: Path) -> int:
    """How many slices the volume has of which this file is one; 0 if it is no such slice."""
    header = read_header(file) if is_dicom_file(file) else Dataset()
    in_space = any(header.get(name) is not None for name in _PLACES)
    if not in_space or frame_count(header) > 1:
        return 0
    try:
        headers = list(one_series(file.parent, header.get("SeriesInstanceUID")).values())
    except Refusal:
        return 0
    try:
        kind = placed(headers)[0].kind
    except Refusal as refusal:
        kind = "volume" if refusal.doubt.code == "missing-slices" else "cine"
    sliced = kind == "volume" or (kind is None and bool(header.get("SliceThickness")))
    return len(headers) if sliced and len(headers) > 2 else 0
