"""Whatever the orientation, spacing, pixel type and format, the gland is the same, in the same place."""

import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.io.write import write_result
from Testing.io.samples import (
    agreement,
    clean_result,
    drawn,
    image,
    itk_geometry,
    rearranged,
    resampled,
    saved,
    volume,
)

ENDINGS = st.sampled_from([".nrrd", ".nii", ".mha"])
TYPES = st.sampled_from(["uint8", "int8", "uint16", "int16", "int32", "float32", "float64"])


def seeded(examples):
    return lambda test: seed(5)(settings(max_examples=examples, deadline=None, database=None)(test))


def several(strategy, count):
    return st.tuples(*[strategy] * count)


def storages(count):
    """An order of the axes, and which of them are reversed."""
    return st.tuples(st.permutations(range(count)), several(st.booleans(), count))


def as_type(pixels, name):
    if name.startswith("float"):
        return (pixels / 255 - 0.5).astype(name)
    limits = np.iinfo(name)
    return (pixels.astype(np.int64) * ((limits.max - limits.min) // 255) + limits.min).astype(name)


def through_a_file(sample, steps_mm, storage, pixel_type, ending):
    scan = sample().scan
    count = scan.pixels.ndim
    grid = np.diag([*steps_mm, 1, 1][:4])
    shape = tuple(((scan.size - 1) * scan.spacing_mm)[:count][::-1] // steps_mm[::-1] + 1)
    pixels = resampled(scan.pixels, scan.index_to_lps, grid, tuple(map(int, shape)))
    pixels, grid = rearranged(as_type(pixels, pixel_type), grid, *storage)
    with tempfile.TemporaryDirectory() as folder:
        result = psl.segment(
            psl.read_scan(saved(Path(folder, f"a{ending}"), pixels, grid)), sample().center_lps
        )
    assert result.mask.shape == pixels.shape
    return result


@seeded(12)
@given(several(st.floats(0.6, 1.0), 3), storages(3), TYPES, ENDINGS)
def test_a_volume_gives_the_same_gland(steps_mm, storage, pixel_type, ending):
    result, clean = through_a_file(volume, steps_mm, storage, pixel_type, ending), clean_result(volume)
    assert agreement(result, clean) >= 0.97
    assert np.allclose(result.diameters_mm, clean.diameters_mm, atol=2)
    assert np.linalg.det(result.surface.vertices[result.surface.triangles]).sum() > 0


@seeded(30)
@given(several(st.floats(0.15, 0.5), 2), storages(2), TYPES, ENDINGS)
def test_an_image_gives_the_same_gland(steps_mm, storage, pixel_type, ending):
    result, clean = through_a_file(image, steps_mm, storage, pixel_type, ending), clean_result(image)
    assert agreement(result, clean) >= 0.97
    assert np.allclose(result.diameters_mm, clean.diameters_mm, atol=2)


@seeded(60)
@given(
    several(st.floats(1.1, 5), 3),
    several(st.floats(-3, 3), 3),
    several(st.floats(-1000, 1000), 3),
    storages(3),
    TYPES,
    ENDINGS,
    ENDINGS,
)
def test_reading_and_writing_keep_any_grid(steps_mm, turn, origin, storage, pixel_type, ending, out):
    levels = np.random.default_rng(0).integers(0, 256, (20, 22, 24))
    grid = homogeneous(Rotation.from_rotvec(turn).as_matrix() * steps_mm, origin)
    pixels, grid = rearranged(as_type(levels, pixel_type), grid, *storage)
    mask = np.zeros(pixels.shape, bool)
    mask[2:9, 3:8, 4:7] = True
    with tempfile.TemporaryDirectory() as folder:
        scan = psl.read_scan(saved(Path(folder, f"a{ending}"), pixels, grid))
        write_result(drawn(scan, mask), scan, Path(folder, f"b{out}"))
        label = sitk.ReadImage(Path(folder, f"b{out}"))
    assert scan.notes == ()
    np.testing.assert_array_equal(scan.pixels, pixels, strict=True)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(label), mask)
    np.testing.assert_allclose(itk_geometry(label), grid, atol=5e-3)
