from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ProstateSegmentationLib import Refusal
from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.evaluation import evaluate as evaluating
from ProstateSegmentationLib.evaluation import score
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.io.model_file import load_model
from Testing.cohort.samples import command, frame, read_rows, write_cohort


def cases_of(patients):
    return [Case(f"scan{n}", patient, partial(frame, n)) for n, patient in enumerate(patients)]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ABCDEFGH", max_size=30), st.integers(2, 12))
def test_no_patient_is_on_both_sides_of_a_fold(more_patients, most):
    cases = cases_of("AB" + more_patients)
    folds = patient_folds(cases, most)
    assert len(folds) == min(most, len({case.patient for case in cases}))
    for training, testing in folds:
        assert training and testing and len(training) + len(testing) == len(cases)
        assert not {case.patient for case in training} & {case.patient for case in testing}
    assert sorted(case.name for fold in folds for case in fold.testing) == sorted(case.name for case in cases)


def test_each_scan_is_scored_by_a_model_that_never_saw_its_patient(monkeypatch):
    bundled, segment, scored_by = load_model(AamModel), score.segment, {}

    def train(cases, method, **options):
        return replace(bundled, card=replace(bundled.card, name="".join(case.patient for case in cases)))

    def spy(scan, *arguments, model, **options):
        if model is not None:
            scored_by[id(scan)] = model.card.name
        return segment(scan, *arguments, model=model, **options)

    monkeypatch.setattr(evaluating, "train", train)
    monkeypatch.setattr(score, "segment", spy)
    evaluation = evaluating.cross_validate(cases_of("ABAC"), "aam")
    assert [scored_by[id(frame(n).scan)] for n in range(4)] == ["BC", "AAC", "BC", "ABA"]
    assert {row.patient: row.fold for row in evaluation.rows} == {"A": 1, "B": 2, "C": 3}


def test_one_patient_cannot_be_cross_validated():
    with pytest.raises(Refusal, match="two patients"):
        patient_folds(cases_of("AA"), 5)


def test_the_command_trains_as_asked_and_reports_each_cases_fold(tmp_path, monkeypatch):
    asked = []

    def train(cases, method, progress, **options):
        asked.append((method, options))
        return load_model(AamModel)

    monkeypatch.setattr(evaluating, "train", train)
    table = write_cohort(tmp_path, [frame(n) for n in range(3)], patients="ABA")
    options = ["--cross-validate", "--from-scratch", "--preset", "paper", "--texture", "riu2"]
    assert command("evaluate", table, "-o", tmp_path, *options) == 0
    assert asked == 2 * [("aam", {"preset": "paper", "from_scratch": True, "texture": "riu2", "effort": 1})]
    assert [
        (row["case"], row["fold"]) for row in read_rows(tmp_path / "scores.csv") if row["model"] == "trained"
    ] == [("case0", "1"), ("case2", "1"), ("case1", "2")]
    assert "Cross-validated in 2 folds" in (tmp_path / "report.html").read_text(encoding="utf-8")
