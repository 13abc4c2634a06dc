"""Models and a training set that release 0.1.0 wrote (see make.py) open whole, with the same glands."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.cases import LabelledScan
from ProstateSegmentationLib.cohort.read import read_cases
from ProstateSegmentationLib.cohort.training_set import add_case
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.io.read import read_raster

HERE = Path(__file__).parent
GLANDS = dict(np.load(HERE / "glands.npz"))


def labelled(name):
    scan = psl.read_scan(HERE / f"{name}.nrrd")
    return LabelledScan(scan, read_raster(HERE / f"{name}-truth.nrrd").array.reshape(scan.pixels.shape) > 0)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("method", "name"), [("deformable", "volume"), ("aam", "image")])
def test_a_model_gives_the_gland_that_it_gave(method, name, preset):
    case = labelled(name)
    result = psl.segment(case.scan, case.center_lps, model=HERE / f"{method}.npz", preset=preset)
    assert f"Released {method} model" in result.model and result.preset == preset
    assert dice(result.mask, GLANDS[f"{method}/{preset}"]) > 0.97


def test_a_training_set_opens_whole_and_grows(tmp_path):
    folder = shutil.copytree(HERE / "training-set", tmp_path / "set")
    cases = {case.name: case for case in read_cases(folder)}
    assert {f"training-set/{name}" for name in cases} == {key for key in GLANDS if "training-set" in key}
    for name, case in cases.items():
        np.testing.assert_array_equal(case.load().mask, GLANDS[f"training-set/{name}"])
    patients = {case.kind: case.patient for case in cases.values()}
    assert patients["volume"] == patients["image"] != patients["cine"]

    image = labelled("image")
    mirrored = psl.scan_from_array(image.scan.pixels[:, ::-1], image.scan.index_to_lps)
    added = add_case(folder, LabelledScan(mirrored, image.mask[:, ::-1]), "P1")
    grown = {case.name: case.patient for case in read_cases(folder)}
    assert grown == {name: case.patient for name, case in cases.items()} | {added: patients["image"]}
