import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.cohort import batch
from ProstateSegmentationLib.cohort.read import list_cases
from ProstateSegmentationLib.io.model_file import load_model, save_model
from Testing.benchmarks.batch_resume import contents, kill_after
from Testing.benchmarks.speed.timing import COMMAND
from Testing.cohort.samples import (
    as_image,
    assert_refused_on_a_full_disk,
    command,
    frame,
    read_rows,
    run,
    save,
    volume,
    write_cohort,
)


@pytest.fixture
def table(tmp_path):
    return write_cohort(tmp_path, [frame(0), frame(1), frame(2)])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def resumed(cases, out, **options):
    return [outcome.resumed for outcome in run(cases, out, **options)]


def test_each_case_gets_what_segment_gives_it(tmp_path, out):
    table = write_cohort(tmp_path, [volume(0), frame(0)])
    shutil.rmtree(tmp_path / "labels")
    shares = []
    run(table, out, formats=["nrrd", ".JSON"], progress=lambda share, task: shares.append(share))
    assert shares == [0, 0.5, 1]
    for listing, row in zip(list_cases(table), read_rows(out / "results.csv"), strict=True):
        result = psl.segment(psl.read_scan(listing.image), listing.center_lps)
        assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(out / row["output"])), result.mask)
        assert float(row["volume_ml"] or row["area_mm2"]) == pytest.approx(
            result.volume_ml or result.area_mm2, abs=1e-3
        )
        assert (out / f"{listing.name}.json").is_file()


def test_a_run_killed_halfway_resumes_to_the_very_same_files(tmp_path, out):
    table = write_cohort(tmp_path, [volume(n % 2) for n in range(12)])
    done = kill_after([*COMMAND, "batch", table, "-o", out, "--workers", 1], out, 3)
    assert 3 <= done < 12 and not (out / "results.csv").exists()
    assert sum(resumed(table, out)) >= done
    run(table, tmp_path / "unbroken")
    assert contents(out) == contents(tmp_path / "unbroken")


def test_bad_cases_do_not_stop_the_rest_and_are_tried_again(table, out, capsys):
    image = table.parent / "images/case0.nrrd"
    whole = image.read_bytes()
    image.write_bytes(whole[:600])
    assert command("batch", table, "-o", out, "-j", 1) == 1
    assert "case0: failed: " in capsys.readouterr().out
    assert [row["status"] == "failed" for row in read_rows(out / "results.csv")] == [True, False, False]
    image.write_bytes(whole)
    assert resumed(table, out) == [False, True, True]


def test_an_unforeseen_error_fails_only_its_case(table, out, monkeypatch):
    shape = frame(1).scan.pixels.shape
    monkeypatch.setattr(
        batch,
        "segment",
        lambda scan, *more, **named: (
            1 / 0 if scan.pixels.shape == shape else psl.segment(scan, *more, **named)
        ),
    )
    outcomes = run(table, out)
    assert [outcome.failed for outcome in outcomes] == [False, True, False]
    assert "ZeroDivisionError" in outcomes[1].row["message"]


def test_a_changed_scan_is_done_again_even_with_its_size_and_date_unchanged(table, out):
    image = save(as_image(frame(0).scan.pixels, frame(0)), table.parent / "images/case0.nrrd")
    run(table, out)
    before = image.stat()
    save(as_image(frame(0).scan.pixels[:, ::-1], frame(0)), image)
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert image.stat().st_size == before.st_size
    assert resumed(table, out) == [False, True, True]


def test_a_changed_click_or_a_lost_output_is_done_again(table, out):
    first, *others = list_cases(table)
    run(table, out)
    (out / "case1.nrrd").unlink()
    assert resumed([replace(first, center_lps=None), *others], out) == [False, False, True]


def test_other_options_never_resume_and_leave_no_stale_file(table, out):
    run(table, out, formats=["json"])
    for options in ({}, {"preset": "paper"}):
        assert not any(resumed(table, out, **options))
    assert sorted(contents(out)) == ["case0.nrrd", "case1.nrrd", "case2.nrrd", "results.csv"]


def test_another_model_at_the_same_path_never_resumes(table, out, tmp_path):
    bundled = load_model(AamModel)
    for name in ("First", "Second"):
        save_model(
            replace(bundled, paper=None, card=replace(bundled.card, name=name)), tmp_path / "model.npz"
        )
        outcomes = run(table, out, model=tmp_path / "model.npz")
        assert {(outcome.resumed, outcome.row["model"]) for outcome in outcomes} == {(False, name)}


def test_a_result_that_someone_edited_is_set_aside_not_lost(table, out):
    run(table, out)
    original = (out / "case0.nrrd").read_bytes()
    edited = save(as_image(frame(0).mask, frame(0)), out / "case0.nrrd").read_bytes()
    run(table, out)
    assert [path.read_bytes() for path in (out / "replaced").iterdir()] == [edited]
    assert (out / "case0.nrrd").read_bytes() == original


def test_a_result_whose_record_a_kill_prevented_leaves_no_trace(table, out):
    run(table, out)
    before = contents(out)
    (out / ".batch/case0.json").unlink()
    (out / ".writing-x").mkdir()
    run(table, out)
    assert contents(out) == before


def test_awkward_names_stay_text_and_stay_in_the_folder(tmp_path, out):
    names = ["=1+1", "../up", "a/b", "a:b", "results", "NUL", "x.seg", "Müller 1"]
    outcomes = run(write_cohort(tmp_path, [frame(0)] * len(names), names), out, formats=["nrrd", "csv"])
    assert not any(outcome.failed for outcome in outcomes)
    assert [row["case"] for row in read_rows(out / "results.csv")] == ["'=1+1", *names[1:]]
    assert len(contents(out)) == 2 * len(names) + 1
    assert (out / "Müller 1.nrrd").is_file()


@pytest.mark.parametrize("part", ["images", "labels"])
def test_the_cases_own_folders_are_never_written_to(table, part):
    before = contents(table.parent / part)
    with pytest.raises(psl.Refusal, match="never replaced"):
        run(table, table.parent / part)
    assert contents(table.parent / part) == before


@pytest.mark.parametrize(
    "options",
    [
        "--format docx",
        "--model absent.npz",
        "--stack",
        "--orientation LPX",
        "--spacing 0 1",
        "--format rtstruct.dcm",
    ],
)
def test_a_mistake_in_the_options_costs_no_earlier_result(table, out, options, capsys):
    run(table, out)
    before = contents(out)
    assert command("batch", table, "-o", out, "-j", 1, *options.split()) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert contents(out) == before


def test_an_interruption_cancels_the_cases_that_have_not_begun(tmp_path, out):
    def interrupt(share, task):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as _held_as_by_a_console:
        run(write_cohort(tmp_path, [frame(0)] * 30), out, progress=interrupt)
    assert 1 <= len(contents(out)) < 30


def test_notes_that_someone_added_to_the_table_are_set_aside_not_lost(table, out):
    run(table, out)
    run(table, out)
    assert not (out / "replaced").exists()
    noted = (out / "results.csv").read_bytes() + b"checked on Monday"
    (out / "results.csv").write_bytes(noted)
    run(table, out)
    assert [path.read_bytes() for path in (out / "replaced").iterdir()] == [noted]


def assert_rows_agree_with_masks(out, count):
    rows = [row for row in read_rows(out / "results.csv") if row["output"]]
    assert len(rows) == count
    for row in rows:
        mask = sitk.ReadImage(out / row["output"])
        size = np.count_nonzero(sitk.GetArrayFromImage(mask)) * np.prod(mask.GetSpacing())
        assert size == pytest.approx(float(row["area_mm2"] or 1000 * float(row["volume_ml"])), abs=1)


@pytest.mark.parametrize("name", ["case1", "CASE1"])
def test_a_second_cohort_cannot_take_a_name_from_the_first(table, out, tmp_path, name):
    run(table, out)
    before = contents(out)
    with pytest.raises(psl.Refusal, match="already holds a case named case1"):
        run(write_cohort(tmp_path / "second", [frame(3), frame(4)], ["new", name]), out)
    assert contents(out) == before


def test_a_second_cohort_of_other_names_joins_the_first(table, out, tmp_path):
    run(table, out)
    assert len(run(write_cohort(tmp_path / "second", [frame(3)], ["new"]), out)) == 1
    assert_rows_agree_with_masks(out, 4)


def test_a_second_cohort_in_the_place_of_the_first_sets_its_masks_aside(table, out):
    run(table, out)
    first = (out / "case0.nrrd").read_bytes()
    run(write_cohort(table.parent, [frame(3)]), out)
    assert [path.read_bytes() for path in (out / "replaced").iterdir()] == [first]
    assert_rows_agree_with_masks(out, 3)


def test_a_cohort_that_has_moved_keeps_its_names(table, out, tmp_path):
    run(table, out)
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "images", tmp_path / "moved")
    assert not any(each.failed for each in run(tmp_path / "moved", out))
    assert not (out / "replaced").exists()


def test_a_path_that_leads_up_and_down_again_resumes(table, out):
    roundabout = table.parent / "images" / ".." / table.name
    run(roundabout, out)
    assert resumed(roundabout, out) == [True] * 3


def test_a_folder_takes_one_batch_at_a_time(table, out):
    def second(share, task):
        with pytest.raises(psl.Refusal, match="A batch is writing"):
            run(table, out, preset="paper")

    run(table, out, progress=second)
    assert resumed(table, out) == [True] * 3


def test_a_rerun_without_its_scans_keeps_every_result(table, out, tmp_path):
    run(table, out, formats=["nrrd", "json"])
    before = contents(out)
    (tmp_path / "images").rename(tmp_path / "unmounted")
    assert all(each.failed for each in run(table, out, preset="paper"))
    assert contents(out) | {"results.csv": None} == before | {"results.csv": None}
    assert all("earlier result, which is kept" in row["message"] for row in read_rows(out / "results.csv"))
    assert_rows_agree_with_masks(out, 3)
    (tmp_path / "unmounted").rename(tmp_path / "images")
    assert resumed(table, out, formats=["nrrd", "json"]) == [True] * 3
    assert contents(out) == before


def test_no_row_is_kept_for_a_mask_that_has_changed(table, out):
    first, *others = list_cases(table)
    run(table, out)
    save(as_image(frame(0).mask, frame(0)), out / "case0.nrrd")
    run(others, out)
    assert_rows_agree_with_masks(out, 2)
    (out / "case0.nrrd").unlink()
    run(others, out)
    assert first.name not in (out / "results.csv").read_text()


@pytest.mark.parametrize("moves", [0, 1, 2])
def test_a_crash_among_a_cases_files_leaves_no_table_and_is_mended(table, out, monkeypatch, moves):
    run(table, out, formats=["nrrd", "json"])
    move, count = Path.replace, iter(range(moves))

    def crashing(path, target):
        if path.parent.name == "pending" and next(count, None) is None:
            raise SystemExit
        return move(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", crashing)
        run(table, out, formats=["nrrd", "json"], preset="paper")
    assert not (out / "results.csv").exists()
    assert resumed(table, out, formats=["nrrd", "json"], preset="paper") == [True, False, False]
    assert not (out / "replaced").exists()
    assert_rows_agree_with_masks(out, 3)


def test_a_full_disk_marks_nothing_ok_and_costs_nothing(tmp_path, out):
    table = write_cohort(tmp_path, [volume(0)])
    run(table, out, formats=["nii.gz"])
    before = contents(out)
    assert_refused_on_a_full_disk(*COMMAND, "batch", table, "-o", out, "--format", "nii", "--stack")
    assert contents(out) == before


def test_the_table_gives_the_range_and_the_psa_density(tmp_path, out):
    write_cohort(tmp_path, [volume(0), volume(1)])
    (tmp_path / "psa.csv").write_text("image;PSA (ng/ml)\nimages/case0.nrrd;6,5\nimages/case1.nrrd;\n")
    run(tmp_path / "psa.csv", out)
    given, absent = read_rows(out / "results.csv")
    low, high = psl.segment(volume(0).scan).volume_range_ml
    names = ("volume_low_ml", "volume_high_ml", "psa_density", "psa_density_low", "psa_density_high")
    assert [float(given[name]) for name in names] == pytest.approx(
        [low, high, 6.5 / float(given["volume_ml"]), 6.5 / high, 6.5 / low], rel=1e-3
    )
    assert absent["volume_low_ml"] and not absent["psa_density"]


def test_a_tables_scale_is_used_in_place_of_the_files(tmp_path, out):
    for name, labelled in (("flat", frame(0)), ("solid", volume(0))):
        image = as_image(labelled.scan.pixels, labelled)
        image.SetSpacing([0.7] * image.GetDimension())
        save(image, tmp_path / f"{name}.nrrd")
    (tmp_path / "list.csv").write_text(
        "case,image,pixel_size,slice_step\na,flat.nrrd,0.5,\nb,solid.nrrd,0.9,1.2\nc,solid.nrrd,0.9,\n"
    )
    flat, solid, unclear = run(tmp_path / "list.csv", out)
    assert flat.row["area_mm2"] == pytest.approx(psl.segment(frame(0).scan).area_mm2, rel=0.01)
    assert solid.row["volume_ml"] == pytest.approx(psl.segment(volume(0).scan).volume_ml, rel=0.01)
    assert unclear.failed and "between slices" in unclear.row["message"]


def test_what_writing_had_to_decide_is_in_the_table(tmp_path, out):
    table = write_cohort(tmp_path, [volume(0)])
    (outcome,) = run(table, out, formats=["rtstruct.dcm"])
    assert outcome.doubts and all(str(note) in outcome.row["message"] for note in outcome.doubts)
    assert resumed(table, out, formats=["rtstruct.dcm"]) == [True]
    run(table, out)
    assert sorted(contents(out)) == ["case0.nrrd", "results.csv"]
