import numpy as np
import pytest
from scipy.spatial import KDTree

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import doubts
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.deformable.corrections import miss_mm
from Testing.benchmarks.samples import worst_point


def distances_mm(vertices, points):
    along = np.linspace(vertices[:-1], vertices[1:], 20)
    return KDTree(along.reshape(-1, 3)).query(points)[0]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_points_on_the_true_boundary_are_met_and_improve_the_fit(frames, preset):
    missed = 0
    for each in frames[:4]:
        points = []
        first = result = psl.segment(each.scan, each.center_lps, preset=preset)
        for _ in range(4):
            points.append(worst_point(result.mask, each))
            result = psl.segment(each.scan, each.center_lps, boundary_lps=points, preset=preset)
            met = distances_mm(result.surface.vertices, points).max() < 0.5
            assert met == (doubts.MISSED_POINTS not in result.doubts)
        missed += not met
        assert dice(result.mask, each.mask) > dice(first.mask, each.mask)
    # From the middle of a fit that is far off, the true boundary can run along a ray.
    assert missed <= (preset == "paper")


@pytest.mark.parametrize("factor", [0.4, 1.3])
def test_a_far_point_is_met_and_the_other_side_stays(frame, factor):
    vertices = psl.segment(frame.scan, frame.center_lps).surface.vertices
    point = frame.center_lps + factor * (vertices[20] - frame.center_lps)
    bent = psl.segment(frame.scan, frame.center_lps, boundary_lps=[point[:2]]).surface.vertices
    assert distances_mm(bent, [point, vertices[20 + len(vertices) // 2]]).max() < 0.5


def test_points_that_disagree_are_reported_and_a_repeated_one_is_not(frame):
    edge = psl.segment(frame.scan, frame.center_lps).surface.vertices[0]
    inner = (edge + frame.center_lps) / 2
    both = psl.segment(frame.scan, frame.center_lps, boundary_lps=[edge, inner])
    assert doubts.MISSED_POINTS in both.doubts
    assert np.array_equal(both.mask, psl.segment(frame.scan, frame.center_lps, boundary_lps=[inner]).mask)
    assert (
        doubts.MISSED_POINTS
        not in psl.segment(frame.scan, frame.center_lps, boundary_lps=[inner, inner]).doubts
    )


def test_a_point_in_another_slice_bends_a_stack_but_not_a_single_contour(volume):
    scan = volume.scan
    i, _, k = np.rint(scan.ijk(volume.center_lps)).astype(int)
    point = scan.lps([i, np.argmax(volume.mask[k + 2, :, i]) + 8, k + 2])
    single = psl.segment(scan, volume.center_lps, "aam", boundary_lps=[point])
    assert doubts.OFF_PLANE in single.doubts
    assert np.array_equal(single.mask, psl.segment(scan, volume.center_lps, "aam").mask)
    assert miss_mm(psl.segment(scan, volume.center_lps, stack=True, boundary_lps=[point])) < 0.5
