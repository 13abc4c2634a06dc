"""A label file, in any of its forms, as a mask on its scan's grid."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy

from ..api import from_outline
from ..arrays import Array, bounding_box, transform
from ..doubts import Doubt, Refusal, Remedy
from ..io.itk_file import ITK_FORMATS
from ..io.raster import Raster, ending_of
from ..io.read import PICTURE_ENDINGS, read_raster
from ..result import Result
from ..scan import Scan
from ..structures import Structure
from .segments import dicom_segments, gland_parts, gland_segments, slicer_segments
from .surface_label import LEAST_IN_VIEW, read_surface_label

MOST_STRUCTURES = 16  # more values than this are grey levels
_LEAST_DICE = 0.5  # with the model's own fit, whose worst on a real volume is far above this
_UNLIKE = Doubt(
    "unlike-outline", "The outline lies far from where the gland seems to be", "check that it is this scan's"
)


def read_label(path: Path, scan: Scan, header_to_lps: Array, gland: str = "") -> Array:
    """A boolean mask shaped as the scan's pixels.

    header_to_lps: the scan's grid as its file states it. A label drawn in another program follows that,
        even where the user has given a truer spacing.
    gland: the label values or structure names, joined by +, where the file holds several.
    """
    return _read(path, scan, header_to_lps, gland)[0]


def open_outline(path: str | Path, scan: Scan, header_to_lps: Array | None = None, gland: str = "") -> Result:
    """The gland in any label file, measured on its scan, with a segmentation's other segments beside it.

    >>> open_outline("theirs.rtstruct.dcm", read_scan("series"), gland="CTV").volume_ml
    """
    mask, others = _read(
        Path(path), scan, scan.index_to_lps if header_to_lps is None else header_to_lps, gland
    )
    return measured(scan, mask, tuple(others))


def measured(scan: Scan, mask: Array, structures: tuple[Structure, ...] = ()) -> Result:
    """An outline from elsewhere. Few files say whose they are, so one that misses the gland is doubted."""
    result = from_outline(scan, mask)
    doubts = (*result.doubts, _UNLIKE) if result.confidence < _LEAST_DICE else result.doubts
    return replace(result, structures=structures, doubts=doubts)


def is_label_file(path: Path) -> bool:
    """Whether its kind alone says so. A labelmap looks like a scan until it is read: see ``is_mask``."""
    return bool(ending_of(path, (".seg.nrrd", ".stl"))) or _modality(path) in ("RTSTRUCT", "SEG")


def is_mask(pixels: Array) -> bool:
    """Whether there are too few grey levels for a scan, as there also are in a blank image."""
    return len(np.unique(pixels[..., ::4, ::4])) <= MOST_STRUCTURES


def _modality(path: Path) -> str | None:
    if ending_of(path, (*ITK_FORMATS, *PICTURE_ENDINGS)):
        return None
    from ..io.rtstruct_label import identifiers  # pydicom takes longer to import than a fit takes

    return identifiers(path).get("Modality")


def _read(path: Path, scan: Scan, header_to_lps: Array, gland: str) -> tuple[Array, Iterator[Structure]]:
    """The gland, and the other segments, which are made only if they are asked for."""
    if not path.is_file():
        raise Refusal("no-file", f"There is no label file {path}", "check the path")
    if path.suffix.lower() == ".stl":
        return read_surface_label(path, scan), iter(())
    if (modality := _modality(path)) == "RTSTRUCT":
        from ..io.rtstruct_label import read_rtstruct_label

        return read_rtstruct_label(path, scan, header_to_lps, gland_parts(gland)), iter(())
    if modality == "SEG":
        label, segments = dicom_segments(path)
    else:
        segments = slicer_segments(path, label := read_raster(path))
    chosen = gland_segments(path.name, segments, gland) if segments else []
    if chosen:
        mask = np.logical_or.reduce([each.mask() for each in chosen])
    else:
        mask = from_values(path.name, _values(label), gland)
    if not mask.any():
        raise Refusal("empty-label", f"The label {path.name} is empty", "draw the gland, or remove the case")
    mask = _on_grid(path, mask, label, scan, header_to_lps)
    if mask[..., [0, 0, -1, -1], [0, -1, 0, -1]].all():
        cause = f"The label {path.name} marks the image's corners as gland"
        raise Refusal("inverted-label", cause, "draw the gland as 1 on 0")
    return mask, (
        Structure(each.name, _on_grid(path, other, label, scan, header_to_lps, least=0).view(np.uint8))
        for each in segments
        if [each] != chosen and (other := each.mask()).any()
    )


def _values(label: Raster) -> Array:
    """One number a voxel: a colour's brightness, or the first of several structures, as in µ-RegPro."""
    array = label.array
    if not label.colour or array.shape[-1] == 1:
        return array[..., 0]
    values = array[..., 0] if array.shape[-1] == 2 else np.ceil(array[..., :3] @ [3, 6, 1] / 10)
    return values if array.shape[-1] == 3 else values * (array[..., -1] > 0)


def from_values(name: str, values: Array, gland: str) -> Array:
    """The gland in a labelmap of that name: the values that ``gland`` gives, or else its only one."""
    marked = values[values > 0]
    present = np.unique(marked)
    if len(present) > MOST_STRUCTURES or (len(present) > 1 and (present % 1).any()):
        # Resampling and JPEG blur a mask's edge only; in a scan, most pixels lie between the extremes.
        share = marked / present[-1]
        if np.count_nonzero(share >= 0.9) < np.count_nonzero((share > 0.25) & (share < 0.75)):
            raise Refusal(
                "grey-label",
                f"The label {name} holds grey levels, not a mask",
                "check the file and its column",
            )
        return values >= present[-1] / 2
    shown = ", ".join(f"{value:g}" for value in present)
    if wanted := [int(part) for part in gland_parts(gland) if part.isdecimal()]:
        if len(present) and not np.isin(present, wanted).any():
            raise Refusal("which-gland", f"The label {name} holds {shown}, but not {gland}", Remedy.GLAND)
        return np.isin(values, wanted)
    if len(present) > 1:
        raise Refusal("which-gland", f"The label {name} holds the values {shown}", Remedy.GLAND)
    return values > 0


def _on_grid(
    path: Path, mask: Array, label: Raster, scan: Scan, header_to_lps: Array, least: float = LEAST_IN_VIEW
) -> Array:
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
    if np.count_nonzero(resampled) <= least * whole and least > 0:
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
