"""The package as pip installs it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_runs_the_demo(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "ProstateSegmentationLib", source / "ProstateSegmentationLib")
    for name in ("pyproject.toml", "README.md", "LICENSE.txt"):
        shutil.copy(ROOT / name, source)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, source], check=True)
    shutil.rmtree(source)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *command], cwd=tmp_path, env=environment, text=True)

    assert str(site) in run("-c", "import ProstateSegmentationLib as psl; print(psl.__file__)")
    assert re.search(r"\d+\.\d mL", run(site / "bin" / "prostate-seg", "demo", "-o", "demo"))
    assert (tmp_path / "demo" / "demo.seg.nrrd").is_file()
