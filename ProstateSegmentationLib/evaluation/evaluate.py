"""Scoring models on labelled cases, always beside a baseline that never looks at the image."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from .. import measure
from ..arrays import Array
from ..card import Model
from ..cases import Case, LabelledScan, Progress
from ..pipeline.request import checked_point
from ..training import train
from ..training.schedule import part
from .folds import patient_folds
from .metrics import THIRDS, Scores, compare_thirds
from .score import Scored, score
from .slices import long_axis, planes

BASELINE = "baseline"
ModelChoice = str | Path | Model | None


@dataclass(frozen=True)
class Row:
    """One model on one region of one case or, for the 2D method, on one of its planes.

    model: "bundled", "file", "trained" (on the other folds) or ``BASELINE``.
    plane: counts the case's planes in this region, from 1.
    true_size, found_size: of the whole mask, in mL or, in 2D, mm².
    seconds, confidence, warnings, range_ml, range_holds: of the whole fit, as ``Scored`` has them.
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
    range_ml: tuple[float, float] | None
    range_holds: bool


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

    def mean_dice(self, region: str | None = None) -> dict[str, float]:
        """Each model's figure in that region; by default its headline."""
        return {
            name: float(np.mean([row.scores.dice for row in self.select(name, region)]))
            for name in self.models
        }

    def dice_by_third(self) -> dict[str, dict[str, float]]:
        """``mean_dice`` of base, mid-gland and apex. Pictures and cines have none."""
        return {third: self.mean_dice(third) for third in THIRDS[::-1] if self.select(BASELINE, third)}

    def whole_gland_dice(self) -> dict[str, float]:
        """As ``mean_dice``, but slices of a volume count from every third alike, and every case once."""
        if self.method != "aam":
            return self.mean_dice()
        found: dict[str, dict[str, dict[str, list[float]]]] = {name: {} for name in self.models}
        for row in self.rows:
            found[row.model].setdefault(row.case, {}).setdefault(row.region, []).append(row.scores.dice)
        return {
            name: fmean(fmean(map(fmean, regions.values())) for regions in cases.values())
            for name, cases in found.items()
        }


Watcher = Callable[[Row, LabelledScan, Mapping[str, Array]], None]
"""Shown the subject's row for each scan or plane, the truth, and every model's mask."""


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
        in_fold = part(progress, n / len(split), (n + 1) / len(split), f"Fold {n + 1} of {len(split)}: ")
        model = train(
            fold.training, method, preset=evaluation.preset, progress=part(in_fold, 0, 0.95), **training
        )
        models: dict[str, ModelChoice] = {"trained": model, "bundled": None}
        _score(evaluation, fold.testing, models, n + 1, part(in_fold, 0.95, 1), watch)
    return evaluation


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
                Row(case.name, case.patient, fold, name, where, plane, scores, _size(truth, truth.mask),
                    _size(truth, fit.mask), fit.seconds, np.nan if name == BASELINE else fit.confidence,
                    () if name == BASELINE else tuple(fit.warnings), fit.range_ml, fit.range_holds)
                for name, fit in fits.items()
                for where, scores in _compare(fit, region).items()
            ]  # fmt: skip
            evaluation.rows += rows
            if watch:
                watch(rows[0], truth, {name: fit.mask for name, fit in fits.items()})
    progress(1.0, "Scoring")


def _samples(case: Case, method: str) -> Iterator[tuple[str, int, LabelledScan, Array]]:
    """Region, plane, truth and click of each fit that a case asks for."""
    labelled = case.load()
    if method == "deformable" or labelled.scan.kind == "image":
        given = case.center_lps
        center_lps = labelled.center_lps if given is None else checked_point(labelled.scan, given, "centre")
        yield "whole", 1, labelled, center_lps
        return
    for region, found in planes(labelled).items():
        for n, plane in enumerate(found):
            yield region, n + 1, plane, plane.center_lps


def _fit_all(
    evaluation: Evaluation, models: Mapping[str, ModelChoice], truth: LabelledScan, center_lps: Array
) -> dict[str, Scored]:
    """The baseline is the subject's own mean shape. It goes first: a model that is unfit ends the run."""
    method, subject = evaluation.method, next(iter(models.values()))
    baseline = score(truth, center_lps, method, blind=True, model=subject, preset=evaluation.preset)
    fits = {}
    for name, model in models.items():
        click = center_lps if evaluation.click else None
        fits[name] = fit = score(truth, click, method, model=model, preset=evaluation.preset)
        if fit.result:
            evaluation.preset = fit.result.preset  # a model may hold only the paper's
    return fits | {BASELINE: baseline}


def _compare(fit: Scored, region: str) -> dict[str, Scores]:
    scan = fit.truth.scan
    if scan.kind == "volume":
        return compare_thirds(fit.mask, fit.truth.mask, scan.spacing_mm, *long_axis(scan))
    return {region: fit.scores}


def _size(truth: LabelledScan, mask: Array) -> float:
    if truth.scan.kind == "volume":
        return measure.volume_ml(mask, truth.scan.index_to_lps)
    return measure.area_mm2(mask, truth.scan.index_to_lps)
