"""Volumes that scanners store as if they were clips or stills. The conventions are SlicerHeart's."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydicom import Dataset

from ..arrays import Array, homogeneous
from ..doubts import Doubt, Remedy
from .raster import Raster
from .scale import AGREEING

_ARTEMIS_CREATORS = ("Eigen, Inc", "Eigen Artemis")
_ARTEMIS_AXES = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])  # i inferior, j left, k anterior
_SCREENSHOT = Doubt(
    "screenshot-only",
    "This file holds a GE volume in a private form, and only its screenshot was read",
    "for the volume, load the file in Slicer's DICOM module with the SlicerHeart extension",
)


def vendors_volume(header: Dataset, frames: int) -> Raster | None:
    """A raster without its pixels, if the frames are the slices of an Eigen Artemis or a Philips volume."""
    blank = Raster(np.empty(0), np.eye(4), "volume", colour=True, file_axes=(0, 1, 2))
    steps_mm = _private_numbers(_private(header, 0x200D, "Philips US Imaging DD 036", 0x03))
    if len(steps_mm) == 3:
        return replace(blank, index_to_lps=np.diag([*steps_mm, 1]))
    maker = f"{header.get('Manufacturer', '')} {header.get('ManufacturerModelName', '')}".lower()
    if (
        "eigen" in maker
        or "artemis" in maker
        or set(_ARTEMIS_CREATORS) & set(header.private_creators(0x1129))
    ):
        volume = _artemis(header, frames, blank)
        if volume.scaled or "SequenceOfUltrasoundRegions" not in header:  # else it is a clip of the screen
            return volume
    return None


def screenshot_note(dataset: Dataset) -> Doubt | None:
    """GE keeps a volume after the pixel data, which are then only a picture of the screen."""
    movie = "GEMS_Ultrasound_MovieGroup_001"
    groups = _private(dataset, 0x7FE1, movie, 0x01) or ()
    kinds = [_private(group, 0x7FE1, movie, 0x02) for group in groups if isinstance(group, Dataset)]
    held = _private(dataset, 0x7FE1, "KRETZ_US", 0x01) or any("3D" in str(kind) for kind in kinds)
    return _SCREENSHOT if held else None


def _artemis(header: Dataset, frames: int, blank: Raster) -> Raster:
    """Centred on the origin, where the surfaces of TCIA's prostate biopsy collection lie."""
    ratio = np.ravel(header.get("PixelAspectRatio") or 1).astype(float)
    stated = [ratio[:1] / 1000] if ratio[0] > 1 else []  # 1\\1 is a true aspect ratio
    private = (_private_numbers(_private(header, 0x1129, creator, 0x16)) for creator in _ARTEMIS_CREATORS)
    stated += [steps for steps in private if len(steps) in (1, 3)]
    steps_mm, note = stated[0] if stated else np.ones(1), None
    sizes = np.concatenate([steps_mm, *stated])
    if not np.allclose(sizes, sizes[0], rtol=AGREEING):
        used, other = (" x ".join(f"{mm:.3g}" for mm in each) for each in (steps_mm, stated[-1]))
        cause = f"The Artemis header gives two voxel sizes, {used} and {other} mm, and the first was used"
        unequal = f"The Artemis header gives voxels of {used} mm, though this scanner's are cubes"
        note = Doubt("two-scales", cause if len(stated) > 1 else unequal, Remedy.SPACING)
    # Rows along i and columns along j, as Eigen gave it. Its frames are square.
    center = np.array([header.Rows, header.Columns, header.get("NumberOfSlices") or frames]) / 2
    linear = _ARTEMIS_AXES * steps_mm
    return replace(
        blank,
        index_to_lps=homogeneous(linear, -linear @ center),
        unscaled=None if stated else "The Artemis volume gives no voxel size",
        scale_note=note,
        orientation="ILA",
        fixed_ijk=tuple(center),
    )


def _private(dataset: Dataset, group: int, creator: str, element: int) -> Any:
    if creator not in dataset.private_creators(group):
        return None
    block = dataset.private_block(group, creator)
    return block[element].value if element in block else None


def _private_numbers(value: Any) -> Array:
    """Positive numbers, or none. Without explicit VR they arrive as bytes, of decimals or of floats."""
    try:
        text = value.rstrip(b"\0").decode("ascii") if isinstance(value, bytes) else value
        numbers = np.ravel(text.split("\\") if isinstance(text, str) else text or []).astype(float)
    except ValueError:
        width = {4: 4, 12: 4, 8: 8, 24: 8}.get(len(value)) if isinstance(value, bytes) else None
        numbers = np.frombuffer(value, f"<f{width}").astype(float) if width else np.empty(0)
    return numbers if (numbers > 0).all() else np.empty(0)
