"""NRRD and MetaImage: against SimpleITK where it is right, and as Slicer and PLUS write them."""

import gzip
import subprocess
import sys
import zlib

import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from ProstateSegmentationLib import Refusal, read_scan
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.io.read import read_raster
from Testing.io.samples import itk_geometry, saved

PIXELS = np.random.default_rng(0).integers(0, 128, (30, 40, 50), np.uint8)
GRID = homogeneous(Rotation.from_rotvec([0.2, -0.3, 0.1]).as_matrix() * [0.7, 0.8, 0.9], [10, -20, 30])
NRRD = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 50 40 30\nspacings: 0.7 0.8 0.9\n"
META = "NDims = 3\nDimSize = 50 40 30\nElementSpacing = 0.7 0.8 0.9\nElementType = MET_UCHAR\n"
TEXT, LOCAL = "".join(f"{value} " for value in PIXELS.ravel()).encode(), "ElementDataFile = LOCAL\n"
BIG_ENDIAN = META.replace("UCHAR", "SHORT") + "ElementByteOrderMSB = True\n"


def write(path, header, data=b""):
    path.write_bytes(header.encode() + data)
    return path


def assert_as_simpleitk_reads_it(path):
    scan, theirs = read_scan(path), sitk.ReadImage(path)
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    assert scan.pixels.dtype == sitk.GetArrayViewFromImage(theirs).dtype and scan.pixels.flags.writeable
    np.testing.assert_allclose(scan.index_to_lps, itk_geometry(theirs), atol=1e-9)


@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("name", ["a.nrrd", "packed.nhdr", "packed.mha", "a.mhd", "packed.mhd"])
def test_every_type_that_simpleitk_writes(tmp_path, kind, name):
    assert_as_simpleitk_reads_it(
        saved(tmp_path / name, PIXELS.astype(kind), GRID, compressed="packed" in name)
    )


@pytest.mark.parametrize(
    ("name", "header", "data"),
    [
        ("a.nrrd", NRRD + "encoding: hex\n\n", PIXELS.tobytes().hex(" ").encode()),
        ("a.nrrd", NRRD + "encoding: text\n\n", TEXT),
        ("a.nrrd", NRRD + "encoding: raw\nline skip: 2\nbyte skip: 3\n\n", b"a\nb\nccc" + PIXELS.tobytes()),
        ("a.nrrd", NRRD + "encoding: raw\nbyte skip: -1\n\n", b"padding" + PIXELS.tobytes()),
        ("a.nrrd", NRRD + "encoding: gz\nbyte skip: 3\n\n", gzip.compress(b"ccc" + PIXELS.tobytes())),
        ("a.nrrd", NRRD + "encoding: gz\n\n", b"".join(gzip.compress(bytes(plane)) for plane in PIXELS)),
        ("a.nrrd", NRRD + "encoding: raw\naxis mins: 1 2 3\ncenters: cell node cell\n\n", PIXELS.tobytes()),
        ("a.nrrd", NRRD.replace("uint8", "short") + "endian: big\nencoding: raw\n\n", PIXELS.astype(">i2")),
        ("a.mha", META + "BinaryData = False\n" + LOCAL, TEXT),
        ("a.mha", META + "HeaderSize = -1\nPosition = 1 2 3\n" + LOCAL, b"pad" + PIXELS.tobytes()),
        ("a.mha", BIG_ENDIAN + LOCAL, PIXELS.astype(">i2")),
    ],
    ids=lambda value: "",
)  # fmt: skip
def test_the_formats_rarer_fields(tmp_path, name, header, data):
    assert_as_simpleitk_reads_it(write(tmp_path / name, header, bytes(data)))


@pytest.mark.parametrize(
    "files", ["s%02d.raw 0 29 1", "LIST\n" + "\n".join(f"s{k:02}.raw" for k in range(30))]
)
def test_a_data_file_for_each_slice(tmp_path, files):
    for k, plane in enumerate(PIXELS):
        plane.tofile(tmp_path / f"s{k:02}.raw")
    assert_as_simpleitk_reads_it(write(tmp_path / "a.nhdr", f"{NRRD}encoding: raw\ndata file: {files}\n"))
    assert_as_simpleitk_reads_it(write(tmp_path / "a.mhd", f"{META}ElementDataFile = {files}\n"))
    assert len(read_scan(tmp_path / "a.mhd").sources) == 31


@pytest.mark.parametrize("name", ["a.nhdr", "a.mhd"])
def test_a_header_that_was_edited_by_hand(tmp_path, name):
    path = saved(tmp_path / name, PIXELS, GRID)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \t\r\n\r\n"))
    np.testing.assert_allclose(read_scan(path).index_to_lps, GRID, atol=1e-9)


def test_a_field_that_is_no_number_is_named(tmp_path):
    header = META.replace("0.7", "0,7") + "ElementDataFile = LOCAL\n"
    with pytest.raises(Refusal, match=r"elementspacing.*0,7"):
        read_scan(write(tmp_path / "a.mha", header, PIXELS.tobytes()))


def test_bzip2_and_a_plane_in_space(tmp_path):
    header = {
        "encoding": "bzip2",
        "space": "LPS",
        "space directions": GRID.T[:2, :3],
        "space origin": GRID[:3, 3],
    }
    nrrd.write(str(tmp_path / "a.nrrd"), PIXELS[0].T, header)
    scan = read_scan(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(scan.pixels, PIXELS[0])
    np.testing.assert_allclose(scan.index_to_lps, GRID / [1, 1, 0.9, 1], atol=1e-9)


@pytest.mark.parametrize("count", [2, 3, 4, 30])
@pytest.mark.parametrize("first", [True, False])
def test_a_list_of_frames_is_a_cine_and_never_colour(tmp_path, count, first):
    frames, kinds, steps = PIXELS[:count, None].T, ["domain"] * 3 + ["list"], [*GRID.T[:3, :3], [np.nan] * 3]
    if first:  # as Slicer saved them before 5.10
        frames, kinds, steps = np.moveaxis(frames, 3, 0), np.roll(kinds, 1).tolist(), np.roll(steps, 1, 0)
    nrrd.write(
        str(tmp_path / "a.seq.nrrd"), frames, {"space": "LPS", "kinds": kinds, "space directions": steps}
    )
    scan = read_scan(tmp_path / "a.seq.nrrd")
    assert scan.kind == "cine"
    np.testing.assert_array_equal(scan.pixels, PIXELS[:count])
    np.testing.assert_allclose(scan.index_to_lps[:3, :3], GRID[:3, :3], atol=1e-9)


def test_a_segmentation_is_no_scan_and_its_layers_are_no_frames(tmp_path):
    header = {"kinds": ["list"] + ["domain"] * 3, "spacings": [np.nan, 1, 1, 1], "Segment0_ID": "a:=b"}
    nrrd.write(str(tmp_path / "a.seg.nrrd"), np.moveaxis(PIXELS[:3, None].T, 3, 0), header)
    raster = read_raster(tmp_path / "a.seg.nrrd")
    assert (raster.array.shape, raster.metadata["Segment0_ID"]) == ((1, 40, 50, 3), "a:=b")
    with pytest.raises(Refusal, match="a segmentation") as refusal:
        read_scan(tmp_path / "a.seg.nrrd")
    assert refusal.value.doubt.code == "is-outline"


def plus_fields(separator, frames, **fields):
    return "".join(
        f"Seq_Frame{n:04}_{key}{separator}{value}\n" for n in frames for key, value in fields.items()
    )


def plus_meta(path, kinds, fields, pixels=PIXELS, spacing="0.7 0.8 0.9"):
    colour = pixels.ndim == 4
    header = (
        f"ObjectType = Image\nNDims = 3\nCompressedData = True\nDimSize = {'3 ' * colour}50 40       30\n"
        f"ElementNumberOfChannels = {1 + 2 * colour}\nElementSpacing = {spacing}\nElementType = MET_UCHAR\n"
        f"Kinds = {'vector ' * colour}domain domain      {kinds}\nTransformMatrix = 1 0 0 0 1 0 0 0 1\n"
    )
    return write(path, f"{header}{fields}ElementDataFile = LOCAL\n", zlib.compress(pixels.tobytes()))


@pytest.mark.parametrize(
    ("kinds", "frames", "kind"),
    [("domain", [0], "volume"), ("list", [], "volume"), ("list", range(30), "cine"), ("list", [0], "cine")],
)
def test_a_volume_that_plus_reconstructed_is_no_cine(tmp_path, kinds, frames, kind):
    path = plus_meta(tmp_path / "a.mha", kinds, plus_fields(" = ", frames, ImageStatus="OK"))
    assert read_scan(path).kind == kind
    header = NRRD.replace(
        "spacings: 0.7 0.8 0.9", "space dimension: 3\nspace directions: (.7,0,0) (0,.8,0) (0,0,.9)"
    )
    header += f"encoding: raw\nkinds: domain domain {kinds}\n{plus_fields(':=', frames, Status='OK')}\n"
    assert read_scan(write(tmp_path / "a.nrrd", header, PIXELS.tobytes())).kind == kind


def test_a_plus_recording_in_colour_with_each_frames_spacing(tmp_path):
    fields = plus_fields(" = ", range(30), ElementSpacing="0.7 0.8 1")
    colour = np.stack([PIXELS] * 3, -1)
    scan = read_scan(plus_meta(tmp_path / "a.igs.mha", "list", fields, colour, "1 1 1"))
    assert (scan.kind, scan.spacing_mm[:2].tolist()) == ("cine", [0.7, 0.8])
    np.testing.assert_array_equal(scan.pixels, PIXELS)
    with pytest.raises(Refusal, match="changes from frame to frame"):
        read_scan(plus_meta(tmp_path / "a.igs.mha", "list", fields.replace("0.7", "0.9", 1)))


@pytest.mark.parametrize("colour", [False, True])
def test_a_plus_nrrd_has_a_space_of_two_dimensions(tmp_path, colour):
    header = (
        f"NRRD0004\ndimension: {3 + colour}\nencoding: gz\nkinds: {'vector ' * colour}domain domain    list\n"
        f"sizes: {'3 ' * colour}50 40      3\nspace dimension: 2\nspace origin: (0,0)\ntype: uint8\n"
        f"space directions: {'none ' * colour}(1,0) (0,1) none\n{plus_fields(':=', range(3), Status='OK')}\n"
    )
    pixels = np.stack([PIXELS[:3]] * (1 + 2 * colour), -1)
    scan = read_scan(write(tmp_path / "a.igs.nrrd", header, gzip.compress(bytes(pixels))), (0.7, 0.8))
    assert scan.kind == "cine"
    np.testing.assert_array_equal(scan.pixels, PIXELS[:3])


def test_reading_them_imports_no_other_formats_library(tmp_path):
    paths = [str(saved(tmp_path / name, PIXELS, GRID)) for name in ("a.nrrd", "a.mha")]
    program = (
        f"import sys, ProstateSegmentationLib as psl; [psl.read_scan(path) for path in {paths}];"
        "print(*{'SimpleITK', 'pydicom', 'PIL', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
