"""One click, or none, on simulated volumes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.pipeline.baseline import mean_gland
from ProstateSegmentationLib.pipeline.request import Request
from ProstateSegmentationLib.simulation import GEOMETRIES
from Testing.benchmarks.deformable.corrections import distances_mm

PRESETS = ["default", "paper"]


@pytest.mark.parametrize(
    "options", [*({"geometry": name} for name in GEOMETRIES), {"volume_ml": 15}, {"volume_ml": 200}], ids=str
)
def test_every_geometry_and_size_is_segmented_well(patient, options):
    labelled = patient(**options)
    result = psl.segment(labelled.scan, labelled.center_lps)
    assert dice(result.mask, labelled.mask) > 0.89
    assert (result.method, result.preset, result.area_mm2) == ("deformable", "default", None)


def test_the_paper_preset_beats_the_mean_gland_and_the_default_beats_both(patient):
    scores = []
    for labelled in map(patient, range(5)):
        scan, center = labelled.scan, labelled.center_lps
        blind = mean_gland(Request(scan, center, np.empty((0, 3)), None, "default"), "deformable")
        results = [blind, psl.segment(scan, center, preset="paper"), psl.segment(scan, center)]
        scores.append([dice(result.mask, labelled.mask) for result in results])
    assert np.diff(np.mean(scores, axis=0)).min() > 0.02


@pytest.mark.parametrize("shift_mm", [(5, 0, 0), (0, -5, 0), (-3, 3, -3), None])
def test_a_click_5_mm_off_or_none_gives_the_same_gland(patient, shift_mm):
    labelled = patient()
    center = None if shift_mm is None else labelled.center_lps + shift_mm
    result = psl.segment(labelled.scan, center)
    assert dice(result.mask, psl.segment(labelled.scan, labelled.center_lps).mask) > 0.98
    assert result.warnings == []
    assert np.linalg.norm(result.center_lps - labelled.center_lps) < 5.3


@pytest.mark.parametrize("preset", PRESETS)
def test_the_same_input_gives_the_same_output(patient, preset):
    first, second = (psl.segment(replace(patient().scan), preset=preset) for _ in range(2))
    assert np.array_equal(first.mask, second.mask)
    assert np.array_equal(first.surface.vertices, second.surface.vertices)


def crossings(vertices, triangles):
    """How many edges pass through a triangle with which they share no vertex (Möller and Trumbore)."""
    corners = vertices[triangles]
    middles = corners.mean(axis=1)
    reach = 2 * np.linalg.norm(corners - middles[:, None], axis=-1).max()
    pairs = KDTree(middles).query_pairs(reach, output_type="ndarray")
    pairs = pairs[~(triangles[pairs[:, 0], :, None] == triangles[pairs[:, 1], None]).any(axis=(1, 2))]
    one, other = corners[np.concatenate([pairs, pairs[:, ::-1]]).T]
    first, second = one[:, 1] - one[:, 0], one[:, 2] - one[:, 0]
    normal, count = np.cross(first, second), 0
    for n in range(3):
        edge, start = other[:, n - 1] - other[:, n], other[:, n] - one[:, 0]
        turned = np.cross(start, edge)
        u, v, t = np.sum([second * turned, -first * turned, start * normal], axis=-1) / (
            1e-12 - np.sum(edge * normal, axis=1)
        )
        count += np.sum((u > 0) & (v > 0) & (u + v < 1) & (t > 0) & (t < 1))
    return count


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("form", ["plain", "mirrored", "cut by the grid"])
def test_the_surface_is_closed_outward_free_of_crossings_and_holds_the_masks_volume(patient, preset, form):
    scan, center = patient().scan, patient().center_lps
    if form == "mirrored":
        scan = replace(scan, to_patient=np.diag([-1.0, 1, 1]))
    if form == "cut by the grid":
        scan = replace(scan, pixels=scan.pixels[: round(scan.ijk(center)[2]) + 15])
    result = psl.segment(scan, center, preset=preset)
    vertices, triangles = result.surface
    edges = Counter(zip(triangles.ravel(), np.roll(triangles, -1, axis=1).ravel(), strict=True))
    assert all(count == 1 and edges[end, start] == 1 for (start, end), count in edges.items())
    assert np.linalg.det(vertices[triangles]).sum() / 6000 == pytest.approx(result.volume_ml, rel=0.02)
    assert crossings(vertices, triangles) == 0
    assert result.diameters_mm == pytest.approx(np.ptp(vertices, axis=0), rel=0.2)
    assert distances_mm(result, result.calipers_lps.reshape(6, 3)).max() < 0.01


def test_the_check_for_crossings_finds_one():
    pierced = np.array([[0, 0, 0], [2, 0, 0], [0, 2, 0], [0.5, 0.5, -1], [0.5, 0.5, 1], [0.6, 0.9, 1]])
    assert crossings(pierced, np.array([[0, 1, 2], [3, 4, 5]])) == 2


def test_a_slab_too_thin_for_a_gland_is_refused(patient):
    with pytest.raises(psl.Refusal, match="too thin"):
        psl.segment(replace(patient().scan, pixels=patient().scan.pixels[30:38]))


def test_blank_slices_change_nothing_and_hold_no_gland(patient):
    scan = patient(geometry="stepper", spacing_mm=(0.7, 0.7, 5)).scan
    used = np.flatnonzero(psl.segment(scan).mask.any(axis=(1, 2)))
    short = replace(scan, pixels=scan.pixels[used[2] : used[-2]])
    padded = replace(scan, pixels=np.pad(short.pixels, [(3, 4), (0, 0), (0, 0)]))
    assert np.array_equal(psl.segment(padded).mask, np.pad(psl.segment(short).mask, [(3, 4), (0, 0), (0, 0)]))
