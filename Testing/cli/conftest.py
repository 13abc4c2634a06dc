"""Running the command in this process, in an empty folder."""

from typing import NamedTuple

import pytest

from ProstateSegmentationLib.cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Ran(main(list(map(str, arguments))), *capsys.readouterr())
