"""DICOM SEG: each structure as a binary segment on the images' own slices."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.uid import SegmentationStorage, generate_uid

from .. import __version__
from ..result import Result
from ..structures import Code, Colour, Structure
from .dicom_images import Images
from .dicom_objects import coded, decimals, grey_pixels, item, new_instance, now, orientation, save
from .earlier import PROGRAM
from .outputs import structures_of

_DERIVATION = Code("DCM", "113076", "Segmentation")
_PURPOSE = Code("DCM", "121322", "Source image for image processing operation")
_FAMILY = Code("DCM", "123110", "Artificial Intelligence")
_RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def write_dicom_seg(result: Result, images: Images, path: Path) -> None:
    """In the images' study and under their patient."""
    structures = structures_of(result)
    masks = [images.arranged(structure.mask) for structure in structures]
    # The gland's empty slices are kept, so that readers rebuild the images' whole grid.
    frames = [(n, k) for n, mask in enumerate(masks) for k, plane in enumerate(mask) if not n or plane.any()]
    source, (down_mm, across_mm, gap_mm) = images.header, images.spacing_mm
    measures = item(PixelSpacing=decimals([down_mm, across_mm]))
    measures.SliceThickness = measures.SpacingBetweenSlices = decimals([gap_mm])
    plane = item(ImageOrientationPatient=orientation(images.index_to_lps))
    instances = {each.ReferencedSOPInstanceUID: each.ReferencedSOPClassUID for each in images.references}
    series = item(
        SeriesInstanceUID=source.SeriesInstanceUID,
        ReferencedInstanceSequence=[
            item(ReferencedSOPClassUID=kind, ReferencedSOPInstanceUID=uid) for uid, kind in instances.items()
        ],
    )
    made = new_instance(
        source,
        SegmentationStorage,
        Modality="SEG",
        ImageType=["DERIVED", "PRIMARY"],
        SeriesNumber=300,
        SeriesDescription="Prostate (research use only)",
        BodyPartExamined="PROSTATE",
        # A still has no frame of reference, and readers take no segmentation without one.
        FrameOfReferenceUID=source.get("FrameOfReferenceUID") or generate_uid(None),
        ContentLabel="PROSTATE",
        ContentDescription="",
        ContentCreatorName="",
        SegmentationType="BINARY",
        SegmentSequence=[_segment(n + 1, structure, result) for n, structure in enumerate(structures)],
        ReferencedSeriesSequence=[series],
        SharedFunctionalGroupsSequence=[
            item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[plane])
        ],
        PerFrameFunctionalGroupsSequence=[_frame(n + 1, k, images) for n, k in frames],
        NumberOfFrames=len(frames),
        LossyImageCompression="01" if source.get("LossyImageCompression") == "01" else "00",
        **grey_pixels(masks[0].shape[1:], 1),
        **now("Content"),
        **_dimensions(),
    )
    bits = np.packbits(np.stack([masks[n][k] > 0 for n, k in frames]), bitorder="little")
    made.add_new("PixelData", "OB", bits.tobytes())
    save(made, path)


def _segment(number: int, structure: Structure, result: Result) -> Dataset:
    made = item(
        SegmentNumber=number,
        SegmentLabel=structure.name,
        SegmentedPropertyCategoryCodeSequence=coded(structure.term.category),
        SegmentedPropertyTypeCodeSequence=coded(structure.term.type),
        SegmentAlgorithmType="SEMIAUTOMATIC" if structure.computed else "MANUAL",
        RecommendedDisplayCIELabValue=_cielab(structure.term.colour),
    )
    if structure.computed:
        made.SegmentAlgorithmName = PROGRAM
    if number == 1:
        made.SegmentationAlgorithmIdentificationSequence = [
            item(
                AlgorithmFamilyCodeSequence=coded(_FAMILY),
                AlgorithmName=PROGRAM,
                AlgorithmVersion=__version__,
                AlgorithmParameters=f"method={result.method},preset={result.preset}",
            )
        ]
    return made


def _frame(number: int, k: int, images: Images) -> Dataset:
    source = item(PurposeOfReferenceCodeSequence=coded(_PURPOSE), SpatialLocationsPreserved="YES")
    source.update(images.references[k])
    return item(
        DerivationImageSequence=[
            item(SourceImageSequence=[source], DerivationCodeSequence=coded(_DERIVATION))
        ],
        FrameContentSequence=[item(DimensionIndexValues=[number, k + 1])],
        PlanePositionSequence=[item(ImagePositionPatient=images.position(k))],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=number)],
    )


def _dimensions() -> dict[str, list[Dataset]]:
    """Frames are ordered by segment, and then by position."""
    uid = generate_uid(None)
    pointers = {
        "ReferencedSegmentNumber": "SegmentIdentificationSequence",
        "ImagePositionPatient": "PlanePositionSequence",
    }
    return {
        "DimensionOrganizationSequence": [item(DimensionOrganizationUID=uid)],
        "DimensionIndexSequence": [
            item(
                DimensionOrganizationUID=uid,
                DimensionIndexPointer=Tag(name),
                FunctionalGroupPointer=Tag(group),
            )
            for name, group in pointers.items()
        ],
    }


def _cielab(colour: Colour) -> list[int]:
    """An sRGB colour as DICOM scales CIELab, to 16 bits."""
    rgb = np.divide(colour, 255)
    xyz = _RGB_TO_XYZ @ np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    relative = xyz / _RGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(relative > 0.008856, np.cbrt(relative), 7.787 * relative + 16 / 116)
    shares = (116 * y - 16) / 100, (500 * (x - y) + 128) / 255, (200 * (y - z) + 128) / 255
    return [round(0xFFFF * share) for share in shares]
