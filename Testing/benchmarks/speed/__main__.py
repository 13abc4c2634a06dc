"""Time each feature through each interface, with the peers in the same run, and print Markdown tables.

    python -m Testing.benchmarks.speed                  # everything but training
    python -m Testing.benchmarks.speed segment peers    # only these sections
    python -m Testing.benchmarks.speed train --train-cases 200 --interfaces command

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
from pathlib import Path

from ProstateSegmentationLib.cli.simulate import FIRST_UNSEEN_SEED
from ProstateSegmentationLib.cohort.pool import ONE_THREAD
from ProstateSegmentationLib.options import METHODS

from .tables import HELP, IMPORT, cell, table, targets
from .tasks import INPUTS, OURS, TOOLS_3D, VOLUMES, scan_tasks
from .timing import COMMAND, in_fresh_process, time_command

_SCAN_SECTIONS = {"segment": "Segmenting", "track": "Tracking", "read": "Reading", "export": "Writing"}
_SECTIONS = ("start", *_SCAN_SECTIONS, "peers", "batch", "train")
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
        found = {
            HELP: time_command([*COMMAND, "--help"]),
            "Importing the library": time_command([sys.executable, "-c", "import ProstateSegmentationLib"]),
            "Python alone": time_command([sys.executable, "-c", ""]),
        }
        if "slicer" in self.args.interfaces:
            found[IMPORT] = sorted(in_fresh_process("cohorts.time_module_import") for _ in range(3))[1]
        self.timings |= {(what, "", "library"): timing for what, timing in found.items()}
        table("Starting", ["What", "Time"], [[what, cell(timing)] for what, timing in found.items()])

    def scans(self, section):
        interfaces, rows = self.args.interfaces, []
        for name in INPUTS:
            tasks = [task for task in scan_tasks() if (task.section, task.input) == (section, name)]
            if not tasks:
                continue
            found = [
                in_fresh_process("interfaces.time_tasks", each, tasks, self.input(name))
                for each in interfaces
            ]
            for task in tasks:
                rows.append([name, task.feature, *(cell(column[task]) for column in found)])
                for interface, column in zip(interfaces, found, strict=True):
                    self.timings[task.feature, name, interface] = column[task]
        table(_SCAN_SECTIONS[section], ["Input", "Feature", *map(_INTERFACES.get, interfaces)], rows)

    def peers(self):
        found = {
            name: {tool: in_fresh_process("peers.time_tool", tool, self.input(name)) for tool in TOOLS_3D}
            for name in VOLUMES
        }
        found["small frame"] = in_fresh_process(
            "peers_2d.time_tools", self.scratch, self.args.seed, self.args.menpofit
        )
        rows = []
        for name, tools in found.items():
            for tool, (timing, dice) in tools.items():
                self.timings[tool, name, "library"] = timing
                rows.append(
                    [
                        name,
                        tool,
                        cell(timing),
                        f"{timing.seconds / tools[OURS][0].seconds:.2f}",
                        f"{dice:.3f}",
                    ]
                )
        table("Peers, from one click", ["Input", "Tool", "Time", "Over ours", "Dice (simulated)"], rows)

    def real(self):
        rows = [
            [tool, f"{dice:.3f}", f"{worst:.3f}", f"{distance_mm:.2f}", f"{100 * error:.0f}"]
            for tool, (dice, distance_mm, error, worst) in in_fresh_process(
                "peers.score_on", self.args.real
            ).items()
        ]
        header = ["Tool", "Mean Dice", "Worst", "Mean distance (mm)", "Absolute volume error (%)"]
        table("Peers on the given scans", header, rows)

    def batch(self):
        interfaces, rows = self._outside_slicer(), []
        for workers in (1, 2):
            found = [
                in_fresh_process("cohorts.time_batch", each, self.cohort(_BATCH_CASES), workers)
                for each in interfaces
            ]
            for n, what in enumerate(("From nothing", "Resumed, all done")):
                rows.append([what, str(workers), *(cell(pair[n]) for pair in found)])
        table(
            f"Batch of {_BATCH_CASES} volumes, no click",
            ["Run", "Workers", *map(_INTERFACES.get, interfaces)],
            rows,
        )

    def train(self):
        interfaces = self._outside_slicer()
        rows = [
            [
                method,
                str(count),
                *(
                    cell(in_fresh_process("cohorts.time_training", each, self.cohort(count), method))
                    for each in interfaces
                ),
            ]
            for count in self.args.train_cases
            for method in self.args.train_methods
        ]
        table("Adapting the bundled model", ["Method", "Volumes", *map(_INTERFACES.get, interfaces)], rows)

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
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}."
    )
    print("Inputs:", "; ".join(f"{name} {size}" for name, size in INPUTS.items()), end=".\n")
    print(
        "Each cell is wall time and the whole process's peak memory, with one BLAS thread. A call's time "
        "is the median after a first one. A command is the whole process, which always reads, segments "
        "and writes."
    )
    with tempfile.TemporaryDirectory(prefix="prostate-speed-") as scratch:
        run = Run(args, Path(scratch))
        for section in [*(each for each in _SECTIONS if each in args.sections), *["real"] * bool(args.real)]:
            run.scans(section) if section in _SCAN_SECTIONS else getattr(run, section)()
    if rows := targets(run.timings):
        table("Targets", ["What", "Measured", "Aim", "Met"], rows)
    failures = [f"{' / '.join(key)}: {why}" for key, why in run.timings.items() if isinstance(why, str)]
    print(*failures, f"\nThe run took {time.perf_counter() - began:.0f} s.", sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
