"""No writer replaces a file with a cut one, nor any file that is not a result."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ProstateSegmentationLib import Refusal, scan_from_array
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.io.outputs import ENDINGS
from ProstateSegmentationLib.io.write import write_labelled, write_result
from ProstateSegmentationLib.structures import Structure
from Testing.io import dicom_samples as dicom
from Testing.io.samples import drawn, saved

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 40, 50), np.uint8)
GRID = np.diag([1.1, 1.1, 5, 1])
MASK = np.zeros(PIXELS.shape, bool)
MASK[2:6, 10:30, 10:40] = True


def case(ending):
    """A result that suits the format, and its scan."""
    part = 3 if ending == ".png" else slice(None)
    scan = scan_from_array(PIXELS[part], GRID)
    return drawn(scan, MASK[part], structures=(Structure("Rectum", ~MASK[part]),)), scan


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(count):
    """As ``ulimit -f``: no file grows beyond that many bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_is_refused_wherever_it_strikes_and_the_earlier_result_stays(tmp_path, ending):
    path = tmp_path / f"a{ending}"
    write_result(*case(ending), path)
    before = contents(tmp_path)
    slack = 40 if ending.endswith(".dcm") else 0  # UIDs vary in length
    for size in {len(content) for content in before.values() if content}:
        for room in (0, size // 2, size - 9 - slack, size - 4 - slack, size - 1 - slack):
            with pytest.raises(Refusal, match="Cannot write"), room_for(max(room, 0)):
                write_result(*case(ending), path)
            assert contents(tmp_path) == before


def test_a_full_disk_leaves_a_labelled_scan_as_it_was(tmp_path):
    labelled = LabelledScan(scan_from_array(PIXELS, GRID), MASK)
    paths = tmp_path / "scan.nii.gz", tmp_path / "label.nii.gz"
    write_labelled(labelled, *paths)
    before = contents(tmp_path)
    with pytest.raises(Refusal, match="Cannot write"), room_for(4096):
        write_labelled(replace(labelled, mask=~MASK), *paths)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_result_or_an_empty_file_is_replaced_and_other_bytes_are_not(tmp_path, ending):
    (path := tmp_path / f"a{ending}").touch()
    result, scan = case(ending)
    write_result(result, scan, path)
    before = contents(tmp_path)
    write_result(drawn(scan, ~result.mask.astype(bool)), scan, path)
    assert contents(tmp_path) != before
    path.write_text("Notes, on\nanother matter")
    with pytest.raises(Refusal, match="not an earlier result"):
        write_result(result, scan, path)
    assert path.read_text() == "Notes, on\nanother matter"


@pytest.mark.parametrize("ending", [".seg.nrrd", ".nrrd", ".nii.gz", ".stl", ".json", ".csv", ".dcm", ".pdf"])
def test_a_result_of_release_0_1_is_replaced(tmp_path, ending):
    earlier = Path(__file__).with_name("results_0.1") / f"gland{ending}"
    write_result(*case(ending), path := shutil.copyfile(earlier, tmp_path / earlier.name))
    assert path.read_bytes() != earlier.read_bytes()


OTHERS = {
    "scan.nrrd": lambda path: saved(path, PIXELS, GRID),
    "scan.seg.nrrd": lambda path: saved(path, PIXELS, GRID),
    "scan.nii.gz": lambda path: saved(path, PIXELS, GRID),
    "scan.mhd": lambda path: saved(path, PIXELS, GRID),
    "zones.nrrd": lambda path: saved(path, MASK * np.uint8(2) + np.uint8(1), GRID),
    "scan.png": lambda path: Image.fromarray(PIXELS[0]).save(path),
    "scan.jpg": lambda path: Image.fromarray(PIXELS[0]).save(path),
    "letter.pdf": lambda path: Image.fromarray(MASK[0]).save(path, title="A letter"),
    "scan.dcm": lambda path: dicom.save(dicom.dataset(PIXELS[0]), path),
    "cases.csv": lambda path: path.write_text("case,image,volume_ml\n"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_scan_or_another_programs_file_is_never_replaced(tmp_path, name):
    OTHERS[name](tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(Refusal, match="not an earlier result"):
        write_result(*case((tmp_path / name).suffix), [tmp_path / "new.json", tmp_path / name])
    assert contents(tmp_path) == before


def test_the_pixels_of_another_header_are_never_replaced(tmp_path):
    shutil.move(saved(tmp_path / "a.mhd", PIXELS, GRID, compressed=True), tmp_path / "renamed.mhd")
    before = contents(tmp_path)
    with pytest.raises(Refusal, match=r"a\.zraw is there already"):
        write_result(*case(".mhd"), tmp_path / "a.mhd")
    assert contents(tmp_path) == before


def test_a_slice_of_a_derived_series_is_a_scan_and_is_never_replaced(tmp_path):
    write_result(*case(".dcm"), tmp_path / "a.dcm")
    with pytest.raises(Refusal, match="not an earlier result"):
        write_result(*case(".dcm"), tmp_path / "a-ultrasound" / "US0001.dcm")
