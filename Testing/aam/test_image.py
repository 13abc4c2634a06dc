from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.aam.learned.strips import strips, with_mirror_images
from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.aam.picture import Picture
from ProstateSegmentationLib.aam.textures import INTENSITY
from ProstateSegmentationLib.arrays import homogeneous
from ProstateSegmentationLib.doubts import TURNED
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.pipeline.planes import Planes
from ProstateSegmentationLib.shape.contour import area, as_contour, mirrored
from ProstateSegmentationLib.simulation import simulate_frame
from ProstateSegmentationLib.simulation.annotations import annotation_mask
from Testing.benchmarks.aam.samples import blind_dice, rearranged
from Testing.benchmarks.samples import column, score


def fitted(labelled, **options):
    return psl.segment(labelled.scan, labelled.center_lps, **options)


def test_a_click_gives_the_gland_without_warnings(frames):
    rows = [score(each) for each in frames]
    assert column(rows).mean() > max(0.94, blind_dice(frames), blind_dice(frames, preset="paper"))
    assert sum(bool(row["warnings"]) for row in rows) <= 1


@pytest.mark.parametrize("volume_ml", [25, 90])
def test_the_paper_preset_is_another_fit_and_beats_its_own_start(volume_ml):
    frames = [simulate_frame(100_000 + n, pixel_mm=0.6, volume_ml=volume_ml, clear=True) for n in range(4)]
    rows = [score(each, preset="paper") for each in frames]
    assert {row["result"].preset for row in rows} == {"paper"}
    assert column(rows).mean() > blind_dice(frames, preset="paper") + 0.07
    assert not np.array_equal(rows[0]["result"].mask, fitted(frames[0]).mask)


def test_contour_area_and_diameters_describe_the_mask(frame):
    result = fitted(frame)
    vertices, (rows, columns) = result.surface.vertices, np.nonzero(result.mask)
    assert np.array_equal(vertices[0], vertices[-1])
    assert len(result.surface.triangles) == 0
    assert result.volume_ml is None
    assert result.area_mm2 == pytest.approx(len(rows) * 0.35**2)
    assert result.area_mm2 == pytest.approx(abs(area(as_contour(vertices))), rel=0.005)
    assert result.diameters_mm[0] == pytest.approx(0.35 * np.ptp(columns), abs=1.5)
    assert 0.8 < result.diameters_mm[1] / (0.35 * np.ptp(rows)) < 1.02


def test_the_same_input_gives_the_same_output(frame):
    assert np.array_equal(fitted(frame).surface.vertices, fitted(frame).surface.vertices)


def test_a_click_5_mm_off_or_none_finds_the_same_gland(frames):
    for shift in (np.array([3, -4, 0]), None):
        moved = [
            psl.segment(each.scan, None if shift is None else each.center_lps + shift) for each in frames
        ]
        assert (
            np.mean([dice(other.mask, fitted(each).mask) for other, each in zip(moved, frames, strict=True)])
            > 0.97
        )


def test_the_result_does_not_depend_on_pixel_size():
    frames = [simulate_frame(100_001, pixel_mm=mm, volume_ml=40, clear=True) for mm in (0.1, 0.2, 0.8)]
    assert np.ptp([dice(fitted(each).mask, each.mask) for each in frames]) < 0.02


def test_oblong_pixels_give_the_same_gland(frame):
    squeezed = rearranged(frame, lambda array: array[::2])
    scan = replace(squeezed.scan, index_to_lps=np.diag([0.35, 0.7, 1, 1]))
    assert dice(psl.segment(scan, frame.center_lps).mask, fitted(frame).mask[::2]) > 0.97


@pytest.mark.parametrize("change", [np.flipud, np.fliplr, np.flip])
def test_a_mirrored_picture_or_one_with_the_probe_at_the_top_is_ordinary(frames, change):
    for each in frames[:4]:
        plain, other = fitted(each), fitted(rearranged(each, change))
        assert dice(change(other.mask), plain.mask) > 0.995
        assert other.warnings == plain.warnings


def test_the_probe_at_the_top_is_seen_without_a_click(frame):
    assert dice(psl.segment(rearranged(frame, np.flipud).scan).mask[::-1], fitted(frame).mask) > 0.96


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_picture_on_its_side_is_turned_and_the_user_told(frame, quarters):
    plain, result = fitted(frame), fitted(rearranged(frame, lambda array: np.rot90(array, quarters)))
    assert dice(np.rot90(result.mask, -quarters), plain.mask) > 0.995
    assert result.diameters_mm == pytest.approx(plain.diameters_mm, abs=0.1)
    assert TURNED in result.doubts


@pytest.mark.parametrize("seed", range(6))
def test_any_pose_in_the_header_gives_the_same_gland_where_the_header_puts_it(frame, seed):
    pose = homogeneous(Rotation.random(rng=seed).as_matrix(), (40, -7, 13))
    plain = fitted(frame)
    result = fitted(replace(frame, scan=replace(frame.scan, index_to_lps=pose @ frame.scan.index_to_lps)))
    assert dice(result.mask, plain.mask) > 0.995
    assert result.warnings == plain.warnings
    assert result.calipers_lps.mean(axis=1)[0] == pytest.approx(
        (pose @ [*plain.calipers_lps[0].mean(axis=0), 1])[:3], abs=0.1
    )


def test_text_and_calipers_leave_the_gland_as_it_was(frames):
    agreement = []
    for n, each in enumerate(frames):
        marked = np.where(annotation_mask(np.random.default_rng(n), each.mask, 0.35), 255, each.scan.pixels)
        agreement.append(
            dice(psl.segment(replace(each.scan, pixels=marked), each.center_lps).mask, fitted(each).mask)
        )
    assert np.mean(agreement) > 0.97


def test_mirrored_inputs_are_those_of_the_mirrored_picture(frame):
    picture = Planes.of(frame.scan).picture(0)
    contour = (load_model(AamModel).default.shapes.mean * (1 + 0.1j) + complex(*frame.center_lps[:2]))[None]
    reflected = Picture(picture.frame.moved(np.diag([-1.0, 1, 1])))
    expected = strips([reflected], mirrored(contour), 1.0, INTENSITY)
    assert with_mirror_images(strips([picture], contour, 1.0, INTENSITY))[1:] == pytest.approx(
        expected, abs=0.01
    )


def test_a_fit_that_ends_far_from_its_click_is_repeated_from_its_own_centre(frame, fitter):
    picture, click = Planes.of(frame.scan).picture(0), complex(*frame.center_lps[:2]) + 13
    once = replace(fitter.search, again_mm=np.inf)
    expected = once.from_click(picture, once.from_click(picture, click).mean())
    assert fitter.search.from_click(picture, click) == pytest.approx(expected)


def test_text_beside_the_fan_is_masked_out_and_a_hole_in_it_is_not():
    pixels = np.zeros((120, 160))
    pixels[20:100, 20:100] = pixels[50:60, 130:145] = 1
    pixels *= np.random.default_rng(0).uniform(50, 255, pixels.shape)
    pixels[55:65, 55:65] = 0
    levels = Planes.of(psl.Scan(pixels, np.diag([0.8, 0.8, 1, 1]), "image")).picture(0).frame.levels
    assert levels[55:65, 55:65].all() and not levels[:, 120:].any()
