"""From numbers to a Scan. Colour, missing values, scale and orientation are settled here, once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array, Point, unit
from ..doubts import Refusal
from ..scan import Kind, Scan
from .orientation import to_patient_of
from .raster import NO_SCALE, Raster, check_size
from .scale import check_scale, checked_spacing, scale_refusal

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, the Y of DICOM's YBR
_FEWEST_PIXELS = 8  # along a side of a slice


def scan_from_array(
    pixels: Array,
    index_to_lps: Array | None,
    kind: Kind | None = None,
    *,
    colour: bool = False,
    spacing: Point | None = None,
    orientation: str | None = None,
    to_patient: Array | None = None,
    notes: Sequence[str] = (),
    sources: Sequence[str | Path] = (),
) -> Scan:
    """A scan of pixels in memory, checked as a file's are. Grey 8-bit ones are neither copied nor read.

    pixels: (j, i) or (k, j, i), and with ``colour`` a last axis of channels.
    index_to_lps: 4x4, or None where there is no geometry but ``spacing``.
    kind: "cine" where k is time.
    """
    array = np.asarray(pixels) if colour else np.asarray(pixels)[..., None]
    if array.ndim not in (3, 4):
        raise Refusal(f"An array of shape {np.shape(pixels)} is no scan: give a 2D or a 3D one.")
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
    scan = scan_from_raster(raster, spacing, orientation)
    return scan if to_patient is None or orientation is not None else replace(scan, to_patient=to_patient)


def scan_from_raster(raster: Raster, spacing: Point | None, orientation: str | None) -> Scan:
    """The scan that a file holds, with the user's spacing and orientation in place of its own."""
    stated_mm = None if spacing is None else checked_spacing(spacing)
    kind = _kind(raster, stated_mm)
    dimensions = 3 if kind == "volume" else 2
    counts = np.array(raster.array.shape[2::-1])
    if counts[:dimensions].min() < 1 or np.sort(counts[:dimensions])[-2] < _FEWEST_PIXELS:
        raise Refusal(f"An image of {counts[0]} x {counts[1]} pixels is too small: use the full-size scan.")
    index_to_lps = _geometry(raster, stated_mm, dimensions)
    steps_mm = np.linalg.norm(index_to_lps[:3, :dimensions], axis=0)
    doubt = check_scale(steps_mm, counts[:dimensions], stated=stated_mm is not None)
    doubts = filter(None, [raster.scale_note, doubt] if stated_mm is None else [])
    code = raster.orientation if orientation is None else orientation
    file_axes = raster.file_axes or (0, 1, 2)
    to_patient = None if code is None else to_patient_of(code, index_to_lps, file_axes, dimensions == 2)
    regions = raster.regions
    if stated_mm is not None:
        regions = tuple(replace(region, index_to_lps=index_to_lps) for region in regions)
    pixels = _without_markers(_finite(_grey(raster)))
    return Scan(
        pixels[0] if kind == "image" else pixels,
        index_to_lps,
        kind,
        to_patient,
        (*raster.notes, *doubts),
        raster.sources,
        regions,
        raster.file_axes,
    )


def _kind(raster: Raster, stated_mm: Array | None) -> Kind:
    if len(raster.array) == 1:
        return "image"
    if raster.kind is not None:
        return raster.kind
    if stated_mm is None:
        raise Refusal(
            f"{raster.unscaled + ', and' if raster.unscaled else 'The file'} does not say whether its "
            f"{len(raster.array)} frames are slices or moments: give the size in mm with --spacing X Y Z "
            "for a volume, or --spacing X Y for a cine.",
            "spacing",
        )
    return "volume" if len(stated_mm) == 3 else "cine"


def _geometry(raster: Raster, stated_mm: Array | None, dimensions: int) -> Array:
    index_to_lps = raster.index_to_lps.copy()
    if index_to_lps.shape != (4, 4) or not np.isfinite(index_to_lps).all():
        raise Refusal("The image's position or axes are not numbers: export the scan again.")
    steps_mm = np.linalg.norm(index_to_lps[:3, :3], axis=0)
    directions = unit(index_to_lps[:3, :3].T)
    if dimensions == 2 and abs(np.linalg.det(directions)) < 0.999:  # a plane's third axis may be anything
        directions[2], steps_mm[2] = unit(np.cross(*directions[:2])), 1.0
    if abs(np.linalg.det(directions)) < 0.1:
        raise Refusal("The image's axes are parallel or have no length: export the scan again.")
    if stated_mm is None:
        if not raster.scaled:
            raise scale_refusal(raster.unscaled or NO_SCALE, dimensions)
    else:
        axes = [axis for axis in raster.file_axes or (0, 1) if axis != 2]
        if len(stated_mm) == 3:
            axes = [*(raster.file_axes or (0, 1)), 2][:3]
        elif dimensions == 3 and (not raster.scaled or np.allclose(steps_mm, 1)):
            raise Refusal(
                "This volume needs the distance between its slices too: give the size in mm with --spacing "
                "X Y Z, or add --cine if its frames are moments.",
                "spacing",
            )
        steps_mm[axes] = stated_mm
    index_to_lps[:3, :3] = directions.T * steps_mm
    return index_to_lps


def _grey(raster: Raster) -> Array:
    array = raster.array
    channels = array.shape[-1]
    if array.dtype.kind not in "biuf":
        raise Refusal(f"Pixels of type {array.dtype} are not echo strengths: export the B-mode image.")
    if channels != 1 and not (raster.colour and 2 <= channels <= 4):
        raise Refusal(
            f"The image holds {channels} volumes or channels, and a scan is one: save the one to segment "
            "as a file of its own."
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
        raise Refusal("The image is blank, as none of its pixels is a number: export the scan again.")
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
