"""A label file, in any of its forms, as a mask on its scan's grid."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy

from ..arrays import Array, bounding_box, transform
from ..doubts import Refusal, Remedy
from ..io.itk_file import ITK_FORMATS
from ..io.raster import Raster, ending_of
from ..io.read import PICTURE_ENDINGS, read_raster
from ..scan import Scan
from .surface_label import LEAST_IN_VIEW, read_surface_label

GLAND_NAMES = ("prostate", "gland", "whole gland", "prostate gland")
_SNOMED_PROSTATE = "SCT^41216001"
MOST_STRUCTURES = 16  # more values than this are grey levels


def read_label(path: Path, scan: Scan, header_to_lps: Array, gland: str = "") -> Array:
    """A boolean mask shaped as the scan's pixels.

    header_to_lps: the scan's grid as its file states it. A label drawn in another program follows that,
        even where the user has given a truer spacing.
    gland: the label values or structure names, joined by +, where the file holds several.
    """
    if not path.is_file():
        raise Refusal("no-file", f"There is no label file {path}", "check the path")
    if path.suffix.lower() == ".stl":
        return read_surface_label(path, scan)
    parts = [
        re.sub(r"^(\d+)[.,]0+$", r"\1", part.strip()) for part in gland.split("+") if part.strip()
    ]  # 2.0 is 2
    if not ending_of(path, (*ITK_FORMATS, *PICTURE_ENDINGS)):
        from ..io.rtstruct_label import is_structure_set, read_rtstruct_label

        if is_structure_set(path):
            return read_rtstruct_label(path, scan, header_to_lps, parts)
    label = read_raster(path)
    if "Segment0_ID" in label.metadata:
        mask = _from_segments(path, label, parts)
    else:
        mask = _from_values(path, _values(label), parts)
    if not mask.any():
        raise Refusal("empty-label", f"The label {path.name} is empty", "draw the gland, or remove the case")
    mask = _on_grid(path, mask, label, scan, header_to_lps)
    if mask[..., [0, 0, -1, -1], [0, -1, 0, -1]].all():
        raise Refusal(
            "inverted-label",
            f"The label {path.name} marks the image's corners as gland",
            "draw the gland as 1 on 0",
        )
    return mask


def _values(label: Raster) -> Array:
    """One number a voxel: a colour's brightness, or the first of several structures, as in µ-RegPro."""
    array = label.array
    if not label.colour or array.shape[-1] == 1:
        return array[..., 0]
    values = array[..., 0] if array.shape[-1] == 2 else np.ceil(array[..., :3] @ [3, 6, 1] / 10)
    return values if array.shape[-1] == 3 else values * (array[..., -1] > 0)


def _from_values(path: Path, values: Array, gland: Sequence[str]) -> Array:
    marked = values[values > 0]
    present = np.unique(marked)
    if len(present) > MOST_STRUCTURES or (len(present) > 1 and (present % 1).any()):
        # Resampling and JPEG blur a mask's edge only; in a scan, most pixels lie between the extremes.
        share = marked / present[-1]
        if np.count_nonzero(share >= 0.9) < np.count_nonzero((share > 0.25) & (share < 0.75)):
            raise Refusal(
                "grey-label",
                f"The label {path.name} holds grey levels, not a mask",
                "check the file and its column",
            )
        return values >= present[-1] / 2
    shown = ", ".join(f"{value:g}" for value in present)
    if wanted := [int(part) for part in gland if part.isdecimal()]:
        if len(present) and not np.isin(present, wanted).any():
            raise Refusal(
                "which-gland", f"The label {path.name} holds {shown}, but not {'+'.join(gland)}", Remedy.GLAND
            )
        return np.isin(values, wanted)
    if len(present) > 1:
        raise Refusal("which-gland", f"The label {path.name} holds the values {shown}", Remedy.GLAND)
    return values > 0


def _from_segments(path: Path, label: Raster, gland: Sequence[str]) -> Array:
    """Slicer's .seg.nrrd: each segment is one value in one layer, or in older files a whole layer."""

    def field(n: int, key: str, default: object = "") -> str:
        return label.metadata.get(f"Segment{n}_{key}", str(default))

    segments = [int(match[1]) for key in label.metadata if (match := re.fullmatch(r"Segment(\d+)_ID", key))]
    wanted = [part.casefold() for part in gland]
    chosen = [
        n for n in segments if field(n, "Name").casefold() in wanted or field(n, "LabelValue") in wanted
    ]
    if not set(wanted) <= {field(n, key).casefold() for n in chosen for key in ("Name", "LabelValue")}:
        chosen = []  # one misspelt part would silently leave a zone out
    if not gland:
        named = [n for n in segments if field(n, "Name").strip().casefold() in GLAND_NAMES]
        coded = [
            n for n in segments if re.search(rf"^[^~]*~[^~]*~{re.escape(_SNOMED_PROSTATE)}", field(n, "Tags"))
        ]
        chosen = named or coded or segments
    if not chosen or (len(chosen) > 1 and not gland):
        shown = ", ".join(f"'{field(n, 'Name')}'" for n in segments)
        raise Refusal("which-gland", f"The label {path.name} has the segments {shown}", Remedy.GLAND)
    mask = np.zeros(label.array.shape[:3], bool)
    try:
        for n in chosen:
            layer, value = label.array[..., int(field(n, "Layer", n))], field(n, "LabelValue")
            mask |= layer == int(value) if value else layer > 0
    except (ValueError, IndexError) as error:
        raise Refusal(
            "corrupt", f"The segments of {path.name} are damaged", "save it again from Slicer"
        ) from error
    return mask


def _on_grid(path: Path, mask: Array, label: Raster, scan: Scan, header_to_lps: Array) -> Array:
    """By index where the label says nothing of its position; otherwise by position."""
    shape = (1, *scan.pixels.shape)[-3:]
    placed = label.scaled and scan.kind != "cine" and not np.allclose(abs(label.index_to_lps), np.eye(4))
    if mask.shape == shape and not placed:
        return mask.reshape(scan.pixels.shape)
    sizes = [" x ".join(map(str, each[::-1])).removesuffix(" x 1") for each in (mask.shape, shape)]
    remedy = "check the pair, or export the label again on the image's grid"
    grids = [label.index_to_lps, scan.index_to_lps, header_to_lps]
    own, *images = map(_flattened, grids) if shape[0] == mask.shape[0] == 1 else grids
    true, stated = (np.linalg.inv(own) @ image for image in images)
    to_label = stated if _same_voxels(stated) and not _same_voxels(true) else true
    if not placed and (scan.kind == "cine" or not label.scaled or not _same_voxels(to_label)):
        raise Refusal(
            "label-grid", f"The label {path.name} is {sizes[0]} and its image is {sizes[1]}", remedy
        )
    if mask.shape == shape:
        box = np.array([[0, 0, 0], shape[::-1]]) - 0.5
        corners = transform(to_label, box)
        if np.allclose(corners, box, atol=0.1):
            return mask.reshape(scan.pixels.shape)
        if not np.allclose(np.sort(corners, axis=0), box, atol=0.5):  # index or position may be meant
            raise Refusal(
                "label-grid",
                f"The label {path.name} has its image's size but another spacing, origin or direction",
                remedy,
            )
    resampled = _nearest(mask, to_label, shape)
    # A 2D image rightly shows only one slice of a 3D label.
    whole = 0 if shape[0] == 1 < len(mask) else np.count_nonzero(mask) / abs(np.linalg.det(to_label))
    if np.count_nonzero(resampled) <= LEAST_IN_VIEW * whole:
        raise Refusal(
            "label-outside",
            f"The label {path.name} ({sizes[0]}) lies mostly outside its image ({sizes[1]})",
            remedy,
        )
    return resampled.reshape(scan.pixels.shape)


def _same_voxels(mapping: Array) -> bool:
    """Whether two grids differ only in extent and in the order and sense of their axes."""
    return bool(np.allclose(np.sort(abs(mapping[:3, :3]), axis=0), [[0], [0], [1]], atol=1e-3))


def _flattened(index_to_lps: Array) -> Array:
    """A single slice's thickness and the sign of its normal mean nothing, and programs differ on both."""
    flat = index_to_lps.copy()
    normal = np.cross(flat[:3, 0], flat[:3, 1])
    flat[:3, 2] = normal / np.linalg.norm(normal)
    return flat


def _nearest(mask: Array, to_label: Array, shape: tuple[int, ...]) -> Array:
    """The mask at each voxel of another grid, from which ``to_label`` leads to its own (i, j, k)."""
    box = bounding_box(mask)
    assert box
    reverse = [2, 1, 0, 3]
    matrix = to_label[reverse][:, reverse]
    matrix[:3, 3] -= [part.start for part in box]
    crop = mask[box].view(np.uint8)
    moved = scipy.ndimage.affine_transform(crop, matrix, output_shape=shape, order=0, mode="grid-constant")
    return moved.view(bool)
