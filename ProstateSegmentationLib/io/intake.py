"""From numbers to a Scan. Colour, missing values, scale and orientation are settled here, once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array, Point, unit
from ..doubts import Doubt, Refusal, Remedy
from ..scan import Kind, Scan
from .orientation import to_patient_of
from .raster import Raster, check_size, outline_refusal
from .scale import check_scale, checked_spacing, checked_step, scale_refusal

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, the Y of DICOM's YBR
_FEWEST_PIXELS = 8  # along a side of a slice
_AGAIN = "export the scan again"
UNUSED_STEP = {
    "image": Doubt(
        "unused-step",
        "This is a single picture, so the third number of the pixel size was not used",
        "for a volume, choose the file or folder that holds all the slices",
    ),
    "cine": Doubt(
        "unused-step",
        "The frames were read as moments of a cine and not as slices, so the third number of the pixel size "
        "was not used",
        Remedy.SLICE_STEP,
    ),
}


def scan_from_array(
    pixels: Array,
    index_to_lps: Array | None,
    kind: Kind | None = None,
    *,
    colour: bool = False,
    spacing: Point | None = None,
    orientation: str | None = None,
    slice_step_mm: float | None = None,
    to_patient: Array | None = None,
    notes: Sequence[Doubt] = (),
    sources: Sequence[str | Path] = (),
) -> Scan:
    """A scan of pixels in memory, checked as a file's are. Grey 8-bit ones are neither copied nor read.

    pixels: (j, i) or (k, j, i), and with ``colour`` a last axis of channels.
    index_to_lps: 4x4, or None where there is no geometry but ``spacing``.
    kind: "cine" where k is time.
    """
    array = np.asarray(pixels) if colour else np.asarray(pixels)[..., None]
    if array.ndim not in (3, 4):
        raise Refusal(
            "bad-array", f"An array of shape {np.shape(pixels)} is no scan", "give a 2D or a 3D one"
        )
    check_size(array.shape[:-1])
    raster = Raster(
        array if array.ndim == 4 else array[None],
        np.eye(4) if index_to_lps is None else np.array(index_to_lps, float),
        "cine" if kind == "cine" else "volume",
        colour,
        unscaled="The image has no pixel size" if index_to_lps is None else None,
        notes=tuple(notes),
        sources=tuple(map(Path, sources)),
    )
    scan = scan_from_raster(raster, spacing, orientation, slice_step_mm)
    return scan if to_patient is None or orientation is not None else replace(scan, to_patient=to_patient)


def scan_from_raster(
    raster: Raster, spacing: Point | None, orientation: str | None, slice_step_mm: float | None = None
) -> Scan:
    """The scan that a file holds, with the user's spacing, orientation and step in place of its own."""
    if raster.outline:
        raise outline_refusal(raster.sources[0])
    stated_mm = _stated_steps(raster, spacing, slice_step_mm)
    stated = np.isfinite(stated_mm)
    kind = _kind(raster, stated, swept=slice_step_mm is not None)
    dimensions = 3 if kind == "volume" else 2
    counts = np.array(raster.array.shape[2::-1])
    if counts[:dimensions].min() < 1 or np.sort(counts[:dimensions])[-2] < _FEWEST_PIXELS:
        raise Refusal(
            "too-small",
            f"An image of {counts[0]} x {counts[1]} pixels is too small",
            "use the full-size scan",
        )
    index_to_lps = _geometry(raster, stated_mm, dimensions)
    steps_mm = np.linalg.norm(index_to_lps[:3, :dimensions], axis=0)
    doubts = [
        None if stated[0] else raster.scale_note,
        check_scale(steps_mm, counts[:dimensions], stated[:dimensions]),
        UNUSED_STEP.get(kind) if stated[2] else None,
    ]
    code = raster.orientation if orientation is None else orientation
    file_axes = raster.file_axes or (0, 1, 2)
    to_patient = None if code is None else to_patient_of(code, index_to_lps, file_axes, dimensions == 2)
    regions = tuple(
        replace(region, index_to_lps=np.where([*stated, True], index_to_lps, region.index_to_lps))
        for region in raster.regions
    )
    pixels = _without_markers(_finite(_grey(raster)))
    return Scan(
        pixels[0] if kind == "image" else pixels,
        index_to_lps,
        kind,
        to_patient,
        (*raster.notes, *filter(None, doubts)),
        raster.sources,
        regions,
        raster.file_axes,
        step_stated=kind == "volume" and bool(stated[2]),
        patient_id=raster.patient_id,
    )


def _stated_steps(raster: Raster, spacing: Point | None, slice_step_mm: float | None) -> Array:
    """The user's steps along i, j and k; NaN where the file's is left."""
    stated_mm = np.full(3, np.nan)
    if spacing is not None:
        given_mm, file_axes = checked_spacing(spacing), raster.file_axes or (0, 1)
        axes = [*file_axes, 2][:3] if len(given_mm) == 3 else [axis for axis in file_axes if axis != 2]
        stated_mm[axes] = given_mm
    if slice_step_mm is not None:
        step_mm = checked_step(slice_step_mm)
        if abs(stated_mm[2] - step_mm) > 1e-3 * step_mm:
            raise Refusal(
                "two-steps",
                f"The distance between slices is given twice, as {stated_mm[2]:g} and as {step_mm:g} mm",
                "give it once",
            )
        stated_mm[2] = step_mm
    return stated_mm


def _kind(raster: Raster, stated: Array, swept: bool) -> Kind:
    count = len(raster.array)
    if swept and count == 1:
        raise Refusal(
            "one-slice",
            "This is a single picture, so it has no distance between slices",
            "choose the file or folder that holds all the slices",
        )
    if count == 1:
        return "image"
    if swept:
        return "volume"
    if raster.kind is not None:
        return raster.kind
    if stated[0]:
        return "volume" if stated[2] else "cine"
    unknown = f"does not say whether its {count} frames are slices or moments"
    if raster.unscaled:
        raise scale_refusal(f"{raster.unscaled}, and {unknown}")
    raise Refusal("no-step", f"The file {unknown}", Remedy.SLICE_STEP)


def _geometry(raster: Raster, stated_mm: Array, dimensions: int) -> Array:
    index_to_lps, stated = raster.index_to_lps.copy(), np.isfinite(stated_mm)
    if index_to_lps.shape != (4, 4) or not np.isfinite(index_to_lps).all():
        raise Refusal("bad-axes", "The image's position or axes are not numbers", _AGAIN)
    steps_mm = np.linalg.norm(index_to_lps[:3, :3], axis=0)
    directions = unit(index_to_lps[:3, :3].T)
    planes = dimensions == 2 or raster.kind == "cine"
    if planes and abs(np.linalg.det(directions)) < 0.999:  # a plane's third axis may be anything
        directions[2], steps_mm[2] = unit(np.cross(*directions[:2])), 1.0
    if abs(np.linalg.det(directions)) < 0.1:
        raise Refusal("bad-axes", "The image's axes are parallel or have no length", _AGAIN)
    if raster.unscaled and not stated[0]:
        raise scale_refusal(raster.unscaled)
    stepless = raster.stepless or (stated[0] and np.allclose(steps_mm, 1))
    if dimensions == 3 and stepless and not stated[2]:
        raise Refusal("no-step", "The file does not give the distance between its slices", Remedy.SLICE_STEP)
    index_to_lps[:3, :3] = directions.T * np.where(stated, stated_mm, steps_mm)
    index_to_lps[:3, 3] += (raster.index_to_lps - index_to_lps)[:3, :3] @ raster.fixed_ijk
    return index_to_lps


def _grey(raster: Raster) -> Array:
    array = raster.array
    channels = array.shape[-1]
    if array.dtype.kind not in "biuf":
        raise Refusal(
            "not-echoes", f"Pixels of type {array.dtype} are not echo strengths", "export the B-mode image"
        )
    if channels != 1 and not (raster.colour and 2 <= channels <= 4):
        raise Refusal(
            "several-volumes",
            f"The image holds {channels} volumes or channels, and a scan is one",
            "save the one to segment as a file of its own",
        )
    if channels < 3:
        return array[..., 0].view(np.uint8) if array.dtype == bool else array[..., 0]
    grey = np.empty(array.shape[:-1], array.dtype)
    for plane, colours in zip(grey, array, strict=True):  # a frame at a time bounds the memory
        luma = colours[..., :3] @ _LUMA
        plane[:] = luma if array.dtype.kind == "f" else np.rint(luma)
    return grey


def _finite(pixels: Array) -> Array:
    """Pixels that are not numbers lie outside the fan, so they become its darkest echo."""
    if pixels.dtype.kind != "f":
        return pixels
    finite = np.isfinite(pixels)
    if finite.all():
        return pixels
    if not finite.any():
        raise Refusal("blank", "The image is blank, as none of its pixels is a number", _AGAIN)
    return np.where(finite, pixels, pixels.min(where=finite, initial=np.inf))


def _without_markers(pixels: Array) -> Array:
    """A padding value or burned-in white far beyond all echoes would leave them no contrast."""
    if pixels.itemsize == 1:
        return pixels
    low, high = pixels.min(), pixels.max()
    sample = pixels[:: len(pixels) // 16 + 1, ::2, ::2]
    echoes = sample[(sample > low) & (sample < high)]
    if not echoes.size:
        return pixels
    darkest, brightest = echoes.min(), echoes.max()
    span = float(brightest) - float(darkest)
    padded, burned = float(darkest) - float(low) > span > 0, float(high) - float(brightest) > span > 0
    if not padded and not burned:
        return pixels
    return np.clip(pixels, darkest if padded else low, brightest if burned else high)
