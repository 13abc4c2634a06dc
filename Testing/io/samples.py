"""Simulated scans that the tests of files and commands share, each made once, and ways to compare glands."""

from dataclasses import replace
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import homogeneous, transform, unit
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.pipeline.edited import edited_result
from ProstateSegmentationLib.simulation import simulate_cine, simulate_frame, simulate_volume

SEED = 100_000
VOXEL_MM = 0.8
PIXEL_MM = 0.3
PATIENT = {"geometry": "side-fire", "volume_ml": 45, "clear": True}


@cache
def volume():
    return simulate_volume(SEED, spacing_mm=(VOXEL_MM,) * 3, **PATIENT)


@cache
def image():
    return simulate_frame(SEED, pixel_mm=PIXEL_MM, **PATIENT)


@cache
def cine():
    return simulate_cine(SEED, [-0.1, 0.0, 0.1, 0.2], pixel_mm=PIXEL_MM, **PATIENT)


@cache
def clean_result(sample):
    """What the clean scan gives, for one of the three functions above."""
    return psl.segment(sample().scan, sample().center_lps)


def itk_image(pixels, index_to_lps, colour=False):
    """An image with as many dimensions as the pixels have."""
    made = sitk.GetImageFromArray(pixels, isVector=colour)
    count = made.GetDimension()
    linear = index_to_lps[:count, :count]
    made.SetSpacing(np.linalg.norm(linear, axis=0).tolist())
    made.SetDirection(unit(linear.T).T.ravel().tolist())
    made.SetOrigin(index_to_lps[:count, 3].tolist())
    return made


def saved(path, pixels, index_to_lps, colour=False, compressed=False):
    sitk.WriteImage(itk_image(pixels, index_to_lps, colour), str(path), compressed)
    return path


def saved_sample(sample, path):
    return saved(path, sample().scan.pixels, sample().scan.index_to_lps)


def itk_geometry(made):
    """4x4 from index to LPS, of a 2D or 3D image."""
    count = made.GetDimension()
    linear = np.eye(3)
    linear[:count, :count] = np.reshape(made.GetDirection(), (count, count)) * made.GetSpacing()
    return homogeneous(linear, [*made.GetOrigin(), 0][:3])


def rearranged(pixels, index_to_lps, order, flips):
    """The same scan, stored with its old axes ``order`` as i, j and k, and with some of those reversed."""
    count = pixels.ndim
    moved = pixels.transpose([count - 1 - axis for axis in order[::-1]])
    new_to_old = np.eye(4)[:, [*order, *range(count, 4)]]
    for axis in np.flatnonzero(flips):
        moved = np.flip(moved, count - 1 - axis)
        new_to_old[order[axis], [axis, 3]] = -1, moved.shape[count - 1 - axis] - 1
    return np.ascontiguousarray(moved), index_to_lps @ new_to_old


def resampled(array, old_grid, new_grid, shape, order=1):
    """The array on another grid. Grids are 4x4, from (i, j, k) to one frame."""
    matrix = (np.linalg.inv(old_grid) @ new_grid)[np.ix_([2, 1, 0, 3], [2, 1, 0, 3])]
    solid = array.reshape(-1, *array.shape[-2:])
    mode = "constant" if order and len(solid) > 1 else "grid-constant"
    return ndimage.affine_transform(solid, matrix, 0, (1, *shape)[-3:], order=order, mode=mode).reshape(shape)


def agreement(result, clean, clean_to_own=None):
    """Dice with the clean result, by position, on the coarser of their grids.

    ``clean_to_own`` leads from the clean result's frame to the other's.
    """
    grid = clean.index_to_lps if clean_to_own is None else clean_to_own @ clean.index_to_lps
    (fine, fine_grid), (coarse, coarse_grid) = sorted(
        [(result.mask, result.index_to_lps), (clean.mask, grid)], key=lambda each: abs(np.linalg.det(each[1]))
    )
    return dice(resampled(fine.astype(np.float32), fine_grid, coarse_grid, coarse.shape) >= 0.5, coarse)


def centroid_lps(mask, index_to_lps):
    return transform(index_to_lps, np.argwhere(mask.reshape(-1, *mask.shape[-2:])).mean(axis=0)[::-1])


def drawn(scan, mask, **changes):
    """A result of that mask, with no fit: the writers' tests hold whatever the models do."""
    blank = psl.Result(
        mask=mask,
        surface=None,
        index_to_lps=scan.index_to_lps,
        to_patient=np.eye(3),
        volume_ml=0.0 if scan.kind == "volume" else None,
        area_mm2=None,
        calipers_lps=None,
        confidence=0.9,
        doubts=[],
        center_lps=np.zeros(3),
        boundary_lps=np.empty((0, 3)),
        method="deformable" if scan.kind == "volume" else "aam",
        preset="default",
        model="Test model",
    )
    if scan.kind != "cine":
        return replace(edited_result(blank, mask), **changes)
    return replace(
        edited_result(replace(blank, mask=mask[0]), mask[0]), mask=mask.astype(np.uint8), **changes
    )
