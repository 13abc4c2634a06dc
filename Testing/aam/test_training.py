from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.aam.learned.quality import Content
from ProstateSegmentationLib.aam.textures import TEXTURES, parse_texture
from ProstateSegmentationLib.cases import Case, LabelledScan
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.model_file import BUNDLED_FOLDER, read_card, save_model
from ProstateSegmentationLib.shape.contour import normals
from ProstateSegmentationLib.simulation import simulate_frame
from ProstateSegmentationLib.training import train
from ProstateSegmentationLib.training.image.bundled import simulated_2d_cases
from ProstateSegmentationLib.training.image.examples import examples_of
from ProstateSegmentationLib.training.image.supply import Source, Supply
from Testing.benchmarks.aam.samples import blind_dice, rearranged


def as_cases(labelled):
    return [Case(f"case{n}", f"patient{n}", partial(labelled.__getitem__, n)) for n in range(len(labelled))]


def mean_dice(labelled, **options):
    return np.mean(
        [dice(psl.segment(each.scan, each.center_lps, **options).mask, each.mask) for each in labelled]
    )


def test_three_cases_teach_a_sites_way_of_drawing_even_with_the_probe_at_the_top(frames):
    site = [
        LabelledScan(
            replace(each.scan, pixels=each.scan.pixels[::-1]),
            ndimage.binary_erosion(each.mask[::-1], iterations=7),
        )
        for each in frames
    ]
    shares = []
    model = train(
        as_cases(site[:3]),
        "aam",
        preset="default",
        effort=0.1,
        progress=lambda share, _: shares.append(share),
    )
    assert mean_dice(site[3:], model=model) > mean_dice(site[3:]) + 0.02
    assert shares == sorted(shares)
    with pytest.raises(psl.Refusal, match="paper preset"):
        psl.segment(site[0].scan, model=model, preset="paper")


def test_a_model_learns_from_the_cases_alone_and_survives_saving(frames, tmp_path):
    model = train(as_cases(frames), "aam", from_scratch=True, preset="default", effort=0.035)
    save_model(model, tmp_path / "site.npz")
    assert mean_dice(frames, model=tmp_path / "site.npz") == pytest.approx(mean_dice(frames, model=model))
    assert mean_dice(frames, model=model) > blind_dice(frames, model=model) + 0.02


@pytest.mark.parametrize("texture", TEXTURES)
def test_every_texture_can_be_trained_and_run(frames, texture, tmp_path):
    model = train(
        as_cases(frames[:3]), "aam", from_scratch=True, preset="paper", texture=texture, effort=0.001
    )
    save_model(model, tmp_path / "site.npz")
    assert model.paper.levels[-1].warp.texture == parse_texture(texture)
    assert psl.segment(frames[0].scan, frames[0].center_lps, model=tmp_path / "site.npz").preset == "paper"
    assert mean_dice(frames[:3], model=model) > blind_dice(frames[:3], model=model) + 0.02


def test_adapting_can_add_a_texture_without_losing_what_was_learned(frames):
    model = train(as_cases(frames[:1]), "aam", preset="default", texture="riu2:8:2", effort=0.005)
    assert model.default.texture.name == "riu2"
    assert mean_dice(frames, model=model) > mean_dice(frames) - 0.02


def test_one_image_is_enough_to_train_on(frame):
    assert (
        mean_dice(
            [frame], model=train(as_cases([frame]), "aam", from_scratch=True, preset="paper", effort=0.001)
        )
        > 0.9
    )


def test_a_whole_volume_teaches_absence_but_a_few_drawn_slices_do_not(volume):
    def views(mask):
        return {
            example.view for example in examples_of(replace(volume, mask=mask), 14, np.random.default_rng(0))
        }

    k = round(volume.scan.ijk(volume.center_lps)[2])
    assert views(volume.mask) == {Content.AXIAL, Content.NO_GLAND}
    assert views(volume.mask & np.isin(np.arange(len(volume.mask)), [k - 3, k, k + 3])[:, None, None]) == {
        Content.AXIAL
    }


def test_labels_too_small_to_be_a_gland_are_refused(frame):
    speck = np.zeros_like(frame.mask)
    speck[50:53, 50:53] = True
    with pytest.raises(psl.Refusal, match="labelled gland"):
        train(as_cases([replace(frame, mask=speck)]), "aam")


def test_the_recipe_shows_both_planes_and_their_absence():
    rng = np.random.default_rng(0)
    examples = [each for case in simulated_2d_cases(3) for each in examples_of(case.load(), 14, rng)]
    assert {each.view for each in examples} == {Content.AXIAL, Content.SAGITTAL, Content.NO_GLAND}
    assert {each.base_left for each in examples if each.view == Content.SAGITTAL} == {1}


def test_a_sites_bare_sagittal_picture_is_learned_as_one():
    picture = rearranged(simulate_frame(100_001, plane="sagittal", pixel_mm=0.5, clear=True), np.flip)
    (example,) = examples_of(picture, 14, np.random.default_rng(0))
    assert example.view == Content.SAGITTAL and example.base_left < 0.5


def test_a_warped_picture_keeps_its_contour_and_its_base():
    rng = np.random.default_rng(0)
    labelled = simulate_frame(100_001, plane="sagittal", pixel_mm=0.8, clear=True)
    ramp = np.linspace(250, 150, labelled.mask.shape[1])  # brightest at the base
    pixels = 20 + labelled.mask * ramp + rng.uniform(0, 9, labelled.mask.shape)
    drawn = replace(labelled, scan=replace(labelled.scan, pixels=pixels, to_patient=np.eye(3)))
    example = replace(next(examples_of(drawn, 1, rng)), view=Content.SAGITTAL, base_left=1.0)
    supply = Supply([Source([example])], {Content.SAGITTAL: 1}, rng, lambda example, _: example)
    for picture, contour, _, base_left in (supply.draw() for _ in range(20)):
        inner, outer = (picture.sample(contour + mm * normals(contour))[0] for mm in (-1.5, 1.5))
        assert inner.min() > 0.4 > outer.max()
        assert (inner[contour.real < 0].mean() > inner[contour.real > 0].mean()) == base_left


def test_the_bundled_file_is_small_and_has_seen_no_real_scan():
    path = BUNDLED_FOLDER / "aam.npz"
    assert path.stat().st_size < 10e6
    assert "simulated" in read_card(path)[1].trained_on
