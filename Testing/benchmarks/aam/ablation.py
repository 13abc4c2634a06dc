"""What two departures from Ghose et al. are worth: trained on simulated frames, scored on real mid-gland."""

from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.aam.textures import parse_texture
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.training.image.appearance import train_paper
from ProstateSegmentationLib.training.image.bundled import simulated_2d_cases
from ProstateSegmentationLib.training.image.examples import gather
from ProstateSegmentationLib.training.image.settings import PaperSettings
from ProstateSegmentationLib.training.image.supply import Source

from ..markdown import header, line
from ..samples import column, score
from .samples import blind_dice, real_pictures

if __name__ == "__main__":
    source = Source(gather(simulated_2d_cases(200, volumes=False), np.random.default_rng(0), lambda *_: None))
    header("paper preset", "Dice", "its start")
    for name, settings in {
        "as bundled": PaperSettings(),
        "without the margin": PaperSettings(margin=0.0),
        "with uniform LBP": PaperSettings(parse_texture("uniform")),
    }.items():
        paper = train_paper([source], settings, np.random.default_rng(0), lambda *_: None)
        options = {"model": replace(load_model(AamModel), paper=paper), "preset": "paper"}
        line(
            name,
            column([score(each, **options) for each in real_pictures()]).mean(),
            blind_dice(real_pictures(), **options),
        )
