"""One gland from an axial and a sagittal picture."""

from dataclasses import replace

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.scan import Region
from Testing.benchmarks.two_views import sections
from Testing.io.samples import drawn


def ellipse(plane, across_mm, down_mm, pixel_mm=0.4):
    j, i = (np.indices((round(90 / pixel_mm),) * 2) * pixel_mm) - 45
    scan = psl.Scan(np.zeros(i.shape), np.diag([pixel_mm, pixel_mm, 1, 1]), "image")
    mask = (2 * i / across_mm) ** 2 + (2 * j / down_mm) ** 2 < 1
    return replace(drawn(scan, mask), plane=plane)


@pytest.fixture(scope="module")
def pictures(patient):
    return sections(patient(geometry="side-fire", volume_ml=50))


def test_two_ellipses_at_two_scales_give_their_ellipsoid_in_either_order():
    views = ellipse("axial", 52, 36), ellipse("sagittal", 44, 36, 0.25)
    gland = psl.combine_views(*views)
    assert gland.volume_ml == pytest.approx(np.pi / 6000 * 52 * 36 * 44, rel=0.04)
    assert gland.diameters_mm == pytest.approx([52, 36, 44], abs=0.6)
    assert np.linalg.det(gland.surface.vertices[gland.surface.triangles]).sum() / 6000 == pytest.approx(
        gland.volume_ml, rel=0.01
    )
    assert gland.volume_range_ml[0] < gland.volume_ml < gland.volume_range_ml[1]
    assert (gland.plane, gland.views, gland.warnings) == (None, views, [])
    assert psl.combine_views(*views[::-1]).volume_ml == gland.volume_ml


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (lambda: ellipse("axial", 44, 36), "one-plane"),
        (lambda: ellipse("sagittal", 44, 18), "unlike-heights"),
        (lambda: replace(ellipse("sagittal", 44, 36), patient_id="B"), "two-patients"),
        (lambda: replace(ellipse("sagittal", 44, 36), area_mm2=0.0), "no-gland"),
        (lambda: replace(ellipse("sagittal", 44, 36), volume_ml=40.0), "not-a-picture"),
    ],
)
def test_pictures_that_are_not_one_glands_two_planes_are_refused(other, code):
    with pytest.raises(psl.Refusal) as refused:
        psl.combine_views(replace(ellipse("axial", 52, 36), patient_id="A"), other())
    assert refused.value.doubt.code == code


def test_unlike_heights_and_a_pictures_own_doubt_are_passed_on():
    axial = replace(ellipse("axial", 52, 36), doubts=(psl.Doubt("unclear", "It is unclear"),))
    alike, unlike = (psl.combine_views(axial, ellipse("sagittal", 44, high)) for high in (36, 26))
    assert alike.warnings == ["In the axial picture: It is unclear."]
    assert [doubt.code for doubt in unlike.doubts] == ["unclear", "unlike-heights"]
    assert np.divide(*unlike.volume_range_ml) < np.divide(*alike.volume_range_ml) - 0.1


def test_an_unsure_outline_leans_on_the_shape_model_and_an_edited_one_does_not():
    axial, long = ellipse("axial", 48, 34), ellipse("sagittal", 64, 34)
    unsure = replace(long, area_range_mm2=(0.7 * long.area_mm2, 1.4 * long.area_mm2))
    sure_ml, unsure_ml, edited_ml = (
        psl.combine_views(axial, each).volume_ml for each in (long, unsure, replace(unsure, edited=True))
    )
    assert unsure_ml < 0.95 * sure_ml
    assert edited_ml == sure_ml


def test_two_bare_pictures_give_the_volume(pictures):
    results = [psl.segment(each.scan) for each in pictures]
    assert [result.plane for result in results] == ["axial", "sagittal"]
    gland = psl.combine_views(*results)
    assert gland.volume_ml == pytest.approx(50, rel=0.15)
    assert gland.volume_range_ml[0] < 50 < gland.volume_range_ml[1]


@pytest.mark.parametrize("layout", ["beside", "above", "regions"])
def test_a_split_screen_gives_both_glands_on_its_own_grid(pictures, layout):
    shape, axis = np.max([each.mask.shape for each in pictures], axis=0) + 6, int(layout != "above")

    def screen(arrays):
        return np.concatenate([np.pad(a, np.stack([[0, 0], shape - a.shape], axis=1)) for a in arrays], axis)

    axial, sagittal = pictures
    scan = replace(axial.scan, pixels=screen([sagittal.scan.pixels, axial.scan.pixels]))
    assert np.allclose(axial.scan.spacing_mm, sagittal.scan.spacing_mm, rtol=0.3)
    if layout == "regions":
        columns = range(shape[1]), range(shape[1], 2 * shape[1])
        regions = [
            Region(c, range(shape[0]), e.scan.index_to_lps)
            for c, e in zip(columns, pictures[::-1], strict=True)
        ]
        scan = replace(scan, regions=tuple(regions))
    found = psl.segment_split_screen(scan)
    assert dice(found[0].mask, screen([0 * sagittal.mask, axial.mask]) > 0) > 0.9
    assert dice(found[1].mask, screen([sagittal.mask, 0 * axial.mask]) > 0) > 0.87


def test_a_single_picture_is_no_split_screen(pictures):
    with pytest.raises(psl.Refusal, match="both an axial and a sagittal"):
        psl.segment_split_screen(pictures[0].scan)
