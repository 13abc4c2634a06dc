"""Model files: plain arrays with a version and a card, and a refusal for anything else."""

import json
import zipfile
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pytest

from ProstateSegmentationLib import Refusal, segment
from ProstateSegmentationLib.arrays import Array
from ProstateSegmentationLib.io import model_file
from ProstateSegmentationLib.io.model_file import BUNDLED_FOLDER, Card, load_model, read_card, save_model
from Testing.io.samples import image, volume


@dataclass(frozen=True)
class Stage:
    weights: Array
    step_mm: float


@dataclass(frozen=True)
class Toy:
    method: ClassVar[str] = "aam"
    card: Card
    stages: tuple[Stage, ...]
    extra: Stage | None = None
    rounds: int = 3


TOY = Toy(
    Card("Größe", "nothing", "2026-01-01", "0"),
    (Stage(np.random.default_rng(0).random((50, 50), np.float32), np.float32(1.5)), Stage(np.arange(3), 2)),
    rounds=5,
)


@pytest.fixture
def path(tmp_path):
    save_model(TOY, tmp_path / "toy.npz")
    return tmp_path / "toy.npz"


def rewritten(path, change):
    with np.load(path, allow_pickle=False) as stored:
        entries = dict(stored)
    header = json.loads(str(entries["header"]))
    change(entries, header)
    np.savez(path, **entries | {"header": json.dumps(header)})
    return path


def test_a_model_comes_back_as_it_was_saved(path):
    loaded = load_model(Toy, path)
    assert (loaded.card, loaded.extra, loaded.rounds) == (TOY.card, None, 5)
    for stage, original in zip(loaded.stages, TOY.stages, strict=True):
        np.testing.assert_array_equal(stage.weights, original.weights, strict=True)
        assert stage.step_mm == original.step_mm
    assert read_card(path) == ("aam", TOY.card)


def test_an_unchanged_file_is_read_once_and_a_changed_one_again(path):
    assert load_model(Toy, path) is load_model(Toy, str(path))
    save_model(replace(TOY, stages=()), path)
    assert load_model(Toy, path).stages == ()


def test_a_field_that_an_older_file_lacks_takes_its_default(path):
    assert load_model(Toy, rewritten(path, lambda _, header: header["model"].pop("rounds"))).rounds == 3


def test_a_newer_format_asks_for_an_update(path):
    rewritten(path, lambda entries, _: entries.update(format_version=model_file.FORMAT_VERSION + 1))
    for read in (read_card, lambda path: load_model(Toy, path)):
        with pytest.raises(Refusal, match=r"newer.*update"):
            read(path)


def test_a_model_of_the_other_method_names_that_method(path):
    with pytest.raises(Refusal, match="for the aam method"):
        segment(volume().scan, method="deformable", model=path)


@pytest.mark.parametrize(
    "change",
    [
        lambda entries, _: entries.pop("format_version"),
        lambda entries, _: entries.pop("model.stages.0.weights"),
        lambda entries, _: entries.update({"model.stages.0.weights": np.array([np.nan])}),
        lambda entries, _: entries.update({"model.stages.0.weights": np.array([{"a": "pickle"}])}),
        lambda entries, _: entries.update({"model.stages.0.weights": np.array(["text"])}),
        lambda _, header: header["model"].pop("stages"),
        lambda _, header: header["model"].update(stages=7),
        lambda _, header: header.update(model=None),
    ],
)
def test_a_model_with_damaged_contents_is_refused(path, change):
    with pytest.raises(Refusal, match="damaged"):
        load_model(Toy, rewritten(path, change))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-10],
        lambda content: content[:4000] + bytes(50) + content[4050:],
        lambda content: b"not a model",
    ],
)
def test_a_truncated_or_corrupt_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(Refusal, match=r"toy\.npz is damaged"):
        load_model(Toy, path)


def test_a_file_that_unpacks_beyond_the_limit_is_refused(path, monkeypatch):
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(200_000))
    monkeypatch.setattr(model_file, "_MAX_BYTES", 100_000)
    with pytest.raises(Refusal, match="damaged"):
        load_model(Toy, path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"no model file at .*gone\.npz"):
        load_model(Toy, tmp_path / "gone.npz")


@pytest.mark.parametrize(("method", "sample"), [("aam", image), ("deformable", volume)])
def test_a_model_whose_arrays_do_not_fit_together_is_refused(tmp_path, method, sample):
    def shorten(entries, _):
        entries.update({name: array[:-1] for name, array in entries.items() if array.ndim == 2})

    (tmp_path / "a.npz").write_bytes((BUNDLED_FOLDER / f"{method}.npz").read_bytes())
    with pytest.raises(Refusal, match="damaged"):
        segment(sample().scan, sample().center_lps, model=rewritten(tmp_path / "a.npz", shorten))


@pytest.mark.parametrize(("method", "sample"), [("aam", image), ("deformable", volume)])
def test_a_model_that_was_saved_with_a_wrong_shape_is_refused(tmp_path, method, sample):
    def shorten(entries, header):
        for name in [name for name in header["shapes"] if name.endswith("weights.0")]:
            entries[name] = entries[name][:-1]
            header["shapes"][name] = entries[name].shape

    (tmp_path / "a.npz").write_bytes((BUNDLED_FOLDER / f"{method}.npz").read_bytes())
    with pytest.raises(Refusal, match=r"a\.npz.*damaged"):
        segment(sample().scan, sample().center_lps, model=rewritten(tmp_path / "a.npz", shorten))
