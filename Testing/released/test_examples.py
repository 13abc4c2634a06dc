"""Every example in the manual of release 0.1.0 still runs, with training cut short."""

import importlib.util
import re
import shlex
from pathlib import Path

import pytest

from ProstateSegmentationLib import training
from ProstateSegmentationLib.cohort.read import list_cases

BRIEFLY = 0.01  # of the usual length of training
BLOCKS = re.findall(
    r"## (\S+)\n\n```(\w+)\n(.*?)```", (Path(__file__).parent / "examples.txt").read_text(), re.S
)
IN_ORDER = [("command", "formats", "README", "simulator"), ("training",), ("method-2d",)]


def blocks(page, *languages):
    return [(language, code) for name, language, code in BLOCKS if name == page and language in languages]


def lines(code):
    return filter(None, (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()))


@pytest.mark.parametrize("pages", IN_ORDER, ids="+".join)
def test_the_commands_and_programs_run(command, monkeypatch, pages):
    train = training.train
    for module in ("evaluation.evaluate", "training"):
        monkeypatch.setattr(
            f"ProstateSegmentationLib.{module}.train",
            lambda *cases, **options: train(*cases, **options | {"effort": BRIEFLY}),
        )
    for language, code in (block for page in pages for block in blocks(page, "sh", "python")):
        if language == "python":  # Dask is not installed, and its example acts only as a main program
            exec(code.replace("from distributed import Client", ""), {"__name__": "example"})
            continue
        for program, *words in lines(code):
            if program == "prostate-seg":
                status, out, err = command(*words)
                assert status == 0, (words, out, err)


def test_the_modules_that_rebuild_and_measure_are_there():
    every = [words for _, language, code in BLOCKS if language == "sh" for words in lines(code)]
    modules = {words[2] for words in every if words[:2] == ["python", "-m"]}
    assert len(modules) > 3 and [name for name in modules if not importlib.util.find_spec(name)] == []


def test_the_table_is_read(tmp_path):
    (tmp_path / "cases.csv").write_text(blocks("training", "csv")[0][1])
    first, second = list_cases(tmp_path / "cases.csv")
    assert (first.patient, first.center_lps, second.center_lps) == (second.patient, (44, 37.3, 28.2), None)


def test_the_console_examples_run(host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(code for _, code in blocks("console", "python")), names)
    assert names["result"].volume_ml > 15 and (tmp_path / "gland.stl").is_file()
