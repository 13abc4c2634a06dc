"""How long the next case of a review takes to appear in the panel, and what a long review costs in memory.

python -m Testing.benchmarks.review               # 30 decisions in a folder of 500 cases, and in one of 5
python -m Testing.benchmarks.review --steps 500
"""

import argparse
import gc
import json
import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ProstateSegmentationLib.cohort.batch import run_batch
from ProstateSegmentationLib.cohort.results import Results
from ProstateSegmentationLib.io.write import write_labelled
from ProstateSegmentationLib.simulation import simulate_volume

from .samples import UNSEEN


def make_scan(folder):
    """256 x 256 x 176, as a biopsy system's volumes are."""
    labelled = simulate_volume(UNSEEN, geometry="side-fire", spacing_mm=(0.8,) * 3, clear=True)
    shape, scan = np.array([176, 256, 256]), labelled.scan
    picks = np.ix_(*(np.arange(n) * old // n for n, old in zip(shape, scan.pixels.shape, strict=True)))
    noise = np.random.default_rng(0).integers(0, 8, shape, np.uint8)  # or the file would shrink too well
    grid = scan.index_to_lps @ np.diag([*(scan.pixels.shape / shape)[::-1], 1])
    fine = replace(scan, pixels=np.minimum(scan.pixels[picks], 247) + noise, index_to_lps=grid)
    write_labelled(
        replace(labelled, scan=fine, mask=labelled.mask[picks]),
        folder / "images/a.nrrd",
        folder / "labels/a.nrrd",
    )


def make_results(cohort, count):
    """One case's result under so many names."""
    out = cohort / f"results-{count}"
    with ThreadPoolExecutor(1) as executor:
        run_batch(cohort, out, executor=executor)
    record = (out / ".batch/a.json").read_text()
    for n in range(1, count):
        shutil.copy(out / "a.nrrd", out / f"{n}.nrrd")
        renamed = record.replace('"a.nrrd"', f'"{n}.nrrd"').replace('"a"', json.dumps(str(n)))
        (out / f".batch/{n}.json").write_text(renamed)
    Results(out).write_table(Results(out).lines())
    return out


def resident_mb():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main():
    from Testing.slicer.user import User
    from Testing.slicer_host import start

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=30)
    steps = parser.parse_args().steps
    with tempfile.TemporaryDirectory(prefix="prostate-review-") as scratch:
        make_scan(Path(scratch))
        folders = {count: make_results(Path(scratch), count) for count in (5, 500)}
        user = User(start())
        for count, folder in folders.items():
            user.press("reviewFolderButton", folder)
            times = []
            for _ in range(min(steps, count - 1)):
                began = time.perf_counter(), time.process_time()
                user.press("acceptButton")
                times.append(np.subtract((time.perf_counter(), time.process_time()), began))
                assert user.size
            wall_ms, cpu_ms = 1000 * np.median(times, axis=0)
            print(
                f"{count} cases, {len(times)} decided: from Accept to the next case {wall_ms:.0f} ms "
                f"({cpu_ms:.0f} ms of CPU); {resident_mb():.0f} MB resident."
            )


if __name__ == "__main__":
    main()
