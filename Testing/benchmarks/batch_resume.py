"""Kill a batch halfway, resume it, and compare every file with an unbroken run's.

python -m Testing.benchmarks.batch_resume            # simulates 200 cases
python -m Testing.benchmarks.batch_resume --dask     # and the same on a local Dask cluster
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .speed.timing import COMMAND, time_command


def contents(folder):
    """Every result file's bytes."""
    return {
        path.name: path.read_bytes() if path.is_file() else None
        for path in folder.iterdir()
        if path.name != ".batch"
    }


def kill_after(arguments, folder, count):
    """Kill the command outright once so many cases are done, and say how many were."""
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None and len(list(folder.glob(".batch/*.json"))) < count:
            time.sleep(0.01 * count**0.5)
    finally:
        process.kill()
        process.wait()
    return len(list(folder.glob(".batch/*.json")))


def on_dask(cases, folder, formats):
    from distributed import Client, LocalCluster

    from ProstateSegmentationLib.cohort.batch import run_batch

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        run_batch(cases, folder, formats=formats, executor=client)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-n", type=int, default=200, help="how many cases to simulate")
    parser.add_argument("--cases", type=Path, help="a cohort to use instead")
    parser.add_argument("--dask", action="store_true", help="needs the package 'distributed'")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="prostate-batch-") as scratch:
        unbroken, resumed, spread = (Path(scratch, name) for name in ("unbroken", "resumed", "dask"))
        cases = args.cases or Path(scratch, "cases")
        if not args.cases:
            subprocess.run([*COMMAND, "simulate", "-n", str(args.n), "-o", cases], check=True)
        batch = [*COMMAND, "batch", cases, "--format", "nrrd", "--format", "stl", "-o"]
        timing = time_command([*batch, unbroken], once=True, statuses=(0, 1))
        count = len(contents(unbroken)["results.csv"].splitlines()) - 1
        print(
            f"Unbroken: {count} cases in {timing.seconds:.0f} s; largest process {timing.megabytes:.0f} MB."
        )
        print(
            f"Killed after {kill_after([*batch, resumed], resumed, count // 2)} cases. Resuming:", flush=True
        )
        print(subprocess.run([*batch, resumed], capture_output=True, text=True).stdout.splitlines()[-1])
        if args.dask:
            on_dask(cases, spread, ["nrrd", "stl"])
        expected, same = contents(unbroken), True
        for folder in [resumed, spread][: 1 + args.dask]:
            found = contents(folder)
            differing = sorted(
                name for name in expected | found if expected.get(name, 0) != found.get(name, 0)
            )
            print(
                f"{folder.name}: {len(differing)} of {len(expected)} files differ from the unbroken run's",
                *differing[:5],
            )
            same &= not differing
    return not same


if __name__ == "__main__":
    sys.exit(main())
