"""The library's imports run one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LIBRARY, MODULE = "ProstateSegmentationLib", "ProstateSegmentationSlicer"
LAYERS = [
    {"rebuild"},
    {"cli"},
    {"evaluation"},
    {"cohort"},
    {"training"},
    {"api", "simulation"},
    {"pipeline"},
    {"io"},
    {"aam", "deformable"},
    {"cases", "planning"},
    {"result"},
    {"structures"},
    {"scan", "measure", "features"},
    {"frame", "shape", "learning", "options"},
    {"arrays", "card", "doubts"},
]
DOCUMENTED_ADDRESSES = {f"{LIBRARY}.aam.live"}


def imports(folder):
    """Each module's imports of the package's other modules, wherever in the file they stand."""
    files = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): path for path in folder.rglob("*.py")
    }
    names = {name.removesuffix(".__init__") for name in files} - {folder.name}
    graph = {}
    for name, path in files.items():
        found = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                found |= {
                    f"{base}.{each.name}" if f"{base}.{each.name}" in names else base for each in node.names
                }
        graph[name.removesuffix(".__init__")] = found & names
    return graph


@pytest.mark.parametrize(
    "folder", [ROOT / LIBRARY, ROOT / "ProstateSegmentation" / MODULE], ids=lambda f: f.name
)
def test_there_is_no_import_cycle(folder):
    graph = imports(folder)
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 20


def test_a_part_imports_only_itself_and_lower_layers():
    depth = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    upward = [
        (name, target)
        for name, targets in imports(ROOT / LIBRARY).items()
        if name not in {LIBRARY, *DOCUMENTED_ADDRESSES}
        for target in targets
        for own, other in [(name.split(".")[1], target.split(".")[1])]
        if own != other and depth[own] >= depth[other]
    ]
    assert upward == []


def test_no_import_hides_behind_a_string():
    files = (
        path for path in (ROOT / LIBRARY).rglob("*.py") if "import_module" in path.read_text(encoding="utf-8")
    )
    assert list(files) == [ROOT / LIBRARY / "__init__.py"]


def test_no_two_classes_share_a_name_within_reach_of_each_other():
    """The two methods mirror each other's parts on purpose, and never meet."""
    names = [
        node.name
        for folder in (ROOT / LIBRARY, ROOT / "ProstateSegmentation")
        for path in folder.rglob("*.py")
        if not {"aam", "image"} & set(path.parts)
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]
    assert sorted({name for name in names if names.count(name) > 1}) == []
