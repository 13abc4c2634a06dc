"""What every command shares: instant help, and a refusal of exactly one line."""

import json
import os

import nibabel
import numpy as np
import pytest

from ProstateSegmentationLib import __version__
from ProstateSegmentationLib.cli.main import COMMANDS
from Testing.cli.processes import run_command, run_python
from Testing.io import dicom_samples as dicom
from Testing.io.samples import PIXEL_MM, image, saved_sample, volume


def test_help_lists_every_command_without_importing_numpy():
    ran = run_python(
        "import atexit, sys; atexit.register(lambda: print('numpy' in sys.modules));"
        "from ProstateSegmentationLib.cli.main import main; main(['--help'])"
    )
    assert ran.returncode == 0
    assert all(name in ran.stdout for name in COMMANDS)
    assert ran.stdout.endswith("False\n")


def test_a_nrrd_is_segmented_and_written_with_numpy_alone(tmp_path):
    ran = run_python(
        "import sys; from ProstateSegmentationLib.cli.main import main; assert not main(sys.argv[1:]);"
        "print({'SimpleITK', 'scipy', 'vtkmodules', 'PIL', 'pydicom'} & set(sys.modules))",
        *(
            "segment",
            saved_sample(volume, tmp_path / "a.nrrd"),
            "-o",
            tmp_path / "b.seg.nrrd",
            "-o",
            tmp_path / "b.stl",
        ),
    )
    assert ran.stdout.endswith("set()\n")


def test_the_version_is_the_librarys():
    assert run_command("--version").stdout == f"prostate-seg {__version__}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("divide", "invalid choice"),
        ("segment", "IMAGE"),
        ("segment a.nrrd", "-o"),
        ("segment a.nrrd -o b.nrrd --colour", "--colour"),
        ("segment a.nrrd -o b.nrrd --method unet", "--method"),
        ("segment a.nrrd -o b.nrrd --lps 1 2 3 --ijk 1 2 3", "not allowed"),
        ("segment a.nrrd -o b.nrrd --lps 1", "two or three numbers"),
        ("segment a.nrrd -o b.nrrd --lps 1 2 3 4", "two or three numbers"),
        ("segment a.nrrd -o b.nrrd --lps 1 nan 3", "two or three numbers"),
        ("segment a.nrrd -o b.nrrd --spacing 0,3 0,3", "decimal points"),
        ("segment a.nrrd -o b.xyz", "no output format"),
        ("segment a.nrrd -o b.nrrd", "no file"),
        ("simulate -n 0 -o cases", "at least 1"),
        ("simulate -n 1 -o cases --seed -1", "negative"),
        ("simulate -n 1 -o cases --geometry round", "side-fire"),
    ],
)
def test_a_wrong_command_line_gets_one_line_and_status_2(command, tmp_path, line, cause):
    status, out, err = command(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.mha", "a.dcm"])
def test_the_parsers_own_complaints_stay_out_of_a_refusal(tmp_path, name):
    path = tmp_path / name
    if name == "a.dcm":
        made = dicom.dataset(image().scan.pixels, PixelSpacing=[PIXEL_MM] * 2)
        made.compress("1.2.840.10008.1.2.5")
        dicom.save(made, path)
    else:
        saved_sample(image, path)
    path.write_bytes(path.read_bytes()[:-5000])
    ran = run_command("segment", path, "-o", tmp_path / "out.nrrd")
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert "truncated" in ran.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_json_is_all_that_is_printed_even_when_itk_has_doubts(tmp_path):
    nifti = nibabel.Nifti1Image(image().scan.pixels.T[..., None], np.diag([-1, -1, 1, 1.0]))
    nifti.header["pixdim"][1:3] = PIXEL_MM
    nifti.to_filename(tmp_path / "a.nii")
    ran = run_command("segment", tmp_path / "a.nii", "--json")
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "sform" in " ".join(json.loads(ran.stdout)["warnings"])


def test_a_console_that_lacks_a_names_letters_still_gets_its_line(tmp_path):
    ran = run_command(
        "segment", tmp_path / "Größe.nrrd", "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
