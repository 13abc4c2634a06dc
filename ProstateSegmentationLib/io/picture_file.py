"""PNG, JPEG, TIFF and BMP. They have no scale: their resolution is for printing."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT, TiffImageFile

from ..arrays import Array
from ..doubts import Refusal
from .itk_file import quiet_itk
from .raster import Raster, check_size, corrupt

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")  # whatever the name says
_PLAIN_MODES = ("L", "I", "F", "RGB")


def read_picture(path: Path) -> Raster:
    """A picture, or the pages of a TIFF."""
    try:
        picture = Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise Refusal(
            "too-large", f"{path.name} is too large, beyond the size limit for pictures", "crop it"
        ) from error
    except OSError as error:
        if error.errno:  # the disk's fault, and not the file's
            raise
        raise _unidentified(path) from error
    with picture:
        count = getattr(picture, "n_frames", 1) if picture.format in ("TIFF", "PNG") else 1
        check_size([*picture.size, count])
        deep_colour = (
            picture.mode.startswith("RGB") and ";16" in str(picture.tile) and picture.format != "BMP"
        )
        array = _through_itk(path, picture) if deep_colour else _pages(picture, count, path)
    return Raster(
        array,
        np.eye(4),
        kind=None,
        colour=True,
        unscaled=f"{path.name} gives no pixel size (print resolution is not scale)",
        sources=(path,),
        file_axes=(0, 1) if len(array) == 1 else (0, 1, 2),
    )


def _unidentified(path: Path) -> Refusal:
    with path.open("rb") as file:
        start = file.read(132)
    order = {b"II*\0": "little", b"MM\0*": "big"}.get(start[:4])
    if start[128:] == b"DICM":
        return Refusal("unread-format", f"{path.name} is DICOM, despite its name", "give it the ending .dcm")
    if (
        order
        and int.from_bytes(start[4:8], "big" if order == "big" else "little") + 128 < path.stat().st_size
    ):
        cause = f"{path.name} is a kind of TIFF that cannot be read, such as one of 64 bits"
        return Refusal("unread-format", cause, "save it with 8 or 16 bits")
    return corrupt(path, "it does not begin as a picture does")


def _pages(picture: Image.Image, count: int, path: Path) -> Array:
    size, pages = picture.size, []
    for page in islice(ImageSequence.Iterator(picture), count):
        try:
            page.load()
        except (OSError, SyntaxError, ValueError) as error:
            raise corrupt(path, "its pixels cannot be unpacked") from error
        if page.size == size:  # a page of any other is a thumbnail
            pages.append(_pixels(page))
    array = np.stack(pages)
    return _as_tagged(array, picture.tag_v2) if isinstance(picture, TiffImageFile) else array


def _as_tagged(array: Array, tags: Mapping[int, Any]) -> Array:
    """Pillow takes 8 bits as unsigned and 32 as signed, and heeds "white is zero" only up to 8."""
    if array.dtype.kind != "f" and tags.get(BITSPERSAMPLE) == (8 * array.itemsize,):
        array = array.view(f"{'i' if tags.get(SAMPLEFORMAT) == (2,) else 'u'}{array.itemsize}")
    if tags.get(PHOTOMETRIC_INTERPRETATION) == 0 and array.itemsize > 1:
        return -array if array.dtype.kind == "f" else ~array
    return array


def _through_itk(path: Path, picture: Image.Image) -> Array:
    """Of 16 bits of colour pillow keeps the upper 8, where a scanner's levels may not reach."""
    with quiet_itk() as sitk:
        array = sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO=f"{picture.format}ImageIO"))
    return array.reshape(-1, *array.shape[-3:])


def _pixels(page: Image.Image) -> Array:
    if page.mode.partition(";")[0] not in _PLAIN_MODES:
        page = page.convert("L" if page.mode in ("1", "LA") else "RGB")
    pixels = np.atleast_3d(np.asarray(page))
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
