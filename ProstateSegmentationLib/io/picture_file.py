"""PNG, JPEG, TIFF and BMP. They have no scale: their resolution is for printing."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT, TiffImageFile

from ..arrays import Array
from ..doubts import Refusal
from .itk_file import quiet_itk
from .raster import Raster, check_size

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
_PLAIN_MODES = ("L", "I", "F", "RGB")


def read_picture(path: Path) -> Raster:
    """A picture, or the pages of a TIFF."""
    try:
        picture = Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise Refusal(
            "too-large", f"{path.name} is too large, beyond the size limit for pictures", "crop it"
        ) from error
    except UnidentifiedImageError as error:
        raise Refusal(
            "corrupt",
            f"{path.name} is corrupt, or is no picture of at most 32 bits a channel",
            "export it again",
        ) from error
    with picture:
        count = getattr(picture, "n_frames", 1) if picture.format in ("TIFF", "PNG") else 1
        check_size([*picture.size, count])
        deep_colour = (
            picture.mode.startswith("RGB") and ";16" in str(picture.tile) and picture.format != "BMP"
        )
        array = _through_itk(path, picture) if deep_colour else _pages(picture, count)
    return Raster(
        array,
        np.eye(4),
        kind=None,
        colour=True,
        unscaled=f"{path.name} gives no pixel size (print resolution is not scale)",
        sources=(path,),
        file_axes=(0, 1) if len(array) == 1 else (0, 1, 2),
    )


def _pages(picture: Image.Image, count: int) -> Array:
    size = picture.size  # a page of any other is a thumbnail
    pages = islice(ImageSequence.Iterator(picture), count)
    array = np.stack([_pixels(page) for page in pages if page.size == size])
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
