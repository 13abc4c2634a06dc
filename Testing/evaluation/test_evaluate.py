from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.evaluation import summary
from ProstateSegmentationLib.evaluation.bland_altman import agreement
from ProstateSegmentationLib.evaluation.evaluate import evaluate
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.evaluation.overlays import COLOURS, Gallery
from ProstateSegmentationLib.io.model_file import BUNDLED_FOLDER
from Testing.benchmarks.speed.timing import COMMAND
from Testing.cohort.samples import (
    assert_refused_on_a_full_disk,
    command,
    frame,
    read_rows,
    volume,
    write_cohort,
)

NAMES = ["=1+1", "<script>a & b</script>"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    assert command("evaluate", write_cohort(folder, [volume(0), volume(1)], NAMES, NAMES), "-o", folder) == 0
    return folder


def flat_cases(*scans):
    return [Case(f"case{n}", f"P{n}", lambda scan=scan: scan) for n, scan in enumerate(scans)]


def test_the_table_has_every_measure_by_region_beside_the_baseline(folder):
    rows = read_rows(folder / "scores.csv")
    assert [(row["model"], row["region"]) for row in rows] == 2 * [
        (model, region)
        for model in ("bundled", "baseline")
        for region in ("whole", "apex", "mid-gland", "base")
    ]
    assert all(np.isfinite(float(row[measure])) for row in rows for measure in summary.MEASURES)
    case = read_cases(folder / "list.csv")[0]
    result = psl.segment(volume(0).scan, case.center_lps)
    assert float(rows[0]["dice"]) == pytest.approx(dice(result.mask, volume(0).mask), abs=1e-3)
    assert float(rows[0]["found_volume_ml"]) == pytest.approx(result.volume_ml, rel=1e-3)
    means = {(row["region"], row["model"]): float(row["dice"]) for row in read_rows(folder / "summary.csv")}
    assert means["whole", "bundled"] == pytest.approx(
        (float(rows[0]["dice"]) + float(rows[8]["dice"])) / 2, abs=1e-4
    )
    assert means["whole", "bundled"] > means["whole", "baseline"]


def test_case_names_stay_text(folder):
    assert {row["case"] for row in read_rows(folder / "scores.csv")} == {"'=1+1", NAMES[1]}
    page = Page(folder / "report.html")
    assert not page.all("script")
    assert all(name in page.text for name in NAMES)


def test_the_page_holds_its_own_overlays_and_plots(folder):
    page = Page(folder / "report.html")
    assert (len(page.all("svg")), len(page.all("circle")), len(page.all("img"))) == (2, 4, 2)
    for image in page.all("img"):
        pixels = np.array(
            Image.open(BytesIO(b64decode(image["src"].removeprefix("data:image/jpeg;base64,")))), int
        )
        assert all((abs(pixels - colour).max(axis=-1) < 40).sum() > 100 for colour in COLOURS.values())


def test_limits_of_agreement_are_the_bias_and_1_96_standard_deviations():
    assert agreement(np.array([11.0, 22, 33]), np.array([10.0, 20, 30])) == pytest.approx((2, 0.04, 3.96))


def test_the_2d_method_is_scored_on_a_volumes_slices():
    evaluation = evaluate(flat_cases(volume(0)), "aam")
    assert [row.region for row in evaluation.rows if row.model == "bundled"] == ["mid-gland"] * 3 + [
        "base",
        "apex",
    ]
    assert evaluation.mean_dice()["bundled"] == np.mean(
        [row.scores.dice for row in evaluation.select("bundled", "mid-gland")]
    )
    assert evaluation.mean_dice()["bundled"] > 0.8


def test_the_baseline_ignores_the_image_and_a_refusal_counts_as_a_failed_fit():
    blank = replace(frame(0), scan=replace(frame(0).scan, pixels=frame(0).scan.pixels * 0))
    evaluation = evaluate(flat_cases(frame(0), blank), "aam")
    (good, refused), (seeing, blind) = evaluation.select("bundled"), evaluation.select("baseline")
    assert seeing.scores == blind.scores
    assert refused.scores.dice == 0 and "blank" in refused.warnings[0]
    assert evaluation.mean_dice()["bundled"] == good.scores.dice / 2
    assert "2 (1 empty)" in summary.as_text(evaluation)


def test_the_gallery_keeps_only_the_worst_fits():
    gallery = Gallery(most=2)
    evaluation = evaluate(flat_cases(*map(frame, range(4))), "aam", watch=gallery.add)
    scores = sorted(row.scores.dice for row in evaluation.select("bundled"))
    assert ([row.scores.dice for row, _ in gallery.worst_first()], gallery.seen) == (scores[:2], 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", BUNDLED_FOLDER / "deformable.npz", "--method", "aam"], "deformable method"),
        (["--model", "absent.npz"], "no model file"),
        (["--model", "absent.npz", "--cross-validate"], "not allowed with"),
        (["--from-scratch"], "add --cross-validate"),
        (["--cross-validate"], "two patients"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_no_report(tmp_path, capsys, options, cause):
    assert command("evaluate", write_cohort(tmp_path, [frame(0)]), "-o", tmp_path / "out", *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_the_ranges_coverage_is_reported():
    cut = volume(0).mask.copy()
    cut[..., : int(np.argwhere(cut)[:, 2].mean())] = False
    fit = psl.segment(volume(0).scan, volume(0).center_lps)
    labels = [replace(volume(0), mask=mask) for mask in (fit.mask > 0, cut)]
    cases = [replace(case, center_lps=tuple(volume(0).center_lps)) for case in flat_cases(*labels)]
    evaluation = evaluate(cases, "deformable")
    whole, baseline, *_ = summary.summary_table(evaluation)
    assert whole["range_coverage"] == 0.5 and "range_coverage" not in baseline
    assert whole["range_half_width"] == pytest.approx(
        np.ptp(fit.volume_range_ml) / 2 / fit.volume_ml, abs=1e-3
    )
    assert [row["range_holds"] for row in summary.case_table(evaluation) if "range_holds" in row] == [1, 0]
    assert "holds the label's volume in 1 of 2" in summary.coverage_lines(evaluation)[0]


def test_the_whole_glands_dice_in_2d_counts_base_and_apex_too():
    evaluation = evaluate(flat_cases(volume(0)), "aam")
    thirds = {third: scores["bundled"] for third, scores in evaluation.dice_by_third().items()}
    assert list(thirds) == ["base", "mid-gland", "apex"]
    assert evaluation.whole_gland_dice()["bundled"] == pytest.approx(np.mean(list(thirds.values())))


def test_a_full_disk_leaves_the_earlier_report_whole(folder, tmp_path):
    before = {path: path.is_file() and path.read_bytes() for path in folder.iterdir()}
    assert_refused_on_a_full_disk(*COMMAND, "evaluate", write_cohort(tmp_path, [frame(0)]), "-o", folder)
    assert {path: path.is_file() and path.read_bytes() for path in folder.iterdir()} == before


def test_only_an_earlier_report_is_replaced(tmp_path, capsys):
    table = write_cohort(tmp_path, [frame(0)])
    assert [command("evaluate", table, "-o", tmp_path) for _ in range(2)] == [0, 0]
    (tmp_path / "summary.csv").write_text("patient,gleason\n")
    assert command("evaluate", table, "-o", tmp_path) == 2
    assert (tmp_path / "summary.csv").read_text() == "patient,gleason\n"
