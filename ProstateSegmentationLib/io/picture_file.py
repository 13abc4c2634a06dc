"""PNG, JPEG, TIFF and BMP. They have no scale: their resolution is for printing."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from ..arrays import Array
from ..messages import Refusal
from .raster import Raster, check_size

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
_PLAIN_MODES = ("L", "I", "F", "RGB")


def read_picture(path: Path) -> Raster:
    """A picture, or the pages of a TIFF."""
    try:
        picture = Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise Refusal(f"{path.name} is too large, beyond the size limit for pictures: crop it.") from error
    with picture:
        count = getattr(picture, "n_frames", 1) if picture.format in ("TIFF", "PNG") else 1
        check_size([*picture.size, count])
        size, pages = picture.size, []
        for page, _ in zip(ImageSequence.Iterator(picture), range(count), strict=False):
            if page.size == size:  # any other is a thumbnail
                pages.append(_pixels(page))
    return Raster(
        np.stack(pages),
        np.eye(4),
        kind=None,
        colour=True,
        unscaled=f"{path.name} gives no pixel size (print resolution is not scale)",
        sources=(path,),
        file_axes=(0, 1) if len(pages) == 1 else (0, 1, 2),
    )


def _pixels(page: Image.Image) -> Array:
    if page.mode.partition(";")[0] not in _PLAIN_MODES:
        page = page.convert("L" if page.mode in ("1", "LA") else "RGB")
    pixels = np.atleast_3d(np.asarray(page))
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
