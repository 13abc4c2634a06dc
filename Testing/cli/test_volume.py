"""prostate-seg volume: two pictures, or one screen that shows both."""

import csv
import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Remedy
from ProstateSegmentationLib.pipeline import views
from ProstateSegmentationLib.simulation import simulate_frame
from Testing.io.samples import PATIENT, PIXEL_MM, SEED, image, saved_sample, volume

FINER_MM = 0.25


@cache
def sagittal(pixel_mm=FINER_MM):
    return simulate_frame(SEED, plane="sagittal", pixel_mm=pixel_mm, **PATIENT)


@pytest.fixture
def pictures(tmp_path):
    return saved_sample(image, tmp_path / "axial.nrrd"), saved_sample(sagittal, tmp_path / "sagittal.nrrd")


def figures_of(ran):
    assert (ran.status, ran.err) == (0, "")
    return json.loads(ran.out)


def test_two_pictures_give_the_librarys_gland_in_every_output(command, tmp_path, pictures):
    outputs = [word for ending in ("json", "csv", "stl", "pdf") for word in ("-o", f"a.{ending}")]
    figures = figures_of(command("volume", *pictures, "--psa", 6, "--json", *outputs))
    expected = psl.combine_views(psl.segment(image().scan), psl.segment(sagittal().scan))
    assert figures["volume_ml"] == pytest.approx(expected.volume_ml, rel=1e-3)
    assert figures["volume_range_ml"][0] < PATIENT["volume_ml"] < figures["volume_range_ml"][1]
    assert figures["psa_density"] == pytest.approx(6 / expected.volume_ml, rel=1e-3)
    assert [view["spacing_mm"][0] for view in figures["views"]] == [PIXEL_MM, FINER_MM]
    assert json.loads((tmp_path / "a.json").read_text())["views"][1]["plane"] == "sagittal"
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row["plane"] for row in rows] == ["", "axial", "sagittal"]
    assert float(rows[0]["length_mm"]) == pytest.approx(float(rows[2]["length_mm"]), abs=0.01)
    facets = np.fromfile("a.stl", [("normal", "3f4"), ("corners", "(3,3)f4"), ("", "u2")], offset=84)
    assert np.linalg.det(facets["corners"]).sum() / 6000 == pytest.approx(figures["volume_ml"], rel=0.02)


def test_the_order_of_the_pictures_changes_nothing(command, tmp_path, pictures):
    assert command("volume", *pictures, "-o", "a.report.png").status == 0
    assert command("volume", *pictures[::-1], "-o", "b.report.png").status == 0
    assert (tmp_path / "a.report.png").read_bytes() == (tmp_path / "b.report.png").read_bytes()


def test_bare_pictures_take_a_scale_each_and_the_user_may_say_their_planes(command, pictures):
    Image.fromarray(image().scan.pixels).save("a.png")
    Image.fromarray(sagittal().scan.pixels).save("s.png")
    scales = "--spacing", FINER_MM, FINER_MM, "--spacing", PIXEL_MM, PIXEL_MM
    bare = figures_of(command("volume", "s.png", "a.png", *scales, "--plane", "sagittal", "--json"))
    assert [view["spacing_mm"][0] for view in bare["views"]] == [PIXEL_MM, FINER_MM]
    assert bare["volume_ml"] == pytest.approx(PATIENT["volume_ml"], rel=0.2)


def test_a_warning_names_no_option_that_the_command_lacks(command, pictures, monkeypatch):
    combine = psl.combine_views
    doubts = tuple(
        psl.Doubt("test", "A cause", remedy) for remedy in (Remedy.CHECK, Remedy.CLICK, Remedy.PLANE)
    )
    monkeypatch.setattr(views, "combine_views", lambda *both: replace(combine(*both), doubts=doubts))
    assert re.findall(r"--\w+", command("volume", *pictures, "-o", "a.json").err) == ["--plane"]


def test_one_file_is_a_split_screen(command):
    halves = image().scan.pixels, sagittal(PIXEL_MM).scan.pixels
    rows, columns = np.max([half.shape for half in halves], axis=0)
    padded = [np.pad(half, [(0, rows - len(half)), (0, columns - half.shape[1])]) for half in halves]
    Image.fromarray(np.hstack(padded)).save("both.png")
    figures = figures_of(
        command("volume", "both.png", "--spacing", PIXEL_MM, PIXEL_MM, "--json", "-o", "a.pdf")
    )
    assert figures["volume_ml"] == pytest.approx(PATIENT["volume_ml"], rel=0.2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("axial.nrrd axial.nrrd", "--plane"),
        ("axial.nrrd", "both an axial and a sagittal"),
        ("axial.nrrd whole.nrrd", "is a volume"),
        ("axial.nrrd --plane axial", "two planes"),
        ("axial.nrrd sagittal.nrrd -o b.nrrd", "no labelmap"),
        ("axial.nrrd sagittal.nrrd -o sagittal.nrrd", "is an input"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(command, tmp_path, pictures, line, cause):
    whole = saved_sample(volume, tmp_path / "whole.nrrd")
    status, out, err = command("volume", *line.split(), "-o", "b.json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert set(tmp_path.iterdir()) == {*pictures, whole}


def test_without_an_output_the_volume_is_printed(command, pictures):
    status, out, _ = command("volume", *pictures)
    assert status == 0
    assert re.match(r"Volume: \d+ mL \(\d+ to \d+\)", out)
