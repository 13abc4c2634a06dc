"""The end-to-end tests, each in a process with a display of its own."""

import numpy as np
import pytest
from PIL import Image

from Testing.slicer import walkthrough


@pytest.mark.parametrize("walk", [name for name in walkthrough.WALKS if name != "self_test"])
def test_a_real_mouse_does_the_job(walk, tmp_path):
    assert walkthrough.run([walk], tmp_path) == 0
    pictures = [np.asarray(Image.open(path).convert("RGB"), int) for path in tmp_path.glob("*.png")]
    outlines = [(abs(picture[:, 450:] - (230, 158, 140)).max(axis=-1) < 12).sum() for picture in pictures]
    assert max(outlines) > 300, "the views show no outline"
