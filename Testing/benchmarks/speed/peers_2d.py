"""Our 2D method and menpofit's, on the same 538x418 frames from the same clicks."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.draw import polygon2mask

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice
from ProstateSegmentationLib.simulation import simulate_frame

from .tasks import MENPOFIT, OURS
from .timing import Timing, time_call

_PIXEL_MM, _SIZE = 0.18, (538, 418)
_TESTING, _TRAINING = 10, 60  # frames; the paper's model learned from 60
_COARSER = 2  # menpofit shrinks its training images anyway
_LANDMARKS = 32


def time_tools(folder, seed, menpofit_python):
    """For each tool, its median timing and its mean Dice."""
    frame = partial(simulate_frame, geometry="side-fire", clear=True)
    testing = [frame(seed + n, pixel_mm=_PIXEL_MM, size=_SIZE) for n in range(_TESTING)]
    clicks = [each.center_lps for each in testing]
    fits = [
        time_call(partial(psl.segment, each.scan, click)) for each, click in zip(testing, clicks, strict=True)
    ]
    found = {OURS: (sorted(timing for timing, _ in fits)[len(fits) // 2], [fit.mask for _, fit in fits])}
    if menpofit_python:
        size = [count // _COARSER for count in _SIZE]
        training = [frame(n, pixel_mm=_COARSER * _PIXEL_MM, size=size) for n in range(_TRAINING)]
        found[MENPOFIT] = _menpofit(menpofit_python, folder, training, testing)
    return {
        name: (
            timing,
            np.mean([dice(mask, each.mask) for mask, each in zip(masks, testing, strict=True)]).item(),
        )
        for name, (timing, masks) in found.items()
    }


def _menpofit(python, folder, training, testing):
    landmarks = np.array([_landmarks(each.mask) for each in training])
    centres = np.array([ndimage.center_of_mass(each.mask) for each in training])
    mean_shape = _COARSER * (landmarks - centres[:, None]).mean(axis=0)
    source, target = folder / "frames.npz", folder / "contours.npz"
    np.savez(
        source,
        training=[each.scan.pixels for each in training],
        landmarks=landmarks,
        testing=[each.scan.pixels for each in testing],
        starts=[mean_shape + ndimage.center_of_mass(each.mask) for each in testing],
    )
    script = Path(__file__).with_name("menpofit_aam.py")
    subprocess.run(
        [python, "-I", "-W", "ignore", script, source, target], check=True, stdout=subprocess.DEVNULL
    )
    with np.load(target) as fitted:
        masks = [polygon2mask(_SIZE[::-1], contour) for contour in fitted["contours"]]
        return Timing(np.median(fitted["seconds"]).item()), masks


def _landmarks(mask):
    """Where evenly spread rays from the centroid last meet the gland, as (row, column)."""
    angles = np.linspace(0, 2 * np.pi, _LANDMARKS, endpoint=False)
    steps = np.arange(0, max(mask.shape), 0.5)
    rays = (
        ndimage.center_of_mass(mask)
        + steps[:, None] * np.stack([np.sin(angles), np.cos(angles)], axis=1)[:, None]
    )
    inside = ndimage.map_coordinates(mask.astype(float), np.moveaxis(rays, -1, 0), order=1) > 0.5
    return rays[np.arange(_LANDMARKS), (inside * steps).argmax(axis=1)]
