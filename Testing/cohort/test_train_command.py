import json

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cohort.review import Review
from ProstateSegmentationLib.cohort.training_set import add_case
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.model_file import read_card
from Testing.cohort.samples import command, frame, read_rows, run, volume, write_cohort

BRIEFLY = ("--effort", 0.01)


def test_a_training_set_gives_a_model_its_progress_and_its_score(tmp_path, capsys):
    for n in range(2):
        add_case(tmp_path, frame(n))
    model = tmp_path / "models/site.npz"
    assert (
        command("train", tmp_path, "-o", model, "--cross-validate", "--json", "--name", "Ours", *BRIEFLY) == 0
    )
    *progress, done = map(json.loads, capsys.readouterr().out.splitlines())
    shares = [line["share"] for line in progress]
    assert (np.diff(shares) >= 0).all() and (shares[0], shares[-1]) == (0, 1)
    assert (done["event"], done["method"], done["cases"], done["patients"]) == ("done", "aam", 2, 2)
    bundled = [dice(psl.segment(frame(n).scan, frame(n).center_lps).mask, frame(n).mask) for n in range(2)]
    assert done["dice"]["bundled"] == pytest.approx(np.mean(bundled))
    assert done["dice"]["trained"] > 0.8
    assert psl.segment(frame(2).scan, frame(2).center_lps, model=model).model == "Ours"


def test_of_a_reviewed_batch_only_the_corrected_cases_are_scored(tmp_path, capsys):
    run(write_cohort(tmp_path, [frame(0), frame(1)]), tmp_path / "out")
    review = Review(tmp_path / "out")
    review.accept(review.open("case0"))
    review.accept(review.open("case1"), psl.from_outline(frame(1).scan, frame(1).mask))
    assert (
        command("train", tmp_path / "out", "-o", tmp_path / "m.npz", "--cross-validate", "--json", *BRIEFLY)
        == 0
    )
    done = json.loads(capsys.readouterr().out.splitlines()[-1])
    bundled = dice(psl.segment(frame(1).scan, frame(1).center_lps).mask, frame(1).mask)
    assert done["cases"] == 2 and done["dice"]["bundled"] == pytest.approx(bundled)


def test_a_3d_model_is_trained_and_then_scored_beside_the_bundled_one(tmp_path, capsys):
    table, model = write_cohort(tmp_path, [volume(0)], ["Doe"], ["Doe"]), tmp_path / "site.npz"
    assert command("train", table, "-o", model, "--method", "deformable", "--cross-validate", *BRIEFLY) == 0
    assert "One patient is too few to score" in capsys.readouterr().out
    assert "1 site scan" in read_card(model)[1].trained_on and "Doe" not in str(read_card(model))
    assert command("evaluate", table, "--model", model, "-o", tmp_path) == 0
    whole = {
        row["model"]: float(row["dice"])
        for row in read_rows(tmp_path / "summary.csv")
        if row["region"] == "whole"
    }
    assert list(whole) == ["file", "bundled", "baseline"]
    assert whole["file"] > 0.8


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("model.npz", ["--method", "deformable"], "2 of 2 cases cannot be used. [case0]"),
        ("model.npz", ["--texture", "plaid"], "plaid"),
        ("model.npz", ["--effort", "0"], "above 0"),
        ("model.npz", ["--folds", "3"], "add --cross-validate"),
        ("model.npz", ["--cross-validate", "--folds", "1"], "two folds"),
        ("list.csv", [], "end it with .npz"),
        ("list.csv/model.npz", [], "Cannot write"),
        ("mine.npz", [], "not a model that may be replaced"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(tmp_path, capsys, output, options, cause):
    table = write_cohort(tmp_path, [frame(0), frame(1)])
    np.savez(tmp_path / "mine.npz", data=[1])
    before = sorted(tmp_path.rglob("*"))
    assert command("train", table, "-o", tmp_path / output, *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert sorted(tmp_path.rglob("*")) == before
