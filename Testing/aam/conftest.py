"""Simulated scans that the 2D tests share. Their seeds are ones that no training uses."""

from dataclasses import replace

import numpy as np
import pytest

from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.pipeline.plane_fit import Fitter
from ProstateSegmentationLib.simulation import simulate_frame, simulate_volume


@pytest.fixture(scope="session")
def fitter():
    model = load_model(AamModel)
    return Fitter(model, "default", model.default.search)


@pytest.fixture(scope="session")
def frames():
    return [simulate_frame(100_000 + n, pixel_mm=0.35, volume_ml=45, clear=True) for n in range(8)]


@pytest.fixture(scope="session")
def frame(frames):
    return frames[1]


@pytest.fixture(scope="session")
def volume():
    labelled = simulate_volume(
        100_001, geometry="stepper", spacing_mm=(0.6, 0.6, 2.5), volume_ml=45, clear=True
    )
    return replace(labelled, scan=replace(labelled.scan, to_patient=np.eye(3)))
