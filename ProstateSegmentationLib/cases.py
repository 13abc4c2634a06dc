"""Labelled scans, as training and evaluation take them, whatever their source."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .scan import Kind, Scan

Progress = Callable[[float, str], None]
"""Told the share done, from 0 to 1, and what is under way."""


@dataclass(frozen=True, eq=False)
class LabelledScan:
    """A scan and its true gland: a boolean mask shaped as the scan's pixels."""

    scan: Scan
    mask: Array

    @property
    def center_lps(self) -> Array:
        """The gland's centroid; of a cine, in the first frame that shows it."""
        mask = self.mask
        if self.scan.kind == "cine":
            mask = mask[np.argmax(mask.any(axis=(1, 2)))]
        mask = mask.reshape(-1, *mask.shape[-2:])
        counts = [mask.sum(axis=others) for others in ((0, 1), (0, 2), (1, 2))]
        return self.scan.lps([np.average(np.arange(len(count)), weights=count) for count in counts])


@dataclass(frozen=True)
class Case:
    """A labelled scan that is loaded only when needed. ``load`` can be pickled, for worker processes.

    center_lps, kind: the click and the kind of scan, where the list of cases knows them.
    """

    name: str
    patient: str
    load: Callable[[], LabelledScan]
    center_lps: tuple[float, ...] | None = None
    kind: Kind | None = None
