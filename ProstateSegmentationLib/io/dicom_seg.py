"""DICOM SEG, through highdicom, referring to the frames that the scan was read from."""

from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.coding import Code

from .. import __version__
from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from .dicom_file import is_dicom_file, read_header
from .dicom_geometry import frame_value, placed
from .label_file import COLOUR

_PROGRAM = "ProstateSegmentation"
_REMEDY = "write a .nrrd labelmap instead"
_MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate",
    "StudyTime",
)  # fmt: skip


def write_dicom_seg(result: Result, scan: Scan, path: Path) -> None:
    """One binary segment, in the source's study and under its patient."""
    if not scan.sources or not all(source.is_file() and is_dicom_file(source) for source in scan.sources):
        raise Refusal(f"A DICOM SEG must refer to DICOM images, and this scan is not from any: {_REMEDY}.")
    headers = [read_header(source) for source in scan.sources]
    raster, order = placed(headers)
    in_patient = frame_value(headers[0], 0, "PlanePositionSequence", "ImagePositionPatient") is not None
    if len(order) > 1 and (scan.kind == "cine" or not in_patient or "FrameOfReferenceUID" not in headers[0]):
        raise Refusal(f"A DICOM SEG cannot refer to frames that have no position in the patient: {_REMEDY}.")
    axes = [0, 1, 2, 3] if len(order) > 1 else [0, 1, 3]
    grids = [raster.index_to_lps, *(region.index_to_lps for region in raster.regions)]
    same = any(
        np.allclose(grid[:, axes], result.index_to_lps[:, axes], rtol=2e-3, atol=1e-4) for grid in grids
    )
    if not same or result.mask.size != len(order) * headers[0].Rows * headers[0].Columns:
        raise Refusal(
            f"A DICOM SEG takes its source's geometry, which is not the scale that was used: {_REMEDY}."
        )
    measures = _pixel_measures(result, headers[0], len(order))
    for header in headers:
        for name in _MAY_BE_EMPTY:  # anonymisers remove what the standard only lets them empty
            header.setdefault(name, "")
        for element in measures[0]:  # highdicom asks the source for these even when it is given them
            header.add(element)
    frames = (result.mask > 0).reshape(-1, *result.mask.shape[-2:])[np.argsort(order)]
    try:
        segmentation = hd.seg.Segmentation(
            source_images=headers,
            pixel_array=frames,
            segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
            segment_descriptions=[_description(result)],
            series_instance_uid=hd.UID(),
            series_number=300,
            sop_instance_uid=hd.UID(),
            instance_number=1,
            manufacturer=_PROGRAM,
            manufacturer_model_name=_PROGRAM,
            software_versions=__version__,
            device_serial_number="0",
            series_description="Prostate (research use only)",
            content_label="PROSTATE",
            pixel_measures=measures,
            omit_empty_frames=False,  # so that readers rebuild the source's whole grid
        )
    except (AttributeError, KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise Refusal(
            f"A DICOM SEG cannot refer to this source ({str(error).rstrip('.')}): {_REMEDY}."
        ) from error
    segmentation.save_as(path)


def _description(result: Result) -> hd.seg.SegmentDescription:
    algorithm = hd.AlgorithmIdentificationSequence(
        name=_PROGRAM,
        family=Code("123110", "DCM", "Artificial Intelligence"),
        version=__version__,
        parameters={"method": result.method, "preset": result.preset},
    )
    return hd.seg.SegmentDescription(
        segment_number=1,
        segment_label="Prostate",
        segmented_property_category=Code("123037004", "SCT", "Anatomical Structure"),
        segmented_property_type=Code("41216001", "SCT", "Prostate"),
        algorithm_type=hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        algorithm_identification=algorithm,
        display_color=hd.color.CIELabColor.from_rgb(*COLOUR),
    )


def _pixel_measures(result: Result, header: Dataset, count: int) -> hd.PixelMeasuresSequence:
    """From our grid, since the source may hold its scale in an ultrasound region or give no thickness."""
    across, down, through = result.index_to_lps[:3, :3].T
    normal = np.cross(across, down)
    gap_mm = float(abs(through @ normal) / np.linalg.norm(normal))
    thickness_mm = frame_value(header, 0, "PixelMeasuresSequence", "SliceThickness") if count == 1 else gap_mm
    return hd.PixelMeasuresSequence(
        [float(np.linalg.norm(down)), float(np.linalg.norm(across))],
        slice_thickness=float(thickness_mm or gap_mm),
        spacing_between_slices=gap_mm if count > 1 else None,
    )
