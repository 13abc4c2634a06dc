"""What every DICOM file that we write has in common."""

from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

from .. import __version__
from ..arrays import Array, Point, unit
from ..structures import Code
from .earlier import PROGRAM

# The standard asks for these even when they are empty, and anonymisers remove them all the same.
_PATIENT_AND_STUDY = (
    "PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID", "StudyDate",
    "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName",
)  # fmt: skip
_WHERE_GIVEN = ("IssuerOfPatientID", "StudyDescription")


def item(**attributes: Any) -> Dataset:
    """A dataset of these attributes, by their keywords."""
    made = Dataset()
    for keyword, value in attributes.items():
        setattr(made, keyword, value)
    return made


def coded(code: Code) -> list[Dataset]:
    """A code sequence."""
    return [item(CodeValue=code.value, CodingSchemeDesignator=code.scheme, CodeMeaning=code.meaning)]


def decimals(values: Point) -> list[str]:
    """A decimal string holds 16 characters."""
    return [f"{value + 0.0:.9g}" for value in values]


def orientation(index_to_lps: Array) -> list[str]:
    """Image Orientation (Patient)."""
    return decimals(unit(index_to_lps[:3, :2].T).ravel())


def new_instance(study: Dataset, sop_class: str, **attributes: Any) -> Dataset:
    """The first instance of a new series, under the patient and in the study that ``study`` names."""
    return item(
        SpecificCharacterSet="ISO_IR 192",  # UTF-8 holds every name, whatever the source's character set
        SOPClassUID=sop_class,
        SOPInstanceUID=generate_uid(None),
        SeriesInstanceUID=generate_uid(None),
        InstanceNumber=1,
        Manufacturer=PROGRAM,
        ManufacturerModelName=PROGRAM,
        SoftwareVersions=__version__,
        DeviceSerialNumber="0",
        PositionReferenceIndicator="",
        **{name: str(study.get(name) or "") for name in _PATIENT_AND_STUDY},
        **{name: str(study.get(name)) for name in _WHERE_GIVEN if study.get(name)},
        **attributes,
    )


def grey_pixels(shape: tuple[int, ...], bits: int) -> dict[str, Any]:
    """The attributes that describe unsigned pixels in frames of that (rows, columns) shape."""
    depth = {"BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1, "PixelRepresentation": 0}
    grey = {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2"}
    return {"Rows": shape[0], "Columns": shape[1], **grey, **depth}


def now(prefix: str) -> dict[str, str]:
    """The attributes such as ContentDate and ContentTime."""
    moment = datetime.now()
    return {f"{prefix}Date": f"{moment:%Y%m%d}", f"{prefix}Time": f"{moment:%H%M%S}"}


def save(dataset: Dataset, path: Path, syntax: str = ExplicitVRLittleEndian) -> None:
    """Encoded in memory first, because pydicom rewords the errors of a full disk."""
    dataset.file_meta = FileMetaDataset(item(TransferSyntaxUID=syntax))
    encoded = BytesIO()
    dataset.save_as(encoded, enforce_file_format=True)
    path.write_bytes(encoded.getbuffer())
