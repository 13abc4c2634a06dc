"""Boundary points."""

from dataclasses import replace

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import doubts
from ProstateSegmentationLib.evaluation.metrics import dice
from Testing.benchmarks.deformable.corrections import corrected, miss_mm


def test_the_surface_passes_through_true_points_and_gains_by_them(patient):
    labelled = patient(1)
    results = corrected(labelled, 4, preset="paper")
    assert miss_mm(results[-1]) < 0.5
    assert dice(results[-1].mask, labelled.mask) > dice(results[0].mask, labelled.mask) + 0.02


def test_a_point_moves_its_own_side_most_and_removing_it_restores_the_fit(patient):
    scan, center = patient().scan, patient().center_lps
    plain = psl.segment(scan, center)
    vertices = plain.surface.vertices
    point = vertices[vertices[:, 0].argmax()] - [5, 0, 0]
    moved = np.linalg.norm(
        psl.segment(scan, center, boundary_lps=[point]).surface.vertices - vertices, axis=1
    )
    assert moved.max() > 4
    assert np.median(moved[abs(np.linalg.norm(vertices - point, axis=1) - 12) < 1]) > 1.5  # no mere dent
    assert 0.1 < moved[vertices[:, 0] < center[0] - 10].max() / moved.max() < 0.6  # errors recur, mirrored
    assert np.array_equal(psl.segment(scan, center).mask, plain.mask)


@pytest.mark.parametrize("stack", [False, True])
@pytest.mark.parametrize("where", ["corner", "centre"])
def test_a_point_far_from_any_boundary_is_doubted(patient, stack, where):
    scan, center = patient().scan, patient().center_lps
    point = center if where == "centre" else scan.lps(scan.size * [1, 0, 1] - [1, 0, 1])
    assert doubts.FAR_POINT in psl.segment(scan, center, boundary_lps=[point], stack=stack).doubts


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("end", [-1, 1])
def test_a_point_at_an_end_of_a_stack_ends_the_gland_there(patient, preset, end):
    scan, center = patient().scan, patient().center_lps
    plain = psl.segment(scan, center, stack=True, preset=preset)
    point = np.append(center[:2], end * (end * plain.surface.vertices[:, 2]).max() - end * 6)
    ended = psl.segment(scan, center, stack=True, preset=preset, boundary_lps=[point])
    beyond_mm = end * (scan.lps(np.argwhere(ended.mask)[:, ::-1])[:, 2] - point[2])
    assert -1.5 < beyond_mm.max() < 0.5
    assert miss_mm(ended) < 0.5


def test_a_correction_is_the_same_with_or_without_an_earlier_fit_even_of_overwritten_pixels(patient):
    center = patient().center_lps
    scan, points = (
        replace(patient().scan, pixels=patient().scan.pixels[::-1].copy()),
        [np.add(center, (20, 0, 0))],
    )
    psl.segment(scan, center)
    scan.pixels[...] = patient().scan.pixels
    fresh = psl.segment(replace(scan), center, boundary_lps=points)
    for _ in range(2):
        assert np.array_equal(psl.segment(scan, center, boundary_lps=points).mask, fresh.mask)


def test_points_that_disagree_are_reported_and_a_repeated_one_is_not(patient):
    scan, center = patient().scan, patient().center_lps
    plain = psl.segment(scan, center)
    point = plain.surface.vertices[0]
    assert psl.segment(scan, center, boundary_lps=[point, point]).warnings == []
    torn = psl.segment(scan, center, boundary_lps=[point, center + 0.6 * (point - center)])
    assert doubts.MISSED_POINTS in torn.doubts
    assert dice(torn.mask, plain.mask) > 0.9
