"""Pictures of the label, the result and the baseline on each scan."""

from collections.abc import Mapping
from io import BytesIO

import numpy as np
from PIL import Image

from ..arrays import Array
from ..cases import LabelledScan
from ..io.report_panels import outlined_panels
from .evaluate import BASELINE, Row

COLOURS = {"truth": (0, 220, 255), "subject": (255, 214, 0), BASELINE: (190, 110, 190)}
_SIDE = 300
_GAP = 4


class Gallery:
    """The pictures of the worst fits, so that neither memory nor the page grows with the cohort."""

    def __init__(self, most: int = 120) -> None:
        self.seen = 0
        self._most = most
        self._kept: list[tuple[Row, bytes]] = []

    def add(self, row: Row, truth: LabelledScan, masks: Mapping[str, Array]) -> None:
        """An evaluation's ``watch``."""
        self.seen += 1
        if len(self._kept) == self._most:
            if row.scores.dice >= self._kept[-1][0].scores.dice:
                return
            self._kept.pop()
        self._kept.append((row, _jpeg(truth, masks[row.model], masks[BASELINE])))
        self._kept.sort(key=lambda kept: kept[0].scores.dice)

    def worst_first(self) -> list[tuple[Row, bytes]]:
        """Each kept row with its JPEG."""
        return list(self._kept)


def _jpeg(truth: LabelledScan, found: Array, baseline: Array) -> bytes:
    scan = truth.scan
    outlines = list(zip((truth.mask, found, baseline), COLOURS.values(), strict=True))
    panels = outlined_panels(scan, outlines, np.eye(3) if scan.to_patient is None else scan.to_patient, _SIDE)
    strip = Image.new("RGB", (len(panels) * (_SIDE + _GAP) - _GAP, _SIDE), "white")
    for n, panel in enumerate(panels):
        strip.paste(panel.picture, (n * (_SIDE + _GAP), 0))
    file = BytesIO()
    strip.save(file, "JPEG", quality=88, subsampling=0)
    return file.getvalue()
