"""The manual's examples run as written, and the messages that it quotes are the product's."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from ProstateSegmentationLib import training
from ProstateSegmentationLib.cli.main import COMMANDS
from ProstateSegmentationLib.cohort.read import list_cases

ROOT = Path(__file__).resolve().parents[2]
BRIEFLY = 0.02  # of the usual length of training


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language=r"\w+"):
    return re.findall(rf"```({language})\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize(
    "names",
    [
        ("command", "outputs", "brachytherapy", "formats", "library", "../README", "simulator"),
        ("research", "method-2d"),
    ],
)
def test_the_examples_run_in_order(command, monkeypatch, names):
    train, ran = training.train, 0
    for module in ("evaluation.evaluate", "training"):
        monkeypatch.setattr(
            f"ProstateSegmentationLib.{module}.train",
            lambda *cases, **options: train(*cases, **options | {"effort": BRIEFLY}),
        )
    for language, code in (block for name in names for block in blocks(name, "sh|python")):
        if language == "python":
            if "distributed" not in code:  # which the batch_resume benchmark runs
                exec(code, {})
            continue
        for program, *words in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
            if program in ("./run", "python"):  # these tests, a benchmark, or the models' long rebuild
                continue
            assert program == "prostate-seg"
            status, out, err = command(*words)
            assert status == 0, (words, out, err)
            assert "--model" in words or not ("Warning" in err or '"warnings": ["' in out), (words, out, err)
            ran += 1
    assert ran >= 5


def test_the_example_table_is_read_as_described(tmp_path):
    ((_, table),) = blocks("research", "csv")
    (tmp_path / "cases.csv").write_text(table)
    first, second = list_cases(tmp_path / "cases.csv")
    assert (first.patient, first.center_lps, second.center_lps) == (second.patient, (44, 37.3, 28.2), None)
    assert first.problems == second.problems == ()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manual(command, capsys, name):
    with pytest.raises(SystemExit):
        command(name, "--help")
    options = set(re.findall(r"\[(--\w[\w-]*)", capsys.readouterr().out))
    pages = page("command") + page("brachytherapy") + page("research")
    assert {option for option in options if option not in pages} == set()


def test_troubleshooting_quotes_messages_that_exist():
    literals = "\n".join(
        node.value
        for folder in ("ProstateSegmentationLib", "ProstateSegmentation")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    cells = re.findall(r'^\| (".*?") \|', page("troubleshooting"), re.MULTILINE)
    quoted = [words for cell in cells for words in re.findall(r'"(.*?)"', cell)]
    assert len(quoted) > 50
    assert [words for words in quoted if words not in literals] == []
