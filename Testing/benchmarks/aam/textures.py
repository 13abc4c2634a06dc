"""Table 1 of Ghose et al.: the paper's model with each texture, on the real mid-gland slices."""

from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.aam.model import AamModel
from ProstateSegmentationLib.aam.textures import TEXTURES, parse_texture
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.training.image.appearance import train_paper
from ProstateSegmentationLib.training.image.examples import examples_of
from ProstateSegmentationLib.training.image.settings import PaperSettings
from ProstateSegmentationLib.training.image.supply import Source

from ..markdown import header, line
from ..samples import MEASURES, real_cases, score
from .samples import eight_measures, quiet, simulated_examples, slices_of


def paper_model(examples, **settings):
    """The bundled model with another paper preset."""
    paper = train_paper([Source(examples)], PaperSettings(**settings), np.random.default_rng(0), quiet)
    return replace(load_model(AamModel), paper=paper)


def mid_gland_examples(cases):
    """The paper trains on mid-gland images alone: here, the slices with at least 85 % of the largest area."""
    for case in cases:
        labelled = case.load()
        areas = labelled.mask.sum(axis=(1, 2), keepdims=True)
        yield from examples_of(
            replace(labelled, mask=labelled.mask & (areas >= 0.85 * areas.max())),
            48,
            np.random.default_rng(0),
        )


def table(title, folds):
    header(title, *(name for name, _ in MEASURES.values()))
    for name in TEXTURES:
        rows = []
        for examples, testing in folds:
            model = paper_model(examples, texture=parse_texture(name))
            rows += [score(each, model=model, preset="paper") for each in slices_of(testing)]
        line(name, *eight_measures(rows))


if __name__ == "__main__":
    table("trained on simulation", [(simulated_examples(), real_cases())])
    folds = patient_folds(real_cases(), len(real_cases()))
    table(
        "leave one patient out", [(list(mid_gland_examples(fold.training)), fold.testing) for fold in folds]
    )
