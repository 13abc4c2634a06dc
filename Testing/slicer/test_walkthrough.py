"""The end-to-end test, in a process with a display of its own."""

import numpy as np
from PIL import Image

from Testing.slicer import walkthrough


def test_a_real_mouse_loads_segments_and_corrects_with_both_methods(tmp_path):
    assert walkthrough.main(tmp_path) == 0
    for name in ("panel-3d.png", "panel-2d.png"):
        views = np.asarray(Image.open(tmp_path / name).convert("RGB"), int)[:, 440:]
        outline = abs(views - (230, 158, 140)).max(axis=-1) < 12
        assert outline.sum() > 300, f"{name} shows no outline"
