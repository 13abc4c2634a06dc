"""One fit of one labelled scan, timed and scored. Evaluation and every benchmark score through this."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import measure
from ..api import segment
from ..arrays import Array
from ..cases import LabelledScan
from ..doubts import Doubt, Refusal
from ..pipeline.baseline import mean_gland
from ..pipeline.request import Request
from ..result import Result
from .metrics import Scores, compare


@dataclass(frozen=True, eq=False)
class Scored:
    """result: None where the scan was refused. That scores as an empty mask, with the refusal as a doubt."""

    truth: LabelledScan
    result: Result | None
    doubts: tuple[Doubt, ...] = ()
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @property
    def mask(self) -> Array:
        return np.zeros_like(self.truth.mask) if self.result is None else self.result.mask

    @cached_property
    def scores(self) -> Scores:
        return compare(self.mask, self.truth.mask, self.truth.scan.spacing_mm)

    @property
    def confidence(self) -> float:
        return 0.0 if self.result is None else self.result.confidence

    @property
    def warnings(self) -> list[str]:
        return [str(doubt) for doubt in self.doubts]

    @property
    def range_ml(self) -> tuple[float, float] | None:
        return None if self.result is None else self.result.volume_range_ml

    @property
    def range_holds(self) -> bool:
        """Whether there is a range, and the label's volume lies in it."""
        true_ml = measure.volume_ml(self.truth.mask, self.truth.scan.index_to_lps)
        return self.range_ml is not None and self.range_ml[0] <= true_ml <= self.range_ml[1]


def score(
    truth: LabelledScan,
    center_lps: Array | None,
    method: str | None = None,
    *,
    blind: bool = False,
    **options: Any,
) -> Scored:
    """Segment a labelled scan from that click, or from none. ``options`` go to ``segment``.

    blind: place the model's mean gland at the click instead. The image plays no part in that, so a refusal
        is the model's fault and is raised.

    >>> score(labelled, labelled.center_lps, preset="paper").scores.dice
    """
    start, cpu_start = time.perf_counter(), time.process_time()
    result: Result | None
    try:
        if blind:
            preset = options.get("preset") or "default"
            request = Request(truth.scan, center_lps, np.empty((0, 3)), options.get("model"), preset)
            result = mean_gland(request, method or ("deformable" if truth.scan.kind == "volume" else "aam"))
        else:
            result = segment(truth.scan, center_lps, method, **options)
        doubts = result.doubts
    except Refusal as refusal:
        if blind:
            raise
        result, doubts = None, (refusal.doubt,)
    return Scored(truth, result, doubts, time.perf_counter() - start, time.process_time() - cpu_start)
