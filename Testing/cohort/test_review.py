import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cohort.read import list_cases, read_cases
from ProstateSegmentationLib.cohort.review import Review
from ProstateSegmentationLib.pipeline.edited import edited_result
from ProstateSegmentationLib.structures import Structure
from Testing.benchmarks.batch_resume import contents
from Testing.cohort.samples import as_image, frame, read_rows, run, save, volume, write_cohort

FORMATS = ["seg.nrrd", "json"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run(write_cohort(folder, [volume(0), volume(1), frame(2)]), folder / "out", formats=FORMATS)
    return folder


@pytest.fixture
def out(tmp_path):
    run(write_cohort(tmp_path, [frame(0), frame(1), frame(2)]), tmp_path / "out", formats=FORMATS)
    return tmp_path / "out"


def rows(out):
    return {row["case"]: row for row in read_rows(out / "results.csv")}


def decide_all(out):
    review = Review(out)
    first = review.open("case0")
    review.accept(first, edited_result(first.result, frame(0).mask))
    review.accept(review.open("case1"))
    review.reject(review.open("case2"))
    return review


def test_a_case_opens_with_the_figures_of_its_row(finished):
    opened, row = Review(finished / "out").open("case1"), rows(finished / "out")["case1"]
    fit = psl.segment(volume(1).scan, opened.record.listing.center_lps)
    assert np.array_equal(opened.result.mask, fit.mask)
    assert opened.result.volume_ml == pytest.approx(float(row["volume_ml"]), abs=1e-3)
    assert opened.result.volume_range_ml == pytest.approx(fit.volume_range_ml, abs=1e-3)
    assert (opened.result.model, opened.result.doubts) == (fit.model, fit.doubts)


def test_the_least_sure_come_first(finished, tmp_path):
    shutil.copytree(finished / "out", tmp_path / "out")
    for name, spread, doubts in (
        ("case0", 1, []),
        ("case1", 9, []),
        ("case2", 0, [{"code": "a", "cause": "B"}]),
    ):
        path = tmp_path / f"out/.batch/{name}.json"
        record = json.loads(path.read_text())
        record["row"] |= {"volume_ml": 40, "volume_low_ml": 40 - spread, "volume_high_ml": 40 + spread}
        path.write_text(json.dumps(record | {"doubts": doubts}))
    assert list(Review(tmp_path / "out").decisions) == ["case2", "case1", "case0"]


def test_next_goes_round_the_undecided(out):
    review = Review(out)
    first, second, third = review.decisions
    review.accept(review.open(second))
    assert [review.next_case(name) for name in (None, first, third)] == [first, third, first]
    assert decide_all(out).next_case() is None


def test_each_decision_is_in_the_table_at_once_with_its_figures(out):
    before = rows(out)
    decide_all(out)
    after, true_mm2 = rows(out), frame(0).mask.sum() * 0.25
    assert [row["review"] for row in after.values()] == ["corrected", "accepted", "rejected"]
    assert float(before["case0"]["area_mm2"]) != true_mm2 == float(after["case0"]["area_mm2"])
    assert json.loads((out / "case0.json").read_text())["area_mm2"] == true_mm2
    assert after["case1"] == before["case1"] | {"review": "accepted"}
    assert after["case2"]["status"] == "rejected"


def test_decisions_survive_a_rerun_with_another_method_or_format(out):
    decisions = decide_all(out).decisions
    before = contents(out)
    assert all(each.resumed for each in run(out.parent / "list.csv", out, formats=FORMATS, preset="paper"))
    assert contents(out) == before
    run(out.parent / "list.csv", out, formats=["png"], preset="paper")
    assert Review(out).decisions == decisions
    assert np.array_equal(Review(out).open("case0").result.mask, frame(0).mask)


def test_a_corrected_outline_is_measured_again_under_a_new_scale(out):
    decide_all(out)
    run(list_cases(out.parent / "list.csv", spacing=(0.6, 0.6)), out, formats=FORMATS)
    run(list_cases(out.parent / "list.csv", spacing=(0.4, 0.4)), out, formats=FORMATS)
    assert float(rows(out)["case0"]["area_mm2"]) == pytest.approx(frame(0).mask.sum() * 0.16)


def test_a_correction_survives_a_crash_while_it_is_saved(out, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        move = Path.replace
        patch.setattr(Path, "replace", lambda path, to: exit() if path.name == "record" else move(path, to))
        decide_all(out)
    assert Review(out).decisions["case0"] == "corrected"
    assert float(rows(out)["case0"]["area_mm2"]) == frame(0).mask.sum() * 0.25


def test_the_reviewed_cases_are_a_cohort_even_when_moved_with_their_scans(out, tmp_path):
    with pytest.raises(psl.Refusal, match="review the batch first"):
        read_cases(out)
    decide_all(out)
    (tmp_path / "stick").mkdir()
    for part in ("images", "out"):
        shutil.move(tmp_path / part, tmp_path / "stick")
    corrected, accepted = read_cases(tmp_path / "stick/out")
    assert (corrected.patient, accepted.patient) == ("P0", "P1")
    assert np.array_equal(corrected.load().mask, frame(0).mask)


def test_an_outline_is_never_shown_or_trained_on_with_another_scan(out, tmp_path):
    decide_all(out)
    save(as_image(frame(0).scan.pixels[::-1], frame(0)), tmp_path / "images/case0.nrrd")
    for use in (lambda: Review(out).open("case0"), lambda: read_cases(out)):
        with pytest.raises(psl.Refusal, match="has changed since case0 was segmented"):
            use()
    corrected = (out / "case0.seg.nrrd").read_bytes()
    run(tmp_path / "list.csv", out, formats=FORMATS)
    assert Review(out).decisions["case0"] == ""
    assert corrected in [path.read_bytes() for path in (out / "replaced").iterdir()]


def test_what_was_not_seen_cannot_be_accepted(out, tmp_path):
    review = Review(out)
    opened = review.open("case0")
    run(tmp_path / "list.csv", out, formats=FORMATS, preset="paper")
    with pytest.raises(psl.Refusal, match="changed since it was opened"):
        review.accept(opened)


def test_a_mask_edited_elsewhere_is_measured_anew_and_counts_as_corrected(tmp_path):
    run(write_cohort(tmp_path, [frame(0)]), tmp_path / "out")
    save(as_image(frame(0).mask, frame(0)), tmp_path / "out/case0.nrrd")
    review = Review(tmp_path / "out")
    assert review.accept(review.open("case0")) == "corrected"
    assert float(rows(tmp_path / "out")["case0"]["area_mm2"]) == frame(0).mask.sum() * 0.25


@pytest.fixture
def released(tmp_path):
    """What version 0.1 made of two simulated pictures, of which the second failed."""
    shutil.copytree(Path(__file__).with_name("released_batch"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "out/batch").rename(tmp_path / "out/.batch")
    record = tmp_path / "out/.batch/a.json"
    record.write_text(record.read_text().replace("/cohort", tmp_path.as_posix()))
    return tmp_path / "out"


def test_a_batch_of_the_first_release_can_be_reviewed(released):
    before, review = rows(released), Review(released)
    review.accept(review.open("a"))
    after = rows(released)
    assert after["a"]["review"] == "accepted"
    assert all(after[name].items() >= row.items() for name, row in before.items())
    assert [case.name for case in read_cases(released)] == ["a"]


def test_a_batch_of_the_first_release_can_be_run_again(released):
    assert [each.failed for each in run(released.parent / "list.csv", released)] == [False, True]
    assert sorted(contents(released)) == ["a.nrrd", "results.csv"]


def test_what_was_drawn_beside_the_gland_is_kept_whatever_the_format(tmp_path):
    run(write_cohort(tmp_path, [frame(0)]), tmp_path / "out")
    review, lesion = Review(tmp_path / "out"), Structure("Lesion", np.roll(frame(0).mask, 9).view(np.uint8))
    opened = review.open("case0")
    assert review.accept(opened, replace(opened.result, structures=(lesion,))) == "corrected"
    (kept,) = review.open("case0").result.structures
    assert kept.name == "Lesion" and np.array_equal(kept.mask, lesion.mask)


def test_deleting_a_reviewed_cases_files_has_it_segmented_anew(out):
    decide_all(out)
    for path in out.glob("case2.*"):
        path.unlink()
    run(out.parent / "list.csv", out, formats=FORMATS)
    assert [row["review"] for row in rows(out).values()] == ["corrected", "accepted", ""]
