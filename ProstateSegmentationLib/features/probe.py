"""Where the probe is, from the image alone."""

import numpy as np

from ..arrays import Array
from ..frame import Frame

_USUAL_MM = np.array([0.0, 36.0])  # from the gland's centre


def probe_axis(frame: Frame, center: Array) -> Array:
    """Left and posterior position of the probe's axis, in a frame addressed in the patient's axes.

    Speckle and echoes are drawn out across the beam, so the image's gradients point along beams. The axis
    is the point whose beams take up most of the gradients' energy, over a few axial planes.
    """
    steps = np.arange(-40, 40.1, 0.8, dtype=np.float32)
    z, y, x = np.meshgrid(np.arange(-12, 13, 6, dtype=np.float32), steps, steps, indexing="ij")
    echo, seen = frame.sample(np.stack([x, y, z], axis=-1) + center.astype(np.float32))
    slope_y, slope_x = np.gradient(np.where(seen > 0.99, echo, np.nan), axis=(1, 2))
    usable = np.isfinite(slope_x + slope_y)
    slopes, points = np.stack([slope_x, slope_y], axis=-1)[usable], np.stack([x, y], axis=-1)[usable]
    candidates = _USUAL_MM + np.mgrid[-12:13:3, -14:25:3].reshape(2, -1).T
    beams = points[::5] - candidates[:, None].astype(np.float32)
    along = np.sum(beams * slopes[::5], axis=-1) ** 2 / (np.sum(beams * beams, axis=-1) + 1)
    return center[:2] + (candidates[along.sum(axis=1).argmax()] if along.any() else _USUAL_MM)
