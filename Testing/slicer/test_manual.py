"""The console page's examples run as written."""

import re
from pathlib import Path


def test_the_console_examples_run(host, tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[2] / "docs" / "console.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["result"].volume_ml > 15 and (tmp_path / "gland.stl").is_file()
    assert abs(names["frame"].GetSpacing()[0] - 0.25) < 1e-6
