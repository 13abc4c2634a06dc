"""Damaged, foreign and oversized files get a refusal, never a scan and never a traceback."""

import gzip
import struct
import tracemalloc
import zlib

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid

from ProstateSegmentationLib import Refusal, read_scan
from Testing.io import dicom_samples as dicom
from Testing.io.samples import saved

PIXELS = np.random.default_rng(0).integers(0, 64, (30, 40, 50), np.uint8)
SPACING = (0.8, 0.8, 0.8)
PACKED = ["packed.nrrd", "packed.mha", "a.nii.gz", "a.png"]
NAMES = [*PACKED, "a.nrrd", "a.mha", "a.nii", "a.jpg", "a.tif", "a.bmp", "a.dcm", "packed.dcm"]


def written(path):
    if path.suffix == ".dcm":
        made = dicom.dataset(PIXELS)
        if "packed" in path.name:
            made.compress(uid.RLELossless)
        dicom.save(made, path)
    elif path.suffix in (".png", ".jpg", ".tif", ".bmp"):
        Image.fromarray(PIXELS.reshape(200, 300)).save(path)
    else:
        saved(path, PIXELS, np.eye(4), compressed="packed" in path.name)
    assert read_scan(path, SPACING).pixels.size == PIXELS.size
    return path


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("share", [0, 0.003, 0.5, 0.98])
@pytest.mark.parametrize("name", NAMES)
def test_a_truncated_file_is_refused(tmp_path, name, share):
    path = written(tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(Refusal, match=f"{name}.*(truncated|corrupt)"):
        read_scan(path, SPACING)


@pytest.mark.parametrize("name", PACKED)
def test_damage_inside_compressed_pixels_is_refused(tmp_path, name):
    path = written(tmp_path / name)
    content = path.read_bytes()
    path.write_bytes(content[:-9000] + bytes(100) + content[-8900:])
    with pytest.raises(Refusal, match="corrupt"):
        read_scan(path, SPACING)


@pytest.mark.parametrize("name", NAMES)
def test_random_bytes_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(1).bytes(5000))
    with pytest.raises(Refusal, match="corrupt"):
        read_scan(tmp_path / name)


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz", "a.png", "folder", "long" * 80])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(Refusal, match=f"no file .*{name}"):
        read_scan(tmp_path / name)


def test_a_missing_data_file_is_named(tmp_path):
    saved(tmp_path / "a.mhd", PIXELS, np.eye(4))
    (tmp_path / "a.raw").unlink()
    with pytest.raises(Refusal, match=r"a\.raw, which a\.mhd needs"):
        read_scan(tmp_path / "a.mhd")


def test_a_folder_without_dicom_is_refused(tmp_path):
    written(tmp_path / "a.png")
    with pytest.raises(Refusal, match="no DICOM"):
        read_scan(tmp_path)


def test_a_sound_file_that_cannot_be_read_is_not_called_corrupt(tmp_path):
    nibabel.Nifti2Image(PIXELS, np.eye(4)).to_filename(tmp_path / "a.nii.gz")
    tifffile.imwrite(tmp_path / "a.tif", PIXELS[0].astype(float))
    written(tmp_path / "a.dcm").rename(tmp_path / "a.png")
    for name, words in (("a.nii.gz", "NIfTI-2"), ("a.tif", "64 bits"), ("a.png", "is DICOM")):
        with pytest.raises(Refusal, match=words) as refusal:
            read_scan(tmp_path / name)
        assert refusal.value.doubt.code == "unread-format"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("clip.MP4", "a video.*DICOM"),
        ("a.vol", "Kretz.*SlicerHeart"),
        ("a.zip", "archive"),
        ("a.mrb", "scene"),
        ("a.stl", "a surface, not a scan"),
        ("a.txt", "no format"),
        ("a", "no format"),
    ],
)
def test_another_format_is_named_with_the_way_to_get_it_in(tmp_path, name, words):
    (tmp_path / name).write_bytes(np.random.default_rng(1).bytes(5000))
    with pytest.raises(Refusal, match=words) as refusal:
        read_scan(tmp_path / name)
    assert "corrupt" not in str(refusal.value)


def test_a_fault_of_ours_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    path = written(tmp_path / "a.dcm")
    monkeypatch.setattr("ProstateSegmentationLib.io.dicom_file.placed", lambda headers: headers[5])
    with pytest.raises(Refusal, match="IndexError") as refusal:
        read_scan(path, SPACING)
    assert refusal.value.doubt.code == "unreadable" and "corrupt" not in str(refusal.value)


def huge_nifti():
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    return header.binaryblock + bytes(400)


def huge_png():
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 0, 0, 0, 0), b"IDAT"]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


HUGE = {
    "a.nrrd": b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1025 1024 1024\nencoding: gzip\n\n",
    "a.mha": b"NDims = 3\nDimSize = 5000 5000 5000\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n",
    "a.nii": huge_nifti(),
    "a.nii.gz": gzip.compress(huge_nifti()),
    "a.png": huge_png(),
}


@pytest.mark.parametrize("name", [*HUGE, "a.dcm"])
def test_beyond_the_size_limit_the_header_alone_is_refused(tmp_path, name):
    if name in HUGE:
        (tmp_path / name).write_bytes(HUGE[name])
    else:
        dicom.save(dicom.dataset(PIXELS, NumberOfFrames=2_000_000), tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match="size limit"):
            read_scan(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def claims_4_gb():
    header = nibabel.Nifti1Header()
    header.set_data_shape((1024,) * 3)
    nrrd = b"NRRD0004\ntype: float\ndimension: 3\nsizes: 1024 1024 1024\nencoding: %s\n\n"
    meta = b"NDims = 3\nDimSize = 1024 1024 1024\nElementType = MET_FLOAT\nCompressedData = True\n"
    return {
        "packed.nrrd": nrrd % b"gzip" + gzip.compress(bytes(100_000)),
        "a.nrrd": nrrd % b"raw" + bytes(100_000),
        "a.mha": meta + b"ElementDataFile = LOCAL\n" + zlib.compress(bytes(100_000)),
        "a.nii.gz": gzip.compress(header.binaryblock + bytes(100_000)),
    }


@pytest.mark.parametrize("name", claims_4_gb())
def test_a_small_file_that_claims_to_be_large_takes_no_memory(tmp_path, name):
    (tmp_path / name).write_bytes(claims_4_gb()[name])
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match="fewer pixels"):
            read_scan(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
