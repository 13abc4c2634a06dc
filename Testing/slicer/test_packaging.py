"""What Slicer and its extension index find."""

import json
import re
import subprocess
import sys
from pathlib import Path

import cmake

ROOT = Path(__file__).resolve().parents[2]

# The checkout is on the path only for the test host, and the extras that Slicer lacks are blocked.
_FROM_INSTALL_TREE = """
import sys, unittest
from pathlib import Path
sys.path.insert(0, sys.argv[1])
sys.modules.update(dict.fromkeys(["sklearn", "skimage", "matplotlib", "tqdm"]))
from Testing.slicer_host import start
host = start(Path(sys.argv[1], "ProstateSegmentation.py"))
ours = {name.removeprefix("ProstateSegmentation") for name in sys.modules if name.startswith("Prostate")}
assert ours == {"", "Slicer", "Slicer.selftest"}, ours
assert not {"scipy", "SimpleITK", "pydicom"} & set(sys.modules)
host.open_panel()
suite = unittest.defaultTestLoader.loadTestsFromModule(host.module)
assert unittest.TextTestRunner().run(suite).wasSuccessful()
host.close_panel()
for name, module in sys.modules.items():
    assert not name.startswith("Prostate") or module.__file__.startswith(sys.argv[1]), module
"""


def run(*command):
    done = subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_install_tree_holds_everything_starts_lightly_and_segments(tmp_path):
    tools, build = Path(cmake.CMAKE_BIN_DIR), tmp_path / "build"
    run(tools / "cmake", "-S", ROOT, "-B", build, f"-DSlicer_DIR={ROOT}/Testing/slicer_host/cmake")
    run(tools / "cmake", "--install", build, "--prefix", tmp_path)
    modules = tmp_path / "lib" / "qt-scripted-modules"

    assert [path.name for path in modules.glob("*.py")] == ["ProstateSegmentation.py"]
    for folder, base in (("ProstateSegmentationLib", ROOT), (".", ROOT / "ProstateSegmentation")):
        wanted = [
            path for path in (base / folder).rglob("*") if path.suffix in (".py", ".npz", ".ui", ".png")
        ]
        assert not [path for path in wanted if not (modules / path.relative_to(base)).is_file()]
    assert "py_ProstateSegmentation" in run(tools / "ctest", "--test-dir", build, "-N")
    run(sys.executable, "-c", _FROM_INSTALL_TREE, modules)


def test_the_index_entry_is_named_after_the_project_and_its_pictures_exist():
    lists = (ROOT / "CMakeLists.txt").read_text()
    project = re.search(r"project\((\w+)", lists)[1]
    entry = json.loads((ROOT / f"{project}.json").read_text())
    assert {"$schema", "category", "scm_url"} <= entry.keys()
    pictures = re.findall(r"/(Resources/[\w-]+\.png)", lists)
    assert len(pictures) == 2 and all((ROOT / picture).is_file() for picture in pictures)
