"""Time each feature through each interface, with the peers in the same run, and print Markdown tables.

    python -m Testing.benchmarks.speed                  # everything but training
    python -m Testing.benchmarks.speed segment peers    # only these sections
    python -m Testing.benchmarks.speed train --train-cases 200

It needs Linux or macOS. For menpofit, make it an environment of its own and give --menpofit its python:

    micromamba create -p ./menpo -c conda-forge python=3.8 pip
    ./menpo/bin/pip install numpy==1.23.5 menpofit opencv-python-headless
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from ProstateSegmentationLib.cli.simulate import FIRST_UNSEEN_SEED
from ProstateSegmentationLib.cohort.pool import ONE_THREAD
from ProstateSegmentationLib.options import METHODS

from ..markdown import header, line
from .tables import HELP, IMPORT, figure, megabytes, milliseconds, targets
from .tasks import CLICK, FRAMES, OURS, TOOLS_3D, VOLUMES, scan_tasks
from .timing import COMMAND, in_fresh_process, time_command

_SECTIONS = ("start", "segment", "views", "track", "read", "export", "peers", "batch", "train")
_INTERFACES = {"library": "Library", "command": "Command", "slicer": "Slicer logic"}
_BATCH_CASES = 16


class Run:
    """The sections of one run, and the timings that they leave for the table of targets."""

    def __init__(self, args, scratch):
        self.args, self.scratch = args, scratch
        self.timings = {}

    def input(self, name):
        folder = self.scratch / name
        if not folder.exists():
            in_fresh_process(
                "inputs.write_input", name, folder, self.args.seed, "track" in self.args.sections
            )
        return folder

    def cohort(self, count):
        folder = self.scratch / f"cohort{count}"
        if not folder.exists():
            in_fresh_process("inputs.write_cohort", folder, range(self.args.seed, self.args.seed + count))
        return folder

    def start(self):
        self.timings[HELP, "", "library"] = time_command([*COMMAND, "--help"])
        if "slicer" in self.args.interfaces:
            runs = sorted(in_fresh_process("cohorts.time_module_import") for _ in range(3))
            self.timings[IMPORT, "", "library"] = runs[1]

    def scans(self, title, names):
        """A row for each feature, whose cells hold the small input's figure and the large one's."""
        tasks = [task for task in scan_tasks(names[0]) if task.section in self.args.sections]
        if not tasks:
            return
        for interface, name in product(self.args.interfaces, names):
            own = [task._replace(input=name) for task in tasks]
            found = in_fresh_process("interfaces.time_tasks", interface, own, self.input(name))
            self.timings |= {(task.feature, name, interface): timing for task, timing in found.items()}
        header(f"{title}, small / large", *(f"{_INTERFACES[each]}, ms" for each in self.args.interfaces))
        for task in tasks:
            line(task.feature, *self._cells(milliseconds, names, task.feature))
        if "segment" in self.args.sections:
            line("Peak memory of one click, MB", *self._cells(megabytes, names, CLICK))

    def _cells(self, show, names, feature):
        return [
            " / ".join(show(self.timings[feature, name, interface]) for name in names)
            for interface in self.args.interfaces
        ]

    def peers(self):
        header("3D, small / large", "ms", "Times ours", "Peak MB", "Dice")
        for tool in TOOLS_3D:
            found = {name: in_fresh_process("peers.time_tool", tool, self.input(name)) for name in VOLUMES}
            self._peer(tool, found)
        header("2D, small", "ms", "Times ours", "Peak MB", "Dice")
        tools = in_fresh_process("peers_2d.time_tools", self.scratch, self.args.seed, self.args.menpofit)
        for tool, found in tools.items():
            self._peer(tool, {FRAMES[0]: found})

    def _peer(self, tool, found):
        cells = []
        for name, (timing, dice) in found.items():
            self.timings[tool, name, "library"] = timing
            ratio = timing.seconds / self.timings[OURS, name, "library"].seconds
            cells.append([milliseconds(timing), figure(ratio), megabytes(timing), f"{dice:.2f}"])
        line(tool, *map(" / ".join, zip(*cells, strict=True)))

    def real(self):
        header("On the given scans", "Mean Dice", "Worst", "Mean distance, mm", "Absolute volume error, %")
        scores = in_fresh_process("peers.score_on", self.args.real)
        for tool, (dice, distance_mm, error, worst) in scores.items():
            line(tool, dice, worst, f"{distance_mm:.2f}", f"{100 * error:.0f}")

    def batch(self):
        header(f"Batch of {_BATCH_CASES} volumes, no click", "Fresh, s", "All done before, s", "Peak MB")
        cohort = self.cohort(_BATCH_CASES)
        for interface, workers in product(self._outside_slicer(), (1, 2)):
            fresh, again = in_fresh_process("cohorts.time_batch", interface, cohort, workers)
            what = f"{_INTERFACES[interface]}, {workers} worker{'s' * (workers > 1)}"
            line(what, figure(fresh.seconds), figure(again.seconds), megabytes(fresh))

    def train(self):
        header("Adapting the bundled model", "Volumes", "s", "Peak MB")
        for count, method in product(self.args.train_cases, self.args.train_methods):
            timing = in_fresh_process("cohorts.time_training", self.cohort(count), method)
            line(method, count, figure(timing.seconds), megabytes(timing))

    def _outside_slicer(self):
        return [each for each in self.args.interfaces if each != "slicer"]


def _arguments():
    parser = argparse.ArgumentParser(
        "python -m Testing.benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=" ".join(_SECTIONS))
    parser.add_argument("--interfaces", nargs="+", choices=_INTERFACES, default=list(_INTERFACES))
    parser.add_argument("--menpofit", metavar="PYTHON", help="the python of an environment that has menpofit")
    parser.add_argument(
        "--real",
        nargs="+",
        type=Path,
        metavar="CASES",
        help="also score the 3D peers on these cases; with no SECTION, only that",
    )
    parser.add_argument("--train-cases", nargs="+", type=int, default=[5], metavar="N")
    parser.add_argument("--train-methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument(
        "--seed", type=int, default=FIRST_UNSEEN_SEED + 7000, help="of the simulated patients"
    )
    args = parser.parse_args()
    if unknown := set(args.sections) - set(_SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    args.sections = args.sections or ([] if args.real else _SECTIONS[:-1])
    return args


def main():
    args, began = _arguments(), time.perf_counter()
    os.environ.update(ONE_THREAD)
    print(
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python "
        f"{platform.python_version()}, load average {os.getloadavg()[0]:.1f} at the start."
    )
    with tempfile.TemporaryDirectory(prefix="prostate-speed-") as scratch:
        run = Run(args, Path(scratch))
        run.scans("Volume", VOLUMES)
        run.scans("Frame", FRAMES)
        for section in ("start", "peers", "batch", "train"):
            if section in args.sections:
                getattr(run, section)()
        if args.real:
            run.real()
    if rows := targets(run.timings):
        header("Target", "Measured", "Aim", "Met")
        for row in rows:
            line(*row)
    failures = [f"{' / '.join(key)}: {why}" for key, why in run.timings.items() if isinstance(why, str)]
    print(*failures, f"\nThe run took {time.perf_counter() - began:.0f} s.", sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
