"""That the benchmark still measures what it says. No test here looks at how long anything took."""

import pytest

from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.speed import peers
from Testing.benchmarks.speed.inputs import write_input
from Testing.benchmarks.speed.tables import targets
from Testing.benchmarks.speed.tasks import GROW, OURS, WALKER, Task
from Testing.benchmarks.speed.timing import Timing, in_fresh_process
from Testing.cohort.samples import UNSEEN, volume


@pytest.mark.parametrize("interface", ["library", "command", "slicer"])
def test_each_interface_runs_a_task(tmp_path, interface):
    write_input("small frame", tmp_path, UNSEEN, cine=False)
    task = Task("export", ".json", "small frame", "scan.png", ending=".json")
    timings = in_fresh_process("interfaces.time_tasks", interface, [task], tmp_path)
    assert isinstance(timings[task], Timing), timings[task]
    assert (tmp_path / "out.json").is_file()


@pytest.mark.filterwarnings("ignore:The probability range")
@pytest.mark.parametrize("tool", [peers.geodesic_active_contour, peers.random_walker])
def test_a_peer_moves_from_its_start_and_still_finds_the_gland(tool):
    scan, center_lps = volume(1).scan, volume(1).center_lps
    mask = tool(scan, center_lps)
    assert dice(mask, volume(1).mask) > 0.65
    assert dice(mask, peers.ellipsoid(scan, center_lps)) < 0.99


def test_a_missed_target_is_marked_and_one_not_measured_is_left_out():
    seconds = {OURS: 0.5, WALKER: 1.0, GROW: 100.0}
    rows = targets({(tool, "large volume", "library"): Timing(each) for tool, each in seconds.items()})
    assert [row[1:] for row in rows] == [["200", "at least 150", "yes"], ["2.0", "at least 2.5", "**no**"]]
