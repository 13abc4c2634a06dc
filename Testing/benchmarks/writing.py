"""How long the plan's structures take to make and to write, and `segment` as a whole process.

    python -m Testing.benchmarks.writing [CHECKOUT]

With another checkout of the project, its command is timed too, in turns with this one's.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.io.write import write_labelled
from ProstateSegmentationLib.planning import margin, urethra
from ProstateSegmentationLib.simulation import simulate_frame, simulate_volume
from Testing.io import dicom_samples as dicom

SEED, REPEATS = 100_000, 5


def cpu_s():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(*calls):
    """For each call, in turns, the median wall and processor time, after one run to warm up."""
    times = []
    for call in calls * (REPEATS + 1):
        start = time.perf_counter(), cpu_s()
        call()
        times.append(np.subtract((time.perf_counter(), cpu_s()), start))
    medians = np.median(np.reshape(times, (-1, len(calls), 2))[1:], axis=0)
    return " | ".join(f"{1000 * wall:.0f} ({1000 * cpu:.0f})" for wall, cpu in medians)


def command(checkout, folder, line):
    def run():
        for old in folder.glob("out.*"):
            old.unlink()
        program = [sys.executable, "-m", "ProstateSegmentationLib.cli.main", "segment", *line.split()]
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        subprocess.run(program, cwd=folder, env=environment, check=True, capture_output=True)

    return run


def main(folder, checkouts):
    patient = {"geometry": "side-fire", "volume_ml": 45, "clear": True}
    study = simulate_volume(SEED, spacing_mm=(0.4,) * 3, size=(256, 256, 176), **patient)
    write_labelled(study, folder / "volume.nrrd", folder / "label.nrrd")
    dicom.save_series(dicom.slices(study.scan.pixels, study.scan.index_to_lps), folder / "series")
    frame = simulate_frame(SEED, pixel_mm=0.2, **patient).scan
    dicom.save(dicom.dataset(frame.pixels, PixelSpacing=[0.2, 0.2]), folder / "frame.dcm")

    print("| 256x256x176 | ms (processor) |\n|---|---|")
    gland = psl.segment(study.scan, study.center_lps)
    points = study.center_lps + np.array([[0, 3, -15], [0, 0, 0], [0, -5, 15]])
    print(f"| margin of 3 mm | {timed(lambda: margin(gland, 3, 0))} |")
    print(f"| urethra | {timed(lambda: urethra(gland, points))} |")
    result = replace(gland, structures=(margin(gland, 3, 0), urethra(gland, points)))
    for source in ("series", "volume.nrrd"):
        scan = psl.read_scan(folder / source)
        for ending in (".rtstruct.dcm", ".dcm", ".seg.nrrd")[: 3 if source == "series" else 1]:
            paths = (folder / f"{source}{n}" / f"plan{ending}" for n in range(REPEATS + 1))
            took = timed(lambda: psl.write_result(result, scan, next(paths)))  # noqa: B023
            print(f"| three structures to {ending}, from {source} | {took} |")

    print(f"\n| prostate-seg segment | {' | '.join(map(str, checkouts))} |\n|---|{'---|' * len(checkouts)}")
    for line in (
        f"volume.nrrd -o out.nrrd --lps {' '.join(map(str, study.center_lps.round()))}",
        "frame.dcm -o out.dcm",
    ):
        print(f"| {line} | {timed(*(command(checkout, folder, line) for checkout in checkouts))} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(
            Path(scratch),
            [Path(__file__).resolve().parents[2], *(Path(each).resolve() for each in sys.argv[1:])],
        )
