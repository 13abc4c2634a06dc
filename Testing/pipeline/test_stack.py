from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.arrays import transform
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.doubts import ABSENT
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.model_file import load_model


@pytest.fixture(scope="module")
def stack(volume):
    return psl.segment(volume.scan, volume.center_lps, stack=True)


def reordered(scan, order, flipped):
    """The same volume stored with its axes in another order, and the way to bring a mask back."""
    grid = scan.index_to_lps[:, [*order, 3]]
    axes = [2 - axis for axis in order[::-1]]
    grid[:, 3] += grid[:, flipped] * (scan.size[order[flipped]] - 1)
    grid[:, flipped] *= -1
    other = replace(scan, pixels=np.flip(scan.pixels.transpose(axes), 2 - flipped), index_to_lps=grid)
    return other, lambda mask: np.flip(mask, 2 - flipped).transpose(np.argsort(axes))


def test_a_click_segments_its_own_axial_slice_on_the_whole_grid(volume):
    click = volume.center_lps + np.array([0, 0, 4])
    k = round(volume.scan.ijk(click)[2])
    result = psl.segment(volume.scan, click, "aam")
    assert np.flatnonzero(result.mask.any(axis=(1, 2))).tolist() == [k]
    assert dice(result.mask[k], volume.mask[k]) > 0.88
    assert result.surface.vertices[:, 2] == pytest.approx(2.5 * k)
    assert result.volume_ml is None
    assert result.area_mm2 == pytest.approx(result.mask.sum() * 0.36)


@pytest.mark.parametrize("end", [0, -1])
def test_a_slice_near_an_end_is_the_stacks_and_one_beyond_it_is_doubted(volume, stack, end):
    used, outwards = np.flatnonzero(stack.mask.any(axis=(1, 2))), 1 if end else -1
    k = used[end] - 2 * outwards
    j, i = np.argwhere(stack.mask[k]).mean(axis=0)
    near, beyond = (
        psl.segment(volume.scan, volume.scan.lps([i, j, n]), "aam") for n in (k, k + 4 * outwards)
    )
    assert dice(near.mask[k], stack.mask[k]) > 0.94
    assert near.model == "Bundled 2D model + Bundled 3D model"
    assert beyond.warnings


@pytest.mark.parametrize("end", [2, -3])
def test_a_slice_near_an_end_keeps_its_warning_when_the_axes_are_wrong(volume, end):
    k = np.flatnonzero(volume.mask.any(axis=(1, 2)))[end]
    j, i = np.argwhere(volume.mask[k]).mean(axis=0)
    turned = replace(volume.scan, to_patient=np.diag([-1.0, -1, 1]))
    assert psl.segment(turned, volume.scan.lps([i, j, k]), "aam").warnings


def test_without_a_click_a_slice_near_mid_gland_is_chosen(volume):
    mask = psl.segment(volume.scan, None, "aam").mask
    (k,) = np.flatnonzero(mask.any(axis=(1, 2)))
    assert volume.mask[k].sum() > 0.7 * volume.mask.sum(axis=(1, 2)).max()
    assert dice(mask[k], volume.mask[k]) > 0.85


@pytest.mark.parametrize(("number", "order"), list(enumerate(permutations(range(3)))))
def test_axis_order_and_flips_change_nothing(volume, stack, number, order):
    other, back = reordered(volume.scan, order, number % 3)
    result = psl.segment(other, volume.center_lps, stack=True)
    assert dice(back(result.mask), stack.mask) > 0.999
    assert result.diameters_mm == pytest.approx(stack.diameters_mm, abs=0.3)
    plain, single = (psl.segment(scan, volume.center_lps, "aam") for scan in (volume.scan, other))
    assert single.diameters_mm == pytest.approx(plain.diameters_mm, abs=0.05)
    assert np.linalg.det(result.surface.vertices[result.surface.triangles]).sum() > 0


def test_a_header_that_lies_is_overruled_and_the_user_told(volume):
    pixels, mask = (array.transpose(1, 0, 2) for array in (volume.scan.pixels, volume.mask))
    lying = replace(volume, scan=psl.Scan(pixels, np.diag([0.6, 2.5, 0.6, 1]), "volume"), mask=mask)
    result = psl.segment(lying.scan, lying.center_lps, "aam")
    assert (
        dice(result.mask.transpose(1, 0, 2), psl.segment(volume.scan, volume.center_lps, "aam").mask) > 0.99
    )
    assert any("reoriented" in warning for warning in result.warnings)


def test_the_default_stack_is_the_3d_fit_and_says_so(volume, stack):
    assert np.array_equal(stack.mask, psl.segment(volume.scan, volume.center_lps).mask)
    assert (stack.method, stack.model, stack.stack) == ("deformable", "Bundled 3D model", True)


def test_a_stack_takes_a_sites_3d_model_and_names_the_bundled_one_if_that_helped(volume):
    bundled = load_model(DeformableModel)
    site = replace(bundled, card=replace(bundled.card, name="Site"))
    assert psl.segment(volume.scan, stack=True, model=site).model == "Site"
    helped = psl.segment(volume.scan, stack=True, model=replace(site, detector=None))
    assert helped.model == "Site + Bundled 3D model"


@pytest.mark.parametrize("named", [False, True])
def test_the_paper_preset_or_a_2d_model_stacks_by_the_2d_search_alone(volume, monkeypatch, named):
    monkeypatch.setattr("ProstateSegmentationLib.pipeline.volume.fit", None)
    options = {"model": load_model(AamModel)} if named else {"preset": "paper"}
    result = psl.segment(volume.scan, volume.center_lps, stack=True, **options)
    assert (result.method, result.model, result.stack) == ("aam", "Bundled 2D model", True)
    assert "unsure-ends" in {doubt.code for doubt in result.doubts}
    k = round(volume.scan.ijk(volume.center_lps)[2])
    assert dice(result.mask[k], psl.segment(volume.scan, volume.center_lps, "aam", **options).mask[k]) == 1
    unsearched = result.mask[k] * result.mask.any(axis=(1, 2))[:, None, None]
    assert dice(result.mask, volume.mask) > (dice(unsearched, volume.mask) + 0.03 if named else 0.7)


def test_a_stack_ends_at_base_and_apex(volume, stack):
    found, true = (np.flatnonzero(mask.any(axis=(1, 2))) for mask in (stack.mask, volume.mask))
    assert np.array_equal(found, np.arange(found[0], found[-1] + 1))
    assert np.abs(found[[0, -1]] - true[[0, -1]]).max() <= 2
    assert dice(stack.mask, volume.mask) > 0.85
    assert stack.area_mm2 is None
    assert np.ptp(stack.surface.vertices[:, 2]) == pytest.approx(2.5 * len(found), abs=2.5)


@pytest.mark.parametrize("click", [None, -12, 12])
def test_a_stack_is_the_same_from_a_slice_near_an_end_or_without_a_click(volume, stack, click):
    center = None if click is None else volume.center_lps + np.array([0, 0, click])
    assert dice(psl.segment(volume.scan, center, stack=True).mask, stack.mask) > 0.94


def test_a_stacks_surface_is_closed_outward_and_holds_its_volume(stack):
    vertices, triangles = stack.surface
    edges = Counter(map(tuple, triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()))
    assert all(count == 1 and edges[second, first] == 1 for (first, second), count in edges.items())
    assert np.linalg.det(vertices[triangles]).sum() / 6000 == pytest.approx(stack.volume_ml, rel=0.02)


def test_a_stack_that_the_volume_cuts_short_is_doubted(volume):
    k = round(volume.scan.ijk(volume.center_lps)[2])
    scan = replace(volume.scan, pixels=volume.scan.pixels[: k + 2])
    assert any(
        "field of view" in warning for warning in psl.segment(scan, volume.center_lps, stack=True).warnings
    )


def test_tracking_a_volume_gives_the_stack_slice_by_slice_in_place(volume, stack):
    other, back = reordered(volume.scan, (2, 1, 0), 0)
    results = psl.track(other, volume.center_lps)
    assert dice(back(np.stack([result.mask for result in results], axis=2)), stack.mask) > 0.999
    for result in results:
        assert (ABSENT in result.doubts) == (not result.mask.any())
        if result.mask.any():
            centroid = transform(result.index_to_lps, [*np.argwhere(result.mask).mean(axis=0)[::-1], 0])
            assert centroid == pytest.approx(result.surface.vertices.mean(axis=0), abs=1.5)
