"""Training, briefly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import rebuild
from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.evaluation.metrics import compare, dice
from ProstateSegmentationLib.io.model_file import BUNDLED_FOLDER, load_model, read_card, save_model
from ProstateSegmentationLib.simulation import simulate_frame
from ProstateSegmentationLib.training import train


def cases_of(scans):
    return [Case(f"case{n}", f"patient{n}", lambda each=each: each) for n, each in enumerate(scans)]


def test_three_cases_teach_a_sites_way_of_drawing(patient, tmp_path):
    *own, other = (
        replace(each, mask=ndimage.binary_erosion(each.mask, iterations=3)) for each in map(patient, range(4))
    )
    shares = []
    model = train(cases_of(own), preset="default", effort=0.3, progress=lambda share, _: shares.append(share))
    save_model(model, tmp_path / "site.npz")
    bundled, adapted = (
        compare(psl.segment(other.scan, other.center_lps, model=choice).mask, other.mask, (1, 1, 1))
        for choice in (None, tmp_path / "site.npz")
    )
    assert adapted.dice > bundled.dice + 0.012
    # Only part of the way: this site's scans look just like the rehearsed ones, which are drawn as before.
    assert abs(adapted.volume_error) < 0.8 * bundled.volume_error
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(psl.Refusal, match="not trained for the paper preset"):
        psl.segment(other.scan, model=model, preset="paper")


def test_the_papers_method_learns_from_the_cases_alone_the_same_each_time(patient):
    cases, labelled = cases_of([patient()]), patient()
    first, second = (
        psl.segment(labelled.scan, model=train(cases, from_scratch=True, preset="paper", effort=0.03))
        for _ in range(2)
    )
    assert first.preset == "paper"
    assert dice(first.mask, labelled.mask) > 0.88
    assert np.array_equal(first.mask, second.mask)


def test_a_2d_case_is_refused():
    with pytest.raises(psl.Refusal, match="case0 is 2D"):
        train(cases_of([simulate_frame(100_000, pixel_mm=0.8)]))


def test_a_few_cases_never_teach_a_detector_however_brief_the_training(patient):
    assert train(cases_of([patient()]), from_scratch=True, preset="default", effort=0.002).detector is None


def test_the_rebuild_command_makes_both_presets_and_the_detector(tmp_path, monkeypatch):
    monkeypatch.setattr("ProstateSegmentationLib.training.volume.train._DETECTOR_PATIENTS", 1)
    rebuild.main(["deformable", "--effort", "0.002", "-o", str(tmp_path / "model.npz")])
    model = load_model(DeformableModel, tmp_path / "model.npz")
    assert [len(model.stages(preset)) for preset in ("default", "paper")] == [3, 5]
    assert not np.array_equal(
        model.detector.network.place, load_model(DeformableModel).detector.network.place
    )


@pytest.mark.parametrize("method", ["aam", "deformable"])
def test_a_bundled_model_is_small_and_has_seen_simulation_only(method):
    path = BUNDLED_FOLDER / f"{method}.npz"
    assert path.stat().st_size <= 10e6
    assert "simulated scans" in read_card(path)[1].trained_on
    assert "starting from" not in read_card(path)[1].trained_on


def test_adapting_the_paper_preset_adds_to_the_bundled_machines(patient):
    bundled = load_model(DeformableModel).paper.texture
    adapted = train(cases_of([patient()]), preset="paper", effort=0.03).paper.texture
    samples = np.random.default_rng(0).standard_normal((200, len(bundled.mean)), np.float32) / 2
    before, after = (cue.machines[0].decision(samples) for cue in (bundled, adapted))
    assert 0.01 < np.std(after - before) < 0.25 * before.std()


def test_rebuilding_one_preset_keeps_the_other(tmp_path):
    rebuild.main(["deformable", "--preset", "paper", "--effort", "0.002", "-o", str(tmp_path / "model.npz")])
    model, bundled = load_model(DeformableModel, tmp_path / "model.npz"), load_model(DeformableModel)
    assert np.array_equal(model.profiles[0].network.weights[0], bundled.profiles[0].network.weights[0])
    assert not np.array_equal(model.paper.texture.mean, bundled.paper.texture.mean)
