"""What each of the default's improvements is worth, by leaving it out."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.aam.textures import INTENSITY
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.training.image.regression import train_cascade, untrained_network
from ProstateSegmentationLib.training.image.settings import FROM_SCRATCH, CascadeSettings
from ProstateSegmentationLib.training.image.supply import Source

from ..markdown import header, line
from ..samples import DEGRADATIONS, column, score
from .samples import quiet, real_slices, real_third, simulated_examples, simulated_frames

_SHORT = 2500  # steps, so that the table takes minutes


def row(name, **options):
    def mean_dice(frames, off_mm=0):
        shifts = off_mm * np.exp(2.4j * np.arange(len(frames)))
        pairs = zip(frames, shifts, strict=True)
        return column([score(each, (z.real, z.imag), **options) for each, z in pairs]).mean()

    real, simulated = real_slices(), simulated_frames()
    degraded = [degrade(each) for degrade in DEGRADATIONS.values() for each in real]
    off, base = (mean_dice(4 * real, 10), mean_dice(simulated, 10)), mean_dice(list(real_third(2)))
    line(name, *map(mean_dice, (real, degraded, simulated)), *off, base)


def retrained(**changes):
    rng, settings = np.random.default_rng(0), CascadeSettings(**changes)
    network, sources = untrained_network(rng, settings), [Source(simulated_examples())]
    cascade = train_cascade(sources, network, settings, _SHORT, FROM_SCRATCH.rate, rng, quiet)
    return replace(load_model(AamModel), default=cascade)


if __name__ == "__main__":
    bundled = load_model(AamModel)
    header(
        "Dice",
        "real",
        "real, degraded",
        "simulated",
        "real, 10 mm off",
        "simulated, 10 mm off",
        "real, upper third",
    )
    row("mean contour at the click", blind=True)
    row("paper preset", preset="paper")
    row("default")
    for name, change in {
        "with one level": {"zooms": bundled.default.zooms[:1]},
        "with three levels": {"zooms": bundled.default.zooms[:3]},
        "without the second search": {"again_mm": np.inf},
    }.items():
        row(name, model=replace(bundled, default=replace(bundled.default, **change)))
    for name, constant, value in (
        ("starting at the mean size", "_SIZE", 1),
        ("without the small start", "_SMALLER", 0),
    ):
        with patch(f"{AamModel.__module__}.{constant}", value):
            row(name)
    row("default, trained briefly", model=retrained())
    row("the same without LBP", model=retrained(texture=INTENSITY))
    row("the same without augmentation", model=retrained(augment=False))
