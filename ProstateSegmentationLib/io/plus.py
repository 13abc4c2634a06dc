"""The PLUS toolkit's sequence files: NRRD or MetaImage, with fields for each frame."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import unit
from .raster import Raster
from .scale import check_one_scale
from .text_header import Header


def is_recording(metadata: Mapping[str, str], last_kind: str) -> bool:
    """Whether the last axis counts frames.

    PLUS writes a volume that it has reconstructed as one frame whose last axis is a "domain". Its older
    releases wrote no frame's fields, and called that axis a "list".
    """
    frames = {match[1] for key in metadata if (match := re.match(r"Seq_Frame(\d+)_", key))}
    return len(frames) > 1 or (len(frames) == 1 and last_kind != "domain")


def with_frames_spacing(raster: Raster, header: Header) -> Raster:
    """PLUS leaves the header's spacing at 1 mm. A device that knows better says so for each frame."""
    fields = {
        key: text
        for key, text in raster.metadata.items()
        if re.fullmatch(r"Seq_Frame\d+_ElementSpacing", key)
    }
    header = replace(header, fields=fields)
    steps_mm = [
        steps[:2] for steps in map(header.numbers, fields) if len(steps) > 1 and (steps[:2] > 0).all()
    ]
    if not steps_mm:
        return raster
    check_one_scale(steps_mm)
    index_to_lps = raster.index_to_lps.copy()
    index_to_lps[:3, :2] = unit(index_to_lps[:3, :2].T).T * np.array(steps_mm[0])
    return replace(raster, index_to_lps=index_to_lps, unscaled=None)
