"""CPU time and peak memory of the whole command, at the usual size and at ten times the voxels.

python -m Testing.benchmarks.file_scaling      (Linux)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from Testing.benchmarks.markdown import header, line
from Testing.io import dicom_samples as dicom
from Testing.io.samples import cine, image, saved, volume

USUAL = {volume: (176, 256, 256), image: (600, 800), cine: (30, 480, 640)}

# The child reports its own peak: the one that its parent is told starts from the parent's size.
_MEASURED = """
import re, sys, time
from ProstateSegmentationLib.cli.main import main
assert main(sys.argv[1:]) == 0
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def enlarged(sample, factor):
    """The sample with that many times the usual voxels: finer ones or, for a cine, more frames."""
    scan, usual = sample().scan, np.array(USUAL[sample])
    shape = usual * ([factor, 1, 1] if sample is cine else factor ** (1 / len(usual)))
    picks = [
        np.arange(round(new)) * old // round(new) for new, old in zip(shape, scan.pixels.shape, strict=True)
    ]
    pixels = scan.pixels[np.ix_(*picks)]
    grain = np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8)  # or it packs too well
    pixels |= grain * (pixels > 0)
    finer = np.divide(scan.pixels.shape, pixels.shape)[::-1][: 3 if sample is volume else 2]
    return pixels, scan.index_to_lps @ np.diag([*finer, 1, 1][:4])


def file_named(name):
    return lambda folder, pixels, grid: [saved(folder / name, pixels, grid)]


def series(folder, pixels, grid):
    return [dicom.save_series(dicom.slices(pixels, grid), folder / "series")]


def multi_frame(folder, pixels, grid):
    made = dicom.dataset(pixels, FrameTime=40, PixelSpacing=dicom.decimals(grid.diagonal()[1::-1]))
    return [dicom.save(made, folder / "a.dcm")]


def picture(folder, pixels, grid):
    Image.fromarray(pixels).save(folder / "a.png")
    return [folder / "a.png", "--spacing", *grid.diagonal()[:2]]


JOBS = {
    "NRRD to .seg.nrrd and STL": (volume, file_named("a.nrrd"), ["b.seg.nrrd", "b.stl"]),
    "packed NIfTI to NIfTI and PDF": (volume, file_named("a.nii.gz"), ["b.nii.gz", "b.pdf"]),
    "DICOM series to SEG": (volume, series, ["b.dcm"]),
    "PNG to PNG": (image, picture, ["b.png"]),
    "DICOM cine to NRRD and CSV": (cine, multi_frame, ["b.nrrd", "b.csv"]),
}


def measured(sample, write, outputs, factor):
    """CPU seconds and peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["segment", *write(Path(folder), *enlarged(sample, factor)), "--lps", *sample().center_lps]
        words += [f"--output={Path(folder, name)}" for name in outputs]
        ran = subprocess.run(
            [sys.executable, "-c", _MEASURED, *map(str, words)], capture_output=True, text=True, check=True
        )
    seconds, kilobytes = ran.stdout.split()[-2:]
    return float(seconds), int(kilobytes) / 1024


def main():
    header("Whole command", "Usual size", "CPU s, usual / tenfold", "Peak MB, usual / tenfold")
    for name, (sample, write, outputs) in JOBS.items():
        seconds, peaks = zip(*(measured(sample, write, outputs, factor) for factor in (1, 10)), strict=True)
        size = "x".join(map(str, USUAL[sample][::-1]))
        line(name, size, "{:.1f} / {:.1f}".format(*seconds), "{:.0f} / {:.0f}".format(*peaks))


if __name__ == "__main__":
    main()
