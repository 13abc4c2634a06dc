"""Independent programs' opinions of the DICOM that we write. Both are Debian's."""

import shutil
import subprocess

import pytest
import SimpleITK as sitk


def _run(program, package, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed: it is in Debian's {package}")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, errors="replace")


def errors_in(path):
    """What dciodvfy finds wrong with a file. Warnings are not errors."""
    lines = _run("dciodvfy", "dicom3tools", path).stderr.splitlines()
    assert {"Segmentation", "RTStructureSet", "USImage"} & set(lines), lines
    return [line for line in lines if line.startswith(("Error", "Abort"))]


def by_plastimatch(rtstruct, images, folder):
    """Each structure by its name, as plastimatch fills it in on the grid of that folder's slices."""
    options = {
        "--input": rtstruct,
        "--referenced-ct": images,
        "--output-prefix": folder,
        "--prefix-format": "nrrd",
    }
    ran = _run("plastimatch", "plastimatch", "convert", *(word for pair in options.items() for word in pair))
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return {path.stem: sitk.ReadImage(str(path)) for path in folder.iterdir()}
