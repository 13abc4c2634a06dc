"""Scoring models on labelled cases, always beside a baseline that never looks at the image."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import measure
from ..api import segment
from ..arrays import Array
from ..cases import Case, LabelledScan, Progress
from ..doubts import Refusal
from ..io.model_file import Model
from ..pipeline.baseline import mean_gland
from ..pipeline.request import Request, checked_point
from ..training import train
from .folds import patient_folds
from .metrics import Scores, compare, compare_thirds
from .slices import long_axis, planes

BASELINE = "baseline"
ModelChoice = str | Path | Model | None


@dataclass(frozen=True)
class Row:
    """One model on one region of one case or, for the 2D method, on one of its planes.

    model: "bundled", "file", "trained" (on the other folds) or ``BASELINE``.
    plane: counts the case's planes in this region, from 1.
    true_size, found_size: of the whole mask, in mL or, in 2D, mm².
    seconds, confidence, warnings: of the whole fit. A refusal is scored as an empty mask.
    """

    case: str
    patient: str
    fold: int | None
    model: str
    region: str
    plane: int
    scores: Scores
    true_size: float
    found_size: float
    seconds: float
    confidence: float
    warnings: tuple[str, ...]


@dataclass
class Evaluation:
    """The rows, and what the report must say of how they came about. ``models`` starts with the subject."""

    method: str
    preset: str
    models: list[str]
    click: bool
    rows: list[Row] = field(default_factory=list)

    def select(self, model: str, region: str | None = None) -> list[Row]:
        """Rows of one region; by default the headline's, which for slices of a volume is mid-gland."""
        regions = [region] if region else ["whole", "mid-gland"] if self.method == "aam" else ["whole"]
        return [row for row in self.rows if row.model == model and row.region in regions]

    def mean_dice(self) -> dict[str, float]:
        """Each model's headline figure."""
        return {name: float(np.mean([row.scores.dice for row in self.select(name)])) for name in self.models}


Watcher = Callable[[Row, LabelledScan, Mapping[str, Array]], None]
"""Shown the subject's row for each scan or plane, the truth, and every model's mask."""


class _Fit(NamedTuple):
    mask: Array
    seconds: float
    confidence: float
    warnings: tuple[str, ...]


def evaluate(
    cases: Sequence[Case],
    method: str,
    *,
    model: ModelChoice = None,
    preset: str | None = None,
    click: bool = True,
    progress: Progress = lambda share, task: None,
    watch: Watcher | None = None,
) -> Evaluation:
    """Score a fixed model. Any but the bundled one has that beside it.

    click: at a case's own ``center_lps`` or else its label's centroid. The baseline always gets the click.
    """
    models = ({} if model is None else {"file": model}) | {"bundled": None}
    evaluation = Evaluation(method, preset or "default", [*models, BASELINE], click)
    _score(evaluation, cases, models, None, progress, watch)
    return evaluation


def cross_validate(
    cases: Sequence[Case],
    method: str,
    *,
    folds: int = 5,
    preset: str | None = None,
    click: bool = True,
    progress: Progress = lambda share, task: None,
    watch: Watcher | None = None,
    **training: Any,
) -> Evaluation:
    """Score each patient with a model that was trained on others only, and with the bundled one.

    training: further arguments of ``train``.
    """
    evaluation = Evaluation(method, preset or "default", ["trained", "bundled", BASELINE], click)
    split = patient_folds(cases, folds)
    for n, fold in enumerate(split):
        in_fold = portion(progress, n / len(split), 1 / len(split), f"Fold {n + 1} of {len(split)}: ")
        model = train(
            fold.training, method, preset=evaluation.preset, progress=portion(in_fold, 0, 0.95), **training
        )
        models: dict[str, ModelChoice] = {"trained": model, "bundled": None}
        _score(evaluation, fold.testing, models, n + 1, portion(in_fold, 0.95, 0.05), watch)
    return evaluation


def portion(progress: Progress, start: float, width: float, prefix: str = "") -> Progress:
    """The progress of one part of a longer task."""
    return lambda share, task: progress(start + width * share, prefix + task)


def _score(
    evaluation: Evaluation,
    cases: Sequence[Case],
    models: Mapping[str, ModelChoice],
    fold: int | None,
    progress: Progress,
    watch: Watcher | None,
) -> None:
    warm = False
    for n, case in enumerate(cases):
        progress(n / len(cases), "Scoring")
        for region, plane, truth, center_lps in _samples(case, evaluation.method):
            if not warm:  # imports and reading a model are not a fit's time
                _fit_all(evaluation, models, truth, center_lps)
                warm = True
            fits = _fit_all(evaluation, models, truth, center_lps)
            rows = [
                Row(case.name, case.patient, fold, name, part, plane, scores, _size(truth, truth.mask),
                    _size(truth, fit.mask), fit.seconds, fit.confidence, fit.warnings)
                for name, fit in fits.items()
                for part, scores in _compare(truth, fit.mask, region).items()
            ]  # fmt: skip
            evaluation.rows += rows
            if watch:
                watch(rows[0], truth, {name: fit.mask for name, fit in fits.items()})
    progress(1.0, "Scoring")


def _samples(case: Case, method: str) -> Iterator[tuple[str, int, LabelledScan, Array]]:
    """Region, plane, truth and click of each fit that a case asks for."""
    labelled = case.load()
    if method == "deformable" or labelled.scan.kind == "image":
        given = getattr(case, "center_lps", None)
        center_lps = labelled.center_lps if given is None else checked_point(labelled.scan, given, "centre")
        yield "whole", 1, labelled, center_lps
        return
    for region, found in planes(labelled).items():
        for n, plane in enumerate(found):
            yield region, n + 1, plane, plane.center_lps


def _fit_all(
    evaluation: Evaluation, models: Mapping[str, ModelChoice], truth: LabelledScan, center_lps: Array
) -> dict[str, _Fit]:
    method, preset = evaluation.method, evaluation.preset
    # The baseline is the subject's own mean shape. It goes first because its refusals are not the scan's
    # fault but the model's, and must end the run rather than count as failed fits.
    request = Request(truth.scan, center_lps, np.empty((0, 3)), next(iter(models.values())), preset)
    start = time.perf_counter()
    blind = mean_gland(request, method)
    baseline = _Fit(blind.mask, time.perf_counter() - start, np.nan, ())
    fits: dict[str, _Fit] = {}
    for name, model in models.items():
        start = time.perf_counter()
        try:
            result = segment(
                truth.scan, center_lps if evaluation.click else None, method, model=model, preset=preset
            )
            fits[name] = _Fit(
                result.mask, time.perf_counter() - start, result.confidence, tuple(result.warnings)
            )
            preset = evaluation.preset = result.preset  # a model may hold only the paper's
        except Refusal as refusal:
            fits[name] = _Fit(np.zeros_like(truth.mask), time.perf_counter() - start, 0.0, (str(refusal),))
    return fits | {BASELINE: baseline}


def _compare(truth: LabelledScan, mask: Array, region: str) -> dict[str, Scores]:
    if truth.scan.kind == "volume":
        return compare_thirds(mask, truth.mask, truth.scan.spacing_mm, *long_axis(truth.scan))
    return {region: compare(mask, truth.mask, truth.scan.spacing_mm)}


def _size(truth: LabelledScan, mask: Array) -> float:
    if truth.scan.kind == "volume":
        return measure.volume_ml(mask, truth.scan.index_to_lps)
    return np.count_nonzero(mask) * measure.pixel_area_mm2(truth.scan.index_to_lps)
