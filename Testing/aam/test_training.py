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
from ProstateSegmentationLib.training import train
from ProstateSegmentationLib.training.image import bundled
from ProstateSegmentationLib.training.image.examples import examples_of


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
        effort=0.15,
        progress=lambda share, _: shares.append(share),
    )
    assert mean_dice(site[3:], model=model) > mean_dice(site[3:]) + 0.02
    assert shares == sorted(shares)
    with pytest.raises(psl.Refusal, match="paper preset"):
        psl.segment(site[0].scan, model=model, preset="paper")


def test_a_model_learns_from_the_cases_alone_and_survives_saving(frames, tmp_path):
    model = train(as_cases(frames), "aam", from_scratch=True, preset="default", effort=0.1)
    save_model(model, tmp_path / "site.npz")
    assert mean_dice(frames, model=tmp_path / "site.npz") == pytest.approx(mean_dice(frames, model=model))
    assert mean_dice(frames, model=model) > 0.88


@pytest.mark.parametrize("texture", [*TEXTURES, "riu2:8:1"])
def test_every_texture_can_be_trained_and_run(frames, texture, tmp_path):
    model = train(
        as_cases(frames[:3]), "aam", from_scratch=True, preset="paper", texture=texture, effort=0.001
    )
    save_model(model, tmp_path / "site.npz")
    assert model.paper.levels[-1].warp.texture == parse_texture(texture)
    assert psl.segment(frames[0].scan, frames[0].center_lps, model=tmp_path / "site.npz").preset == "paper"
    assert mean_dice(frames[:3], model=tmp_path / "site.npz") > 0.8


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


def test_the_recipe_builds_both_presets_from_simulation():
    model = bundled.build(effort=0.001)
    assert model.default.network.weights and model.paper.levels[0].warp.texture.name == "uniform"
    assert "simulated" in model.card.trained_on


def test_the_bundled_file_is_small_and_has_seen_no_real_scan():
    path = BUNDLED_FOLDER / "aam.npz"
    assert path.stat().st_size < 10e6
    assert "simulated" in read_card(path)[1].trained_on
