"""The gland in a DICOM RT structure set, as a mask on its scan's grid."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydicom import Dataset
from pydicom.dataelem import RawDataElement

from ..arrays import Array, transform
from ..doubts import Refusal, Remedy
from ..scan import Scan
from ..shape.raster import filled, segments_of
from .dicom_header import read_dataset, read_header
from .gland_names import PROSTATE_CODES, is_gland_name, is_other_name, plain_name

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_FLAT = 0.3  # of a slice step: how far one contour may reach across the slices
_NESTED = 0.9  # the share of a contour that lies within another, if it is a hole in it
_UNDEFINED_LENGTH = 0xFFFFFFFF
_AGAIN = "export the structure set again"


class _Contour(NamedTuple):
    points: Array  # (n, 3)
    exclusive: bool


def identifiers(path: Path) -> Dataset:
    """What a file says that it is and belongs to. Empty if it is not DICOM, or cannot be read."""
    names = ("SOPInstanceUID", "Modality", "PatientID", "SeriesInstanceUID", "FrameOfReferenceUID", "Rows")
    try:
        header = read_header(path)
        return Dataset({header[name].tag: header[name] for name in names if name in header})
    except Exception:  # pydicom meets damage with errors of every type; the file's own reader reports it
        return Dataset()


def read_structure_set(path: Path) -> Dataset:
    """The whole file, or a refusal. pydicom itself reads a truncated one as far as it goes."""
    try:
        dataset = read_dataset(path)
        last = dataset.get_item(max(dataset.keys()))
        if isinstance(last, RawDataElement) and len(last.value or b"") < last.length != _UNDEFINED_LENGTH:
            raise EOFError
        references(dataset)  # pydicom parses a sequence only when it is first asked for
    except Exception as error:
        raise _damaged(path) from error
    if not dataset.StructureSetROISequence:
        raise Refusal("no-contours", f"The structure set {path.name} is empty", "draw the gland")
    return dataset


def references(dataset: Dataset) -> tuple[set[str], set[str], set[str]]:
    """The UIDs of the series, the images and the frames of reference that a structure set was drawn on."""
    frames = dataset.get("ReferencedFrameOfReferenceSequence") or ()
    studies = list(_items(frames, "RTReferencedStudySequence"))
    series = list(_items(studies, "RTReferencedSeriesSequence"))
    drawn = series if any(_items(series, "ContourImageSequence")) else _all_contours(dataset)
    return (
        _uids(series, "SeriesInstanceUID"),
        _uids(_items(drawn, "ContourImageSequence"), "ReferencedSOPInstanceUID"),
        _uids(dataset.StructureSetROISequence, "ReferencedFrameOfReferenceUID"),
    )


def read_rtstruct_label(path: Path, scan: Scan, header_to_lps: Array, gland: Sequence[str] = ()) -> Array:
    """A boolean mask shaped as the scan's pixels: those whose centres lie within the gland's contours.

    header_to_lps: the scan's grid as its own file states it, on which the contours were drawn.
    gland: the names or numbers of the structures to join; by default the one named or coded as the prostate.
    """
    dataset = read_structure_set(path)
    _check_belongs(path, dataset, scan)
    if scan.kind == "cine":
        raise Refusal("label-kind", f"The structure set {path.name} cannot label a cine", Remedy.SLICE_STEP)
    try:
        structures = [_contours(path, dataset, roi) for roi in _chosen(path, dataset, gland)]
    except (AttributeError, ValueError, TypeError, OSError, EOFError) as error:
        raise _damaged(path) from error
    to_kji = np.linalg.inv(header_to_lps)[[2, 1, 0, 3]]
    structures = [
        [each._replace(points=transform(to_kji, each.points)) for each in part] for part in structures
    ]
    reach = np.max([np.ptp(each.points, axis=0) for part in structures for each in part], axis=0)
    axis = int(np.argmin(reach))
    if reach[axis] > _FLAT:
        raise Refusal(
            "oblique-contours",
            f"The contours in {path.name} do not lie in this scan's slices",
            "check the pair, and export the images with the structure set",
        )
    mask = np.zeros((1, *scan.pixels.shape)[-3:], bool)
    planes = np.moveaxis(mask, axis, 0)
    drawn: set[int] = set()
    for contours in structures:
        for index, polygons in _by_slice(contours, axis).items():
            if 0 <= index < len(planes):
                planes[index] |= _inside(polygons, planes.shape[1:])
            drawn.add(index)
    _check_whole(path, drawn, planes, _share_in_view(structures, mask.shape))
    return mask.reshape(scan.pixels.shape)


def _damaged(path: Path) -> Refusal:
    return Refusal("corrupt", f"The structure set {path.name} is truncated or corrupt", _AGAIN)


def _items(datasets: Sequence[Dataset], keyword: str) -> Iterator[Dataset]:
    return (item for dataset in datasets for item in dataset.get(keyword) or ())


def _uids(datasets: Sequence[Dataset] | Iterator[Dataset], keyword: str) -> set[str]:
    return {str(dataset.get(keyword) or "") for dataset in datasets} - {""}


def _all_contours(dataset: Dataset) -> list[Dataset]:
    return list(_items(dataset.get("ROIContourSequence") or (), "ContourSequence"))


def _check_belongs(path: Path, dataset: Dataset, scan: Scan) -> None:
    """By the closest tie that it states. A scan that is not DICOM has only its position to go by."""
    header = identifiers(scan.sources[0]) if scan.sources else Dataset()
    if "SeriesInstanceUID" not in header:
        return
    series, images, frames = references(dataset)
    belongs = header.SeriesInstanceUID in series
    if images and not belongs:  # anonymising may have changed the series' UID in the images alone
        belongs = bool(images & _uids(map(identifiers, scan.sources), "SOPInstanceUID"))
    elif not series:
        belongs = header.get("FrameOfReferenceUID") in frames
    patients = {str(each.get("PatientID") or "").strip() for each in (header, dataset)} - {""}
    if not belongs or len(patients) > 1:
        raise Refusal(
            "other-series",
            f"The structure set {path.name} belongs to another {'patient' if belongs else 'series'}",
            "pair it with the images on which it was drawn",
        )


def _chosen(path: Path, dataset: Dataset, gland: Sequence[str]) -> list[Dataset]:
    rois = list(dataset.StructureSetROISequence)
    if gland:
        whole = "+".join(gland)  # a name may hold a plus of its own
        gland = [whole] if any(plain_name(roi.get("ROIName")) == plain_name(whole) for roi in rois) else gland
        parts = [
            [roi for roi in rois if plain_name(roi.get("ROIName")) == plain_name(part)]
            or [roi for roi in rois if str(roi.ROINumber) == part]
            for part in gland
        ]
    else:
        coded = [
            observation.ReferencedROINumber
            for observation in dataset.get("RTROIObservationsSequence") or ()
            if _uids(_items([observation], "RTROIIdentificationCodeSequence"), "CodeValue")
            & {*PROSTATE_CODES}
        ]
        likely = [roi for roi in rois if not is_other_name(roi.get("ROIName"))]
        parts = [
            [roi for roi in rois if is_gland_name(roi.get("ROIName"))]
            or [roi for roi in likely if roi.ROINumber in coded]
            or (likely if len(rois) == 1 else [])
        ]
    if any(len(found) != 1 for found in parts):
        shown = ", ".join(f"'{roi.get('ROIName') or roi.ROINumber}'" for roi in rois)
        lacking = f", but not one '{'+'.join(gland)}'" if gland else ""
        raise Refusal("which-gland", f"The structure set {path.name} holds {shown}{lacking}", Remedy.GLAND)
    return [found[0] for found in parts]


def _contours(path: Path, dataset: Dataset, roi: Dataset) -> list[_Contour]:
    name = f"'{roi.get('ROIName') or roi.ROINumber}' in {path.name}"
    own = [
        each for each in dataset.get("ROIContourSequence") or () if each.ReferencedROINumber == roi.ROINumber
    ]
    contours = []
    for item in _items(own, "ContourSequence"):
        # From the bytes, since pydicom would make an object of each number.
        stored = item.get_item("ContourData").value
        points = np.array(stored.strip(b" \0").split(b"\\") if isinstance(stored, bytes) else stored, float)
        if points.size != 3 * item.NumberOfContourPoints or not np.isfinite(points).all():
            raise _damaged(path)
        if points.size < 9:  # a planner's stray click
            continue
        if item.ContourGeometricType not in _CLOSED:
            raise Refusal(
                "open-contour",
                f"{name} has an open contour, which has no inside",
                f"close it in the planning system, and {_AGAIN}",
            )
        contours.append(_Contour(points.reshape(-1, 3), item.ContourGeometricType == _CLOSED[1]))
    if not contours:
        raise Refusal("no-contours", f"{name} has no contours", "draw the gland, or remove the case")
    return contours


def _by_slice(contours: list[_Contour], axis: int) -> dict[int, list[_Contour]]:
    """Each slice's polygons as (column, row). Of several planes within one slice, the nearest counts."""
    planes: dict[int, list[tuple[float, _Contour]]] = {}
    for contour in contours:
        depth = float(contour.points[:, axis].mean())
        flat = np.delete(contour.points, axis, axis=1)[:, ::-1]
        index = math.floor(depth + 0.51)  # those midway between slices must all go the same way
        planes.setdefault(index, []).append((depth - index, contour._replace(points=flat)))
    nearest = {index: min((off for off, _ in found), key=abs) for index, found in planes.items()}
    return {
        index: [each for off, each in found if abs(off - nearest[index]) < 0.05]
        for index, found in planes.items()
    }


def _inside(polygons: list[_Contour], shape: tuple[int, ...]) -> Array:
    """A contour within another is a hole in it, and one within that an island. Others add to each other."""
    fills = [filled(segments_of(each.points), shape).view(bool) for each in polygons]
    if polygons[0].exclusive:
        return np.logical_xor.reduce(fills)
    inside, larger = np.zeros(shape, bool), list[Array]()
    for fill in sorted(fills, key=np.count_nonzero, reverse=True):
        if not any(np.array_equal(fill, each) for each in larger):  # the same contour stored twice
            depth = sum(each[fill].sum() > _NESTED * fill.sum() for each in larger)
            inside[fill] = depth % 2 == 0
            larger.append(fill)
    return inside


def _share_in_view(structures: list[list[_Contour]], shape: tuple[int, ...]) -> float:
    """A single picture rightly shows only one slice of the gland."""
    points = np.vstack([each.points for part in structures for each in part])
    return float((((points > -0.5) & (points < shape)) | np.equal(shape, 1)).all(axis=1).mean())


def _check_whole(path: Path, drawn: set[int], planes: Array, in_view: float) -> None:
    seen = [index for index in drawn if 0 <= index < len(planes) and planes[index].any()]
    if not seen or in_view <= 0.5:
        raise Refusal(
            "label-outside", f"The gland in {path.name} lies mostly outside its image", "check the pair"
        )
    span = range(min(seen), max(seen) + 1)
    if missing := len(set(span) - drawn):
        raise Refusal(
            "missing-contours",
            f"The gland in {path.name} has no contour on {missing} of the {len(span)} slices that it spans",
            f"draw or interpolate them in the planning system, and {_AGAIN}",
        )
