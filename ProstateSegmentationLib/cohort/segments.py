"""Labels that hold several named segments, and which of those is the gland."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..doubts import Refusal, Remedy
from ..io.gland_names import PROSTATE_CODES, is_gland_name
from ..io.raster import Raster


class Segment(NamedTuple):
    """value: its number in its file. code: of what it is, if it says. mask: makes its voxels."""

    name: str
    value: str
    code: str
    mask: Callable[[], Any]


def gland_parts(gland: str) -> list[str]:
    """The names or values in "TZ+PZ" or "1+2". A spreadsheet may have made 2.0 of 2."""
    return [re.sub(r"^(\d+)[.,]0+$", r"\1", part.strip()) for part in gland.split("+") if part.strip()]


def gland_segments(label: str, segments: Sequence[Segment], gland: str) -> list[Segment]:
    """Those that ``gland`` names; else the one named or coded as the prostate; else the only one."""
    if wanted := {part.casefold() for part in gland_parts(gland)}:
        chosen = [each for each in segments if wanted & {each.name.casefold(), each.value}]
        # One misspelt part would silently leave a zone out.
        settled = wanted <= {word for each in chosen for word in (each.name.casefold(), each.value)}
    else:
        named = [each for each in segments if is_gland_name(each.name)]
        chosen = named or [each for each in segments if each.code in PROSTATE_CODES] or list(segments)
        settled = len(chosen) == 1
    if not settled:
        shown = ", ".join(f"'{each.name}'" for each in segments)
        raise Refusal("which-gland", f"The label {label} has the segments {shown}", Remedy.GLAND)
    return chosen


def code_in(terminology: str) -> str:
    """The type's code in a terminology entry of Slicer's, which gives it third."""
    found = re.search(r"^[^~]*~[^~]*~[^~^]*\^([^~^]*)", terminology)
    return found[1] if found else ""


def slicer_segments(path: Path, label: Raster) -> list[Segment]:
    """Of a .seg.nrrd. Each is one value in one layer, or in older files a whole layer."""

    def field(n: str, key: str, default: str = "") -> str:
        return label.metadata.get(f"Segment{n}_{key}", default)

    def mask(n: str) -> Array:
        try:
            layer, value = label.array[..., int(field(n, "Layer", n))], field(n, "LabelValue")
            return layer == int(value) if value else layer > 0
        except (ValueError, IndexError) as error:
            cause = f"The segments of {path.name} are damaged"
            raise Refusal("corrupt", cause, "save it again from Slicer") from error

    numbers = [match[1] for key in label.metadata if (match := re.fullmatch(r"Segment(\d+)_ID", key))]
    return [
        Segment(field(n, "Name"), field(n, "LabelValue"), code_in(field(n, "Tags")), partial(mask, n))
        for n in sorted(numbers, key=int)
    ]


def dicom_segments(path: Path) -> tuple[Raster, list[Segment]]:
    """Of a DICOM SEG, with the grid that they share. One of a still has no position."""
    import highdicom

    try:
        seg = highdicom.seg.segread(path)
        if (
            seg.get("FrameOfReferenceUID")
            and "PlaneOrientationSequence" in seg.SharedFunctionalGroupsSequence[0]
        ):
            volume = seg.get_volume(allow_missing_positions=True)
            label = Raster(volume.array, volume.affine[:, [2, 1, 0, 3]], "volume")
        else:
            source = seg.get_source_image_uids()[0][2]
            layers = seg.get_pixels_by_source_instance([source], ignore_spatial_locations=True)
            label = Raster(layers, np.eye(4), "volume", unscaled="It has no position")
        described = [seg.get_segment_description(number) for number in seg.segment_numbers]
    except Exception as error:  # highdicom meets what it cannot read with errors of every type
        cause = f"The DICOM segmentation {path.name} cannot be read"
        raise Refusal("unread-segmentation", cause, "export it again, or save it as a .seg.nrrd") from error
    return label, [
        Segment(
            each.segment_label,
            str(each.segment_number),
            each.segmented_property_type.value,
            partial(np.greater_equal, label.array[..., n], 0.5),
        )
        for n, each in enumerate(described)
    ]
