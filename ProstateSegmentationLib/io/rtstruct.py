"""DICOM RTSTRUCT: each structure as smooth closed contours on the images' own slices."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from ..arrays import Array, transform
from ..doubts import Refusal, Remedy
from ..result import Result
from ..structures import Structure
from .dicom_images import Images
from .dicom_objects import coded, item, new_instance, now, save
from .outputs import structures_of
from .slice_contours import slice_contours

_STUDY_CLASS = "1.2.840.10008.3.1.2.3.1"  # Detached Study Management: retired, and what importers look for


def write_rtstruct(result: Result, images: Images, path: Path) -> None:
    """In the images' study and frame of reference, and under their patient."""
    if not result.mask.any():
        raise Refusal("no-gland", "There is no gland to write as an RTSTRUCT", Remedy.CLICK)
    source, numbered = images.header, list(enumerate(structures_of(result), 1))
    series = item(SeriesInstanceUID=source.SeriesInstanceUID, ContourImageSequence=images.references)
    study = item(
        ReferencedSOPClassUID=_STUDY_CLASS,
        ReferencedSOPInstanceUID=source.StudyInstanceUID,
        RTReferencedSeriesSequence=[series],
    )
    frame = source.FrameOfReferenceUID
    made = new_instance(
        source,
        RTStructureSetStorage,
        Modality="RTSTRUCT",
        SeriesNumber=301,
        SeriesDescription="Prostate (research use only)",
        OperatorsName="",
        FrameOfReferenceUID=frame,
        StructureSetLabel="Prostate",
        ApprovalStatus="UNAPPROVED",
        ReferencedFrameOfReferenceSequence=[
            item(FrameOfReferenceUID=frame, RTReferencedStudySequence=[study])
        ],
        StructureSetROISequence=[
            item(
                ROINumber=number,
                ROIName=structure.name,
                ReferencedFrameOfReferenceUID=frame,
                ROIGenerationAlgorithm="SEMIAUTOMATIC" if structure.computed else "MANUAL",
            )
            for number, structure in numbered
        ],
        ROIContourSequence=[_contours(number, structure, images) for number, structure in numbered],
        RTROIObservationsSequence=[
            item(
                ObservationNumber=number,
                ReferencedROINumber=number,
                RTROIIdentificationCodeSequence=coded(structure.term.type),
                RTROIInterpretedType=structure.term.role,
                ROIInterpreter="",
            )
            for number, structure in numbered
        ],
        **now("StructureSet"),
    )
    save(made, path, ImplicitVRLittleEndian)  # an explicit VR has no room for a long contour


def _contours(number: int, structure: Structure, images: Images) -> Dataset:
    contours = [
        _contour(transform(images.index_to_lps, np.insert(ij, 2, k, axis=1)), images.references[k])
        for k, ij in slice_contours(images.arranged(structure.mask))
    ]
    return item(
        ReferencedROINumber=number, ROIDisplayColor=list(structure.term.colour), ContourSequence=contours
    )


def _contour(points_lps: Array, image: Dataset) -> Dataset:
    made = item(
        ContourImageSequence=[image],
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(points_lps),
    )
    text = b"\\".join([b"%.4f"] * points_lps.size) % tuple(points_lps.ravel().tolist())
    # As bytes, since pydicom takes seconds to check so many numbers. An implicit VR is not written.
    made.add_new("ContourData", "OB", text + b" " * (len(text) % 2))
    return made
