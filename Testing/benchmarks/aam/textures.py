"""Table 1 of Ghose et al.: the paper's model with each texture, leaving one real patient out."""

from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.aam.textures import parse_texture
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.training.image.appearance import train_paper
from ProstateSegmentationLib.training.image.examples import examples_of
from ProstateSegmentationLib.training.image.settings import PaperSettings
from ProstateSegmentationLib.training.image.supply import Source

from ..markdown import header, line
from ..samples import MEASURES, column, real_cases, score
from .samples import slices_of

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    examples = {case.name: list(examples_of(case.load(), 20, rng)) for case in real_cases()}
    header("texture", *(name for name, _ in MEASURES.values()))
    for texture in ("intensity", "lbp", "uniform", "riu2"):
        rows = []
        for fold in patient_folds(real_cases(), len(real_cases())):
            source = Source([each for case in fold.training for each in examples[case.name]])
            paper = train_paper([source], PaperSettings(parse_texture(texture)), rng, lambda *_: None)
            model = replace(load_model(AamModel), paper=paper)
            rows += [score(each, model=model, preset="paper") for each in slices_of(fold.testing)]
        dice, *cells = (f"{np.nanmean(column(rows, name)):{form}}" for name, (_, form) in MEASURES.items())
        line(texture, f"{dice} ± {column(rows).std():.3f}", *cells)
