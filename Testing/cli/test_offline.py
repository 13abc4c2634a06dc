"""Segmenting, measuring and saving, with every package that Slicer does not bundle blocked."""

import json
import re

import pytest
import SimpleITK as sitk
from PIL import Image

from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.outputs import ENDINGS
from Testing.cli.processes import run_python
from Testing.io import dicom_samples as dicom
from Testing.io.samples import PIXEL_MM, cine, image, volume

_ONLY_SLICERS_PACKAGES = """
import importlib.metadata, json, sys

BUNDLED = {"ProstateSegmentationLib", "numpy", "scipy", "vtk", "vtkmodules", "SimpleITK", "pydicom", "PIL",
           "highdicom", "jpeg_ls", "_CharLS", "packaging", "typing_extensions"}  # the last four for highdicom
for name in set(importlib.metadata.packages_distributions()) - BUNDLED - sys.stdlib_module_names:
    sys.modules[name] = None
assert all(sys.modules[name] is None for name in ("matplotlib", "sklearn", "skimage", "nibabel", "pytest"))

from ProstateSegmentationLib.cli.main import main
for line in json.loads(sys.argv[1]):
    assert main(line.split()) == 0, line
import ProstateSegmentationLib.pipeline.edited
"""


def run_offline(folder, *lines):
    ran = run_python(_ONLY_SLICERS_PACKAGES, json.dumps(lines), cwd=folder)
    assert ran.returncode == 0, ran.stderr
    return ran


def test_both_methods_and_presets_write_every_format(tmp_path):
    dicom.save(dicom.enhanced(volume().scan.pixels, volume().scan.index_to_lps), tmp_path / "volume.dcm")
    dicom.save(dicom.dataset(cine().scan.pixels, PixelSpacing=[PIXEL_MM] * 2), tmp_path / "cine.dcm")
    Image.fromarray(image().scan.pixels).save(tmp_path / "image.jpg")
    outputs = " ".join(f"-o out/a{ending}" for ending in ENDINGS if ending != ".png")
    picture = f"segment image.jpg --spacing {PIXEL_MM} {PIXEL_MM} -o out/a.png"
    run_offline(
        tmp_path,
        f"segment volume.dcm {outputs}",
        "segment volume.dcm --preset paper -o paper.nrrd",
        "segment volume.dcm --stack -o stack.stl",
        "segment cine.dcm -o cine.csv",
        picture,
        f"{picture} --preset paper",
    )
    assert all((tmp_path / f"out/a{ending}").stat().st_size > 100 for ending in ENDINGS)


def test_the_demo_finds_the_gland_writes_it_and_prints_its_volume(tmp_path):
    ran = run_offline(tmp_path, "demo")
    folder = tmp_path / "prostate-seg-demo"
    found, truth = (sitk.ReadImage(folder / name) for name in ("demo.seg.nrrd", "demo-truth.nrrd"))
    mask = sitk.GetArrayFromImage(found)
    assert dice(mask, sitk.GetArrayFromImage(truth)) > 0.85
    printed_ml = float(re.search(r"Volume: ([\d.]+) mL", ran.stdout)[1])
    assert printed_ml == pytest.approx(mask.sum() * found.GetSpacing()[0] ** 3 / 1000, abs=0.5)
    assert ran.stderr == ""
    assert all((folder / name).stat().st_size > 10_000 for name in ("demo.stl", "demo.report.png"))
