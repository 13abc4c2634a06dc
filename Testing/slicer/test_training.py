"""The training set, and Train in a process of its own."""

import os
import re
import sys
from functools import partial

import numpy as np
import pytest
import slicer

import ProstateSegmentationLib as psl
from ProstateSegmentationLib import simulation
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.training.image.examples import examples_of
from Testing.slicer import scenes
from Testing.slicer.scenes import center, frame_case, volume_case


@pytest.fixture
def folder(user, tmp_path, monkeypatch):
    """The panel's training set. Training is short, and has only the packages that Slicer bundles."""
    blocked = tmp_path / "blocked"
    blocked.mkdir()
    for package in ("sklearn", "skimage", "matplotlib", "tqdm"):
        (blocked / f"{package}.py").write_text(f"raise ModuleNotFoundError('Slicer has no {package}')")
    monkeypatch.setenv("PYTHONPATH", str(blocked))
    train = user.panel.logic.train
    monkeypatch.setattr(user.panel.logic, "train", lambda *given: train(*given, "--effort", "0.02"))
    user.press("trainingFolderButton", tmp_path / "Übung")
    return tmp_path / "Übung"


def add_corrected(user, labelled, patient=""):
    volume = user.choose(user.panel.logic.addScan(labelled.scan))
    user.click(center(labelled))
    scenes.paint(user.node("segmentation"), volume, labelled.mask.reshape(-1, *labelled.mask.shape[-2:]))
    user.type("patientEdit", patient)
    user.press("addCaseButton")


@pytest.mark.parametrize("plane", ["axial", "sagittal"])
def test_a_picture_is_learned_in_its_own_plane(user, folder, plane):
    add_corrected(user, simulation.simulate_frame(100_001, plane=plane, pixel_mm=0.5, clear=True))
    (case,) = read_cases(folder, "aam")
    (example,) = examples_of(case.load(), 1, np.random.default_rng(0))
    assert example.view.name.lower() == plane


def test_the_corrected_outline_is_what_is_stored(user, folder):
    add_corrected(user, frame_case(), "P1")
    (case,) = read_cases(folder, "aam")
    assert case.load().mask.sum() == frame_case().mask.sum()
    assert "Cases: 1." in user.reads("trainingSetLabel")
    user.choose(user.panel.logic.addScan(frame_case().scan))
    assert user.ui.patientEdit.text == "" and not user.ui.addCaseButton.enabled


@pytest.mark.parametrize("method", ["aam", "deformable"])
def test_train_offers_a_scored_model_that_is_then_used(host, user, folder, method):
    frame = partial(simulation.simulate_frame, pixel_mm=0.5, clear=True)
    for patient in (0, 1):
        add_corrected(user, frame(scenes.SEED + patient) if method == "aam" else volume_case(patient))
    user.press("trainButton", settle=False)
    host.wait(lambda: user.ui.trainingBar.visible)
    host.wait(lambda: not user.panel.training.running, seconds=600)
    user.settle()
    assert user.reads("noticeLabel") is None
    assert "(cross-validated), bundled model 0." in user.reads("trainingResultLabel")
    assert method == "aam" or re.search(
        r"Base: 0\..*\nMid-gland: 0\..*\nApex: 0\.", user.reads("trainingResultLabel")
    )

    user.press("useTrainedButton")
    user.choose(user.panel.logic.addScan((frame_case() if method == "aam" else volume_case()).scan))
    user.press("findButton")
    assert '"model": "Site model' in user.node("segmentation").GetAttribute("ProstateSegmentation.Record")
    user.press("bundledModelButton")
    assert "Site model" not in user.node("segmentation").GetAttribute("ProstateSegmentation.Record")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Slicer's launcher is a shell script")
def test_cancel_ends_the_process_behind_slicers_launcher(host, user, folder, tmp_path, monkeypatch):
    add_corrected(user, frame_case())
    launcher, alive = tmp_path / "PythonSlicer", tmp_path / "alive"
    os.mkfifo(alive)
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@" 3>"{alive}"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    user.press("trainButton")
    with alive.open() as held_by_the_child:
        user.press("cancelTrainingButton")
        held_by_the_child.read()  # ends when the child does
    assert "cancelled" in user.reads("trainingResultLabel") and user.ui.trainButton.enabled
    assert not list(folder.rglob("*.npz"))


def test_a_refusal_of_the_training_process_comes_back_as_one(logic, tmp_path):
    with pytest.raises(psl.Refusal, match="nowhere"):
        logic.train(tmp_path / "nowhere", "aam").wait()


def test_packages_are_asked_for_only_to_train_the_published_method(user, folder, monkeypatch):
    monkeypatch.setattr(slicer.packaging, "absent", {"scikit-learn", "scikit-image"})
    monkeypatch.setattr(slicer.packaging, "asked", [])
    add_corrected(user, volume_case())
    user.press("trainButton")
    user.press("cancelTrainingButton")
    assert not slicer.packaging.asked
    user.pick("methodBox", 3)
    user.press("trainButton")
    assert slicer.packaging.asked == ["scikit-learn"] and not user.panel.training.running
    assert "allow it to be installed" in user.reads("noticeLabel")
