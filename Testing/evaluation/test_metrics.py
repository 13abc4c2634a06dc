from dataclasses import asdict

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage
from sklearn import metrics as sklearn_metrics

from ProstateSegmentationLib.evaluation.metrics import THIRDS, compare, compare_thirds, dice


def blob(seed, shape):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)
    radius = np.linalg.norm(
        [axis / (n / 2) - 1 for axis, n in zip(np.indices(shape), shape, strict=True)], axis=0
    )
    return np.pad(radius + 0.12 * noise / noise.std() < 0.55, 1)  # to ITK, an image's edge is no boundary


def image_of(mask, spacing_mm):
    image = sitk.GetImageFromArray(mask.astype(np.uint8))
    image.SetSpacing(spacing_mm)
    return image


def itk_distances(first, second):
    """From each boundary voxel of one image to the other's boundary."""
    rims = [sitk.BinaryContour(image, fullyConnected=False) for image in (first, second)]
    field = sitk.SignedMaurerDistanceMap(rims[1], squaredDistance=False, useImageSpacing=True)
    return np.maximum(sitk.GetArrayFromImage(field), 0)[sitk.GetArrayFromImage(rims[0]) > 0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "spacing_mm"), [((70, 90), (0.3, 0.5)), ((30, 44, 52), (0.4, 0.7, 2.0))])
def test_every_measure_agrees_with_itk_and_scikit_learn(seed, shape, spacing_mm):
    found, truth = blob(seed, shape), blob(seed + 10, shape)
    images = image_of(found, spacing_mm), image_of(truth, spacing_mm)
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(*images)
    distances = np.concatenate([itk_distances(*images), itk_distances(*images[::-1])])
    labels = truth.ravel(), found.ravel()
    similarity = overlap.GetVolumeSimilarity()  # 2 (found - true) / (found + true)
    assert asdict(compare(found, truth, spacing_mm)) == pytest.approx(
        {
            "dice": overlap.GetDiceCoefficient(),
            "hd95_mm": np.percentile(distances, 95),
            "mean_distance_mm": distances.mean(),
            "max_distance_mm": distances.max(),
            "sensitivity": sklearn_metrics.recall_score(*labels),
            "specificity": sklearn_metrics.recall_score(*labels, pos_label=False),
            "accuracy": sklearn_metrics.accuracy_score(*labels),
            "overlap_error": 1 - overlap.GetJaccardCoefficient(),
            "volume_error": 2 * similarity / (2 - similarity),
        },
        rel=1e-5,
    )
    assert dice(found * 255, truth) == pytest.approx(overlap.GetDiceCoefficient())


def test_concentric_spheres_are_their_difference_in_radius_apart():
    radius_mm = np.linalg.norm(np.indices((100,) * 3) - 49.5, axis=0) * 0.5
    scores = compare(radius_mm < 18, radius_mm < 20, (0.5, 0.5, 0.5))
    assert scores.mean_distance_mm == pytest.approx(2, abs=0.2)
    assert scores.volume_error == pytest.approx(0.9**3 - 1, abs=0.005)


def test_an_empty_result_scores_zero_and_has_no_distance():
    truth = blob(0, (20, 30, 30))
    for scores in compare_thirds(np.zeros_like(truth), truth, (1, 1, 1)).values():
        assert (scores.dice, scores.sensitivity, scores.volume_error) == (0, 0, -1)
        assert np.isnan(scores.mean_distance_mm)


@pytest.mark.parametrize("axial_axis", range(3))
@pytest.mark.parametrize("base_last", [True, False])
def test_a_leak_beyond_one_end_counts_against_that_third_alone(axial_axis, base_last):
    truth = np.zeros((30, 20, 20), bool)
    truth[5:20, 4:16, 4:16] = True
    found = truth.copy()
    found[20:25, 4:16, 4:16] = True
    found, truth = (np.moveaxis(mask, 0, 2 - axial_axis) for mask in (found, truth))
    scores = compare_thirds(found, truth, np.roll([2, 1, 1], axial_axis), axial_axis, base_last)
    leaky = "base" if base_last else "apex"
    assert (scores[leaky].volume_error, scores[leaky].max_distance_mm) == (1, 10)
    assert all(
        (scores[third].dice, scores[third].max_distance_mm) == (1, 0) for third in set(THIRDS) - {leaky}
    )


def test_masks_of_different_shapes_are_not_broadcast():
    with pytest.raises(ValueError, match="cannot be compared"):
        dice(np.ones((1, 4, 4)), np.ones((4, 4, 4)))
