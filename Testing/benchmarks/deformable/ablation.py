"""What each part of the 3D search is worth, with the bundled model's weights."""

import time
from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.deformable.fit import Stage, fit
from ProstateSegmentationLib.deformable.learned.profile_cue import ProfileCue
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.star import LEVEL
from ProstateSegmentationLib.training.volume.examples import Example

from ..markdown import header, line
from ..samples import DEGRADATIONS
from .accuracy import all_simulated, real_scans

_WAY = np.array([0.6, -0.6, 0.53])  # from the centroid to the click


def overlap(example, star):
    """Dice along the star's rays, which spares a mask."""
    found, true = star.cone_volumes, example.truth(star.center, LEVEL).cone_volumes
    return 2 * np.minimum(found, true).sum() / (found.sum() + true.sum())


def volume_error(example, star):
    return star.cone_volumes.sum() / example.truth(star.center, LEVEL).cone_volumes.sum() - 1


class MeanRadiusCue(ProfileCue):
    def evidence(self, radii, chances):
        return super().evidence(radii, chances)._replace(radii=radii + chances @ self.bins_mm)


def searches(model):
    paper, default, prior = model.stages("paper"), model.stages("default"), model.prior
    low, middle, _ = default
    by_mean = replace(model, profiles=tuple(MeanRadiusCue(**vars(cue)) for cue in model.profiles))
    return {
        "mean gland": (prior, []),
        "paper: Zernike edges": (prior, paper[:2]),
        "paper: and texture": (prior, paper),
        "default: low resolution": (prior, [low]),
        "default: and middle": (prior, [low, middle]),
        "**default: and high**": (prior, default),
        "low resolution only once": (prior, [low._replace(iterations=1), *default[1:]]),
        "high not averaged with middle": (prior, [low, middle, Stage(model.profiles[2], 1)]),
        "mean radius, not expected volume": (prior, by_mean.stages("default")),
        "shape modes alone": (replace(prior, flex=prior.flex[:0]), default),
        "then the paper's texture": (prior, [*default, paper[2]]),
    }


if __name__ == "__main__":
    changed = [change(each) for each in real_scans() for change in DEGRADATIONS.values()]
    real, changed, simulated = (
        [Example.load(Case("", "", lambda each=each: each)) for each in scans]
        for scans in (real_scans(), changed, all_simulated()[::2])
    )
    columns = {
        "real": (real, 5, overlap),
        "its volume error": (real, 5, volume_error),
        "real, changed": (changed, 5, overlap),
        "the same, click 14 mm off": (changed, 14, overlap),
        "simulated": (simulated, 5, overlap),
    }
    header("search, from a click 5 mm off", *columns, "CPU, ms")
    for name, (prior, stages) in searches(load_model(DeformableModel)).items():
        start = time.process_time()
        cells = [
            np.mean([measure(each, fit(each.frame, off_mm * _WAY, prior, stages)) for each in examples])
            for examples, off_mm, measure in columns.values()
        ]
        fits = sum(len(examples) for examples, *_ in columns.values())
        line(name, *cells, round(1000 * (time.process_time() - start) / fits))
