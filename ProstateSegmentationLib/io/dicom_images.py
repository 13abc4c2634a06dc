"""The images that a DICOM SEG or RTSTRUCT refers to: the scan's own, or a series derived from its pixels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import UID, UltrasoundImageStorage

from .. import measure
from ..arrays import Array, homogeneous, transform, unit
from ..doubts import Doubt, Refusal
from ..result import Result
from ..scan import Scan
from .dicom_geometry import frame_count, frame_value, placed
from .dicom_header import is_dicom_file, read_header
from .dicom_objects import decimals, grey_pixels, item, new_instance, orientation, save

_NEEDED = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
_CENTIMETRES, _PLANE, _TISSUE = 3, 1, 1  # an ultrasound region's codes
_NO_IDENTITY = Doubt(
    "no-identity",
    "The scan names no patient, so the DICOM files name none",
    "give the patient's ID and name, or assign the patient on import",
)


@dataclass(frozen=True, eq=False)
class Images:
    """Parallel slices, counted by their own k.

    header: any one slice's, for the patient, the study, the series and the frame of reference.
    references: for each slice, the item by which another file refers to it.
    axes, flips: which of the result's i, j and k each of the slices' is, and which of them run backwards.
    """

    header: Dataset
    references: list[Dataset]
    index_to_lps: Array
    axes: tuple[int, ...] = (0, 1, 2)
    flips: tuple[bool, ...] = (False, False, False)
    notes: list[Doubt] = field(default_factory=list)

    def arranged(self, array: Array) -> Array:
        """A view, as (slice, row, column), of an array that is shaped as the result's mask."""
        ijk = array.reshape(-1, *array.shape[-2:]).T.transpose(self.axes)
        return np.flip(ijk, tuple(np.flatnonzero(self.flips))).T

    @property
    def spacing_mm(self) -> list[float]:
        """Between rows, between columns and between slices, which is DICOM's order."""
        across, down, through = self.index_to_lps[:3, :3].T
        gap_mm = abs(through @ unit(np.cross(across, down)))
        return [float(np.linalg.norm(down)), float(np.linalg.norm(across)), float(gap_mm)]

    def position(self, k: int) -> list[str]:
        """Image Position (Patient)."""
        return decimals(transform(self.index_to_lps, [0, 0, k]))


def images_for(result: Result, scan: Scan, patient: tuple[str, str], folder: Path) -> Images:
    """The source's images if they lie where the result does. Otherwise a series, written into the folder."""
    from_dicom = all(source.is_file() and is_dicom_file(source) for source in scan.sources)
    headers = [read_header(source) for source in scan.sources] if from_dicom else []
    study = _identified(headers[0] if headers else Dataset(), *patient)
    # Images under no name are no pair for a file that has one.
    renamed = bool(headers) and study is not headers[0]
    references = _references(headers, result) if headers and not renamed else None
    images = (
        Images(study, references, result.index_to_lps) if references else _derive(result, scan, study, folder)
    )
    if not study.get("PatientID") and not study.get("PatientName"):
        images.notes.append(_NO_IDENTITY)
    return images


def _identified(header: Dataset, patient_id: str, name: str) -> Dataset:
    """The header itself, or a copy with what the user has added. What it says already is never overruled."""
    added = {}
    for keyword, given in (("PatientID", patient_id.strip()), ("PatientName", name.strip())):
        if len(given.encode()) > 64 or "\\" in given or not given.isprintable():
            cause = "DICOM cannot hold that patient ID or name"
            raise Refusal("bad-identity", cause, "give at most 64 characters, and no backslash")
        if given and header.get(keyword) and header.get(keyword) != given:
            cause = "The scan's DICOM files name another patient than the one given"
            raise Refusal("other-patient", cause, "check the scan, or give no ID and no name")
        if given and not header.get(keyword):
            added[keyword] = given
    if not added:
        return header
    kept = {keyword: header.get(keyword) for keyword in header.dir("Patient")}
    return item(**kept | added)


def _references(headers: Sequence[Dataset], result: Result) -> list[Dataset] | None:
    """For each k. None unless every reader would put those images where the result lies."""
    first, count = headers[0], len(result.mask) if result.mask.ndim == 3 else 1
    if not all(header.get(name) for header in headers for name in _NEEDED):
        return None
    if count > 1 and not (
        first.get("FrameOfReferenceUID")
        and frame_value(first, 0, "PlanePositionSequence", "ImagePositionPatient") is not None
        and frame_value(first, 0, "PlaneOrientationSequence", "ImageOrientationPatient") is not None
    ):
        return None
    try:
        raster, order = placed(headers)
    except Refusal:  # slices that were read only because the user gave their step
        return None
    axes = [0, 1, 2, 3] if count > 1 else [0, 1, 3]
    grids = [raster.index_to_lps, *(region.index_to_lps for region in raster.regions)]
    same = any(
        np.allclose(grid[:, axes], result.index_to_lps[:, axes], rtol=2e-3, atol=1e-4) for grid in grids
    )
    if not same or (len(order), first.Rows, first.Columns) != (count, *result.mask.shape[-2:]):
        return None
    frames = [(header, n) for header in headers for n in range(frame_count(header))]
    return [_reference(*frames[index]) for index in order]


def _reference(header: Dataset, frame: int = 0) -> Dataset:
    made = item(ReferencedSOPClassUID=header.SOPClassUID, ReferencedSOPInstanceUID=header.SOPInstanceUID)
    if frame_count(header) > 1:
        made.ReferencedFrameNumber = frame + 1
    return made


def _derive(result: Result, scan: Scan, study: Dataset, folder: Path) -> Images:
    """Write the scan's own pixels as a series of ultrasound slices."""
    images = _upright(result, scan)
    if abs(np.dot(*unit(images.index_to_lps[:3, :2].T))) > 1e-3:
        cause = "This scan's rows and columns are not at right angles, as DICOM's must be"
        raise Refusal("unsuited-format", cause, "write a .seg.nrrd")
    pixels = np.ascontiguousarray(images.arranged(_eight_bit(scan.pixels)))
    # The same scan always becomes the same series, so that files written at different times share it.
    digest = hashlib.sha256(pixels.data)
    whose = [str(study.get(name) or "") for name in ("PatientID", "PatientName", "StudyInstanceUID")]
    digest.update(repr((pixels.shape, images.index_to_lps.round(4).tolist(), whose)).encode())

    def uid(part: object) -> UID:
        return UID(
            f"2.25.{int.from_bytes(hashlib.sha256(digest.digest() + str(part).encode()).digest()[:16])}"
        )

    header = _slice_header(study, images, pixels.shape[1:])
    header.StudyInstanceUID = header.StudyInstanceUID or uid("study")
    header.SeriesInstanceUID, header.FrameOfReferenceUID = uid("series"), uid("frame")
    folder.mkdir()
    references = []
    for k, plane in enumerate(pixels):
        header.SOPInstanceUID, header.InstanceNumber = uid(k), k + 1
        header.ImagePositionPatient = images.position(k)
        header.add_new("PixelData", "OB", plane.tobytes())
        save(header, folder / f"US{k + 1:04d}.dcm")
        references.append(_reference(header))
    cause = f"The scan has no DICOM slices to refer to, so it was written as a series, to {folder.name}"
    note = Doubt("derived-series", cause, "import the two together")
    return Images(header, references, images.index_to_lps, images.axes, images.flips, [note])


def _upright(result: Result, scan: Scan) -> Images:
    """A volume's axial slices as a planning system expects them: in the patient's true axes, probe down."""
    if scan.kind != "volume":
        return Images(Dataset(), [], result.index_to_lps)
    grid = homogeneous(result.to_patient) @ result.index_to_lps
    through = measure.axial_axis(result.index_to_lps, result.to_patient)
    directions = unit(grid[:3, :3].T)
    axes = (*sorted({0, 1, 2} - {through}, key=lambda axis: -abs(directions[axis, 0])), through)
    flips = directions[axes, range(3)] < 0
    corner = np.zeros(3)
    corner[list(axes)] = flips * (scan.size[list(axes)] - 1)
    index_to_lps = homogeneous(grid[:3, axes] * np.where(flips, -1, 1), transform(grid, corner))
    return Images(Dataset(), [], index_to_lps, axes, tuple(flips))


def _eight_bit(pixels: Array) -> Array:
    """An ultrasound image has 8 bits."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = float(pixels.min()), float(pixels.max())
    return np.rint((pixels.astype(np.float32) - low) * (255 / (high - low or 1))).astype(np.uint8)


def _slice_header(study: Dataset, images: Images, shape: tuple[int, ...]) -> Dataset:
    """An ultrasound image, with the attributes of CT that stepper systems add to place their slices."""
    (rows, columns), (down_mm, across_mm, gap_mm) = shape, images.spacing_mm
    region = item(
        RegionSpatialFormat=_PLANE,
        RegionDataType=_TISSUE,
        RegionFlags=0,
        RegionLocationMinX0=0,
        RegionLocationMinY0=0,
        RegionLocationMaxX1=columns - 1,
        RegionLocationMaxY1=rows - 1,
        PhysicalUnitsXDirection=_CENTIMETRES,
        PhysicalUnitsYDirection=_CENTIMETRES,
        PhysicalDeltaX=across_mm / 10,
        PhysicalDeltaY=down_mm / 10,
    )
    return new_instance(
        study,
        UltrasoundImageStorage,
        Modality="US",
        ImageType=["DERIVED", "SECONDARY"],
        SeriesNumber=299,
        SeriesDescription="Ultrasound, derived (research use only)",
        BodyPartExamined="PROSTATE",
        PatientOrientation="",
        ImageOrientationPatient=orientation(images.index_to_lps),
        PixelSpacing=decimals([down_mm, across_mm]),
        SliceThickness=decimals([gap_mm]),
        SequenceOfUltrasoundRegions=[region],
        **grey_pixels(shape, 8),
    )
