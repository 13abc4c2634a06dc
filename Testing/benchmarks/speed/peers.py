"""Today's one-click 3D tools. Each starts from an ellipsoid at the click, on one thread, in a crop.

They are timed from array to mask. Ours makes a surface as well.
"""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.evaluation.metrics import compare

from .inputs import read_input
from .tasks import TOOLS_3D
from .timing import time_call

# Left, posterior, superior: a typical gland's proportions at 40 mL. That is near the size of the benchmark's
# gland and the development set's mean, which favours the peers.
_RADII_MM = np.array([24.8, 18.2, 21.1])
_WALKER_STEP_MM = 1.6


def ours(scan, center_lps):
    return psl.segment(scan, center_lps).mask


def ellipsoid(scan, center_lps):
    box, radius = _crop(scan, center_lps, _RADII_MM)
    return _pasted(scan, box, radius <= 1)


def geodesic_active_contour(scan, center_lps):
    box, radius = _crop(scan, center_lps, _RADII_MM + 12)
    image, start = (
        sitk.GetImageFromArray(a) for a in (scan.pixels[box].astype(np.float32), np.uint8(radius <= 1))
    )
    for each in (image, start):
        each.SetSpacing(scan.spacing_mm.tolist())
    gradient = sitk.GradientMagnitudeRecursiveGaussian(image, sigma=1.0)
    speed = sitk.Cast(
        1 / (1 + (gradient / float(np.median(sitk.GetArrayViewFromImage(gradient)))) ** 2), sitk.sitkFloat32
    )
    level_set = sitk.GeodesicActiveContourLevelSet(
        sitk.SignedMaurerDistanceMap(start, squaredDistance=False, useImageSpacing=True), speed,
        maximumRMSError=0.0, propagationScaling=0.5, curvatureScaling=1.0, advectionScaling=3.0,
        numberOfIterations=100,
    )  # fmt: skip
    return _pasted(scan, box, sitk.GetArrayFromImage(level_set) <= 0)


def grow_from_seeds(scan, center_lps):
    from slicer import vtkImageGrowCutSegment
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData

    def image_of(array):
        image = vtkImageData()
        image.SetDimensions(array.shape[::-1])
        image.SetSpacing(scan.spacing_mm)
        image.GetPointData().SetScalars(numpy_to_vtk(array.ravel(), deep=True))
        return image

    box, radius = _crop(scan, center_lps, 1.5 * _RADII_MM + 2)
    grow = vtkImageGrowCutSegment()
    grow.SetIntensityVolume(image_of(scan.pixels[box]))
    grow.SetSeedLabelVolume(image_of(_seeds(radius, 0.7)))
    grow.SetDistancePenalty(2.0)
    grow.Update()
    return _pasted(
        scan, box, vtk_to_numpy(grow.GetOutput().GetPointData().GetScalars()).reshape(radius.shape) == 1
    )


def random_walker(scan, center_lps):
    from skimage.segmentation import random_walker as walk

    box, radius = _crop(scan, center_lps, 1.5 * _RADII_MM + 2)
    strides = np.maximum(np.rint(_WALKER_STEP_MM / scan.spacing_mm[::-1]), 1).astype(int)
    coarse = tuple(slice(stride // 2, None, stride) for stride in strides)
    image = ndimage.uniform_filter(scan.pixels[box], strides, np.float32)[coarse]
    chance = walk(
        image / image.max(), _seeds(radius[coarse], 0.8), beta=2000, mode="cg_j", return_full_prob=True
    )[0].astype(np.float32)  # fmt: skip
    for axis, (count, stride) in enumerate(zip(radius.shape, strides, strict=True)):
        positions, known = (np.arange(count) - stride // 2) / stride, np.arange(chance.shape[axis])
        weights = np.float32([np.interp(positions, known, row) for row in np.eye(len(known))])
        chance = np.moveaxis(np.tensordot(chance, weights, (axis, 0)), -1, axis)
    return _pasted(scan, box, chance > 0.5)


TOOLS = dict(
    zip(TOOLS_3D, (ours, geodesic_active_contour, grow_from_seeds, random_walker, ellipsoid), strict=True)
)


def time_tool(name, folder):
    """The timing on one input, and the Dice."""
    truth = read_input(folder)
    center_lps = truth.center_lps
    timing, mask = time_call(lambda: TOOLS[name](truth.scan, center_lps))
    return timing, compare(mask, truth.mask, truth.scan.spacing_mm).dice


def score_on(tables):
    """For each tool: mean and worst Dice, mean surface distance, and mean absolute volume error."""
    scores = {name: [] for name in TOOLS}
    for case in (case for table in tables for case in read_cases(table, "deformable")):
        truth = case.load()
        center_lps = np.array(case.center_lps or truth.center_lps)
        for name, tool in TOOLS.items():
            each = compare(tool(truth.scan, center_lps), truth.mask, truth.scan.spacing_mm)
            scores[name].append((each.dice, each.mean_distance_mm, abs(each.volume_error)))
    return {name: (*np.mean(rows, axis=0).tolist(), min(rows)[0]) for name, rows in scores.items()}


def _crop(scan, center_lps, reach_mm):
    """A box round the click, and in it each voxel's distance from the click, which is 1 on the ellipsoid."""
    to_patient = np.eye(3) if scan.to_patient is None else scan.to_patient
    along = abs(to_patient @ scan.index_to_lps[:3, :3]).argmax(axis=0)  # the patient's axis for i, j and k
    center, reach = scan.ijk(center_lps), reach_mm[along] / scan.spacing_mm
    low, high = (
        np.maximum(center - reach, 0).astype(int),
        np.minimum(center + reach + 1, scan.size).astype(int),
    )
    i, j, k = (
        np.float32((np.arange(a, b) - c) * step / radius) ** 2
        for a, b, c, step, radius in zip(low, high, center, scan.spacing_mm, _RADII_MM[along], strict=True)
    )
    return tuple(map(slice, low[::-1], high[::-1])), np.sqrt(k[:, None, None] + j[:, None] + i)


def _seeds(radius, inner):
    return np.uint8(radius < inner) + 2 * np.uint8(radius > 1.5)


def _pasted(scan, box, inside):
    mask = np.zeros(scan.pixels.shape, bool)
    mask[box] = inside
    return mask
