"""Where DICOM frames lie, and whether they follow each other in space or in time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.uid import UltrasoundMultiFrameImageStorage

from ..arrays import Array, homogeneous, unit
from ..doubts import Doubt, Refusal
from ..scan import Kind, Region
from .dicom_scale import screen_scale
from .dicom_vendors import vendors_volume
from .raster import Raster

_TIMING = ("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate")
_POSITIONS = (
    ("PlanePositionSequence", "ImagePositionPatient"),
    ("PlanePositionVolumeSequence", "ImagePositionVolume"),
)
_UNEVEN = 0.15  # of a step: more than rounding in a header, less than a missing slice

_Frames = Sequence[tuple[Dataset, int]]


def frame_count(header: Dataset) -> int:
    """How many frames one file holds."""
    return int(header.get("NumberOfFrames") or 1)


def frame_value(header: Dataset, frame: int, group: str, name: str) -> Any:
    """An attribute of one frame: from its own functional group, else the shared one, else the file."""
    for groups, index in (("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0)):
        items = header.get(groups) or ()
        for item in items[index].get(group) or () if index < len(items) else ():
            if item.get(name) is not None:
                return item.get(name)
    return header.get(name)


def placed(headers: Sequence[Dataset]) -> tuple[Raster, Array]:
    """A raster that lacks only its pixels, and which of the headers' frames it takes, in order."""
    first = headers[0]
    frames = [(header, n) for header in headers for n in range(frame_count(header))]
    if len(headers) == 1 < len(frames) and (volume := vendors_volume(first, len(frames))):
        return volume, np.arange(len(frames))
    tissue = _tissue(frames)
    frames = [frames[n] for n in tissue]
    kind, order, grid = _stack(frames)
    gap = _numbering_gap(frames) if np.ptp(_positions(frames, grid[:3, 2]), axis=0).max() <= 1e-3 else None
    if gap and kind == "volume":
        raise gap.refusal()
    spacings = _each(frames, ("PixelMeasuresSequence", "PixelSpacing"))
    if spacings is None and first.get("ConversionType") == "WSD":  # where ITK puts it; else it is a film's
        spacings = _each(frames, ("PixelMeasuresSequence", "NominalScannedPixelSpacing"))
    views, unscaled = screen_scale(headers, spacings)
    regions = tuple(Region(view.columns, view.rows, grid @ np.diag([*view.step_mm, 1, 1])) for view in views)
    whole = len(views) == 1 and (len(views[0].columns), len(views[0].rows)) == (first.Columns, first.Rows)
    index_to_lps = regions[0].index_to_lps if regions else grid
    raster = Raster(
        np.empty(0),
        index_to_lps,
        kind,
        colour=True,
        unscaled=unscaled,
        notes=(gap,) if gap else (),
        regions=() if whole else regions,
        file_axes=(0, 1, 2),
    )
    return raster, tissue[order]


def _tissue(frames: _Frames) -> Array:
    """Which frames are echoes. An Enhanced US Volume may hold flow or elasticity at the same places."""
    kinds = [frame_value(header, n, "ImageDataTypeSequence", "DataType") for header, n in frames]
    tissue = np.flatnonzero([kind in (None, "", "TISSUE_INTENSITY") for kind in kinds])
    if not len(tissue):
        raise Refusal("not-echoes", f"The DICOM frames are {kinds[0]}, not echoes", "export the B-mode image")
    return tissue


def _numbering_gap(frames: _Frames) -> Doubt | None:
    """Files that have no positions show a missing one only by their numbers."""
    numbers = _each(frames, ("FrameContentSequence", "InstanceNumber"))
    numbers = np.unique([] if numbers is None else numbers)
    steps = np.diff(numbers)
    if not len(steps) or steps.min() == steps.max():
        return None
    before, after = numbers[steps.argmax() :][:2]
    cause = f"The DICOM images' numbers jump from {before:.0f} to {after:.0f}, as if some were missing"
    return Doubt("missing-slices", cause, "copy the whole series again")


def _each(frames: _Frames, *places: tuple[str, str]) -> Array | None:
    """One attribute of every frame, from the first place where all of them have it."""
    for place in places:
        values = [frame_value(header, n, *place) for header, n in frames]
        if all(value is not None and value != "" for value in values):
            return np.array(values, float)
    return None


def _stack(frames: _Frames) -> tuple[Kind | None, Array, Array]:
    """What the frames are, their order, and their grid at a pixel size of 1."""
    first, separate = frames[0][0], frames[0][0] is not frames[-1][0]
    cosines = _each(
        frames,
        ("PlaneOrientationSequence", "ImageOrientationPatient"),
        ("PlaneOrientationVolumeSequence", "ImageOrientationVolume"),
    )
    if cosines is None or not cosines.any():
        cosines = np.array([[1.0, 0, 0, 0, 1, 0]])
    axes = unit(np.array([cosines[0, :3], cosines[0, 3:], np.cross(cosines[0, :3], cosines[0, 3:])]))
    positions = _positions(frames, axes[2])
    numbers = _each(frames, ("FrameContentSequence", "InstanceNumber")) if separate else None
    order = np.arange(len(frames)) if numbers is None else np.argsort(numbers, kind="stable")
    timed = any(first.get(name) for name in _TIMING)
    gap_mm = abs(float(frame_value(first, 0, "PixelMeasuresSequence", "SpacingBetweenSlices") or 0))

    if np.ptp(positions, axis=0).max() > 1e-3:
        along = np.argsort(positions @ axes[2], kind="stable")
        if not separate and along[0] > along[-1]:  # one file's frames keep their own direction
            along = along[::-1]
        fault = _irregular(positions[along], cosines, axes[2])
        if fault is None:
            step = (positions[along[-1]] - positions[along[0]]) / (len(frames) - 1)
            return "volume", along, homogeneous(np.column_stack([*axes[:2], step]), positions[along[0]])
        # A tracked clip has positions too. But its frames turn or come back, and are not whole steps apart.
        if not timed or (fault.doubt.code == "missing-slices" and (separate or _stepped(positions[along]))):
            raise fault
    kind = "cine" if timed else _unplaced_kind(frames, gap_mm)
    axes[2] *= gap_mm if kind == "volume" else 1
    return kind, order, homogeneous(axes.T, positions[order[0]])


def _unplaced_kind(frames: _Frames, gap_mm: float) -> Kind | None:
    """What frames are that have neither a frame time nor positions that tell them apart."""
    first = frames[0][0]
    moments = _each(
        frames,
        ("FrameContentSequence", "TemporalPositionIndex"),
        ("FrameContentSequence", "TemporalPositionIdentifier"),
    )
    if moments is not None and len(set(moments)) == len(frames) > 1:
        return "cine"
    each_placed = first is not frames[-1][0] or "PerFrameFunctionalGroupsSequence" in first
    in_one_place = each_placed and _each(frames, *_POSITIONS) is not None
    if gap_mm and (len(frames) == 1 or not in_one_place):
        return "volume"
    clip = first.get("SOPClassUID") == UltrasoundMultiFrameImageStorage and not first.get("SliceThickness")
    return "cine" if clip else None


def _positions(frames: _Frames, normal: Array) -> Array:
    """Each frame's first pixel, from the first attribute that tells the frames apart."""
    first = frames[0][0]
    locations = _each(frames, ("PlanePositionSequence", "SliceLocation"))
    if np.size(first.get("SliceLocationVector") or ()) == len(frames) > 1:
        locations = np.array(first.SliceLocationVector, float)
    known = [
        *(_each(frames, place) for place in _POSITIONS),
        None if locations is None or len(frames) == 1 else np.outer(locations, normal),
        np.zeros((len(frames), 3)),
    ]
    stated = [positions for positions in known if positions is not None]
    return max(stated, key=lambda positions: bool(np.ptp(positions, axis=0).max() > 1e-3))


def _stepped(positions: Array) -> bool:
    """Whether sorted positions lie whole steps apart."""
    gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    steps = gaps / np.median(gaps[gaps < 1.5 * gaps.min()])
    return bool(abs(steps - steps.round()).max() < _UNEVEN)


def _irregular(positions: Array, cosines: Array, normal: Array) -> Refusal | None:
    """Why sorted slices are no grid."""
    if np.ptp(cosines, axis=0).max() > 0.01:
        return Refusal(
            "not-parallel",
            "The DICOM slices are not parallel",
            "reconstruct a volume from them first, or choose one file",
        )
    gaps = np.diff(positions @ normal)
    if abs(gaps).min() < 1e-3:
        return Refusal(
            "several-volumes",
            "The DICOM slices repeat their positions, as several volumes do",
            "export one volume",
        )
    even = np.linspace(positions[0], positions[-1], len(positions))
    if abs(positions - even).max() > _UNEVEN * abs(gaps.mean()):
        return Refusal(
            "missing-slices",
            f"The DICOM slices are unevenly spaced, {abs(gaps).min():.3g} to {abs(gaps).max():.3g} mm apart, "
            "as if some were missing",
            "copy the whole series again, or resample it",
        )
    return None
