"""Small cohorts for the tests, each scan simulated once."""

import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import SimpleITK as sitk

from ProstateSegmentationLib.cli.main import main
from ProstateSegmentationLib.cohort.batch import run_batch
from ProstateSegmentationLib.io.write import write_labelled
from ProstateSegmentationLib.simulation import simulate_frame, simulate_volume

UNSEEN = 100_600


@cache
def volume(n):
    return simulate_volume(
        UNSEEN + n, geometry="side-fire", spacing_mm=(0.9, 0.9, 1.2), volume_ml=30 + 8 * n, clear=True
    )


@cache
def frame(n):
    return simulate_frame(UNSEEN + n, geometry="side-fire", pixel_mm=0.5, volume_ml=30 + 8 * n, clear=True)


def write_cohort(folder, scans, names=None, patients=None):
    """images/, labels/ and a table beside them, whose path is returned. Clicks are at the centroids."""
    rows = [["case", "patient", "image", "label", "center_l", "center_p", "center_s"]]
    for n, labelled in enumerate(scans):
        files = f"images/case{n}.nrrd", f"labels/case{n}.nrrd"
        write_labelled(labelled, *(folder / file for file in files))
        name = names[n] if names else f"case{n}"
        rows.append([name, patients[n] if patients else f"P{n}", *files, *labelled.center_lps.round(1)])
    with (folder / "list.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return folder / "list.csv"


def as_image(array, labelled):
    """A SimpleITK image on the grid of a simulated scan."""
    image = sitk.GetImageFromArray(array.astype(np.uint8) if array.dtype == bool else array, isVector=False)
    image.SetSpacing(labelled.scan.spacing_mm[: array.ndim].tolist())
    return image


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, str(path))
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def run(cases, out, **options):
    """A batch in this process."""
    with ThreadPoolExecutor(1) as executor:
        return run_batch(cases, out, executor=executor, **options)


def assert_refused_on_a_full_disk(*arguments):
    """Run a program that can write no file beyond its first two kilobytes."""
    if sys.platform == "win32":
        pytest.skip("needs ulimit")
    limited = ["sh", "-c", 'ulimit -f 4; exec "$@"', "sh", *map(str, arguments)]
    ran = subprocess.run(limited, capture_output=True, text=True)
    assert ran.returncode and "Cannot write" in ran.stderr, ran.stderr


def command(*arguments):
    return main([str(argument) for argument in arguments])
