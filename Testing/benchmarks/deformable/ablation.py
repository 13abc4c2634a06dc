"""What each part of the 3D search is worth, with the bundled model's weights."""

import time
from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.deformable.examples import Example
from ProstateSegmentationLib.deformable.fit import fit
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.star import LEVEL

from ..markdown import header, line
from ..samples import DEGRADATIONS
from .accuracy import all_simulated, real_scans

_CLICK_MM = np.array([3.0, -3, 2.65])  # 5 mm from the centroid


def overlap(example, star):
    """Dice along the star's rays, which spares a mask."""
    found, true = star.cone_volumes, example.truth(star.center, LEVEL).cone_volumes
    return 2 * np.minimum(found, true).sum() / (found.sum() + true.sum())


def searches(model):
    paper, default, prior = model.stages("paper"), model.stages("default"), model.prior
    return {
        "mean gland": (prior, []),
        "paper: Zernike edges": (prior, paper[:2]),
        "paper: and texture": (prior, paper),
        "default: low resolution": (prior, default[:1]),
        "default: and middle": (prior, default[:2]),
        "**default: and high**": (prior, default),
        "default, with the low resolution run once": (
            prior,
            [default[0]._replace(iterations=1), *default[1:]],
        ),
        "default, shape modes alone": (replace(prior, flex=prior.flex[:0]), default),
        "default, then the paper's texture": (prior, [*default, paper[2]]),
    }


if __name__ == "__main__":
    changed = [change(each) for each in real_scans() for change in DEGRADATIONS.values()]
    groups = {"real": real_scans(), "real, changed": changed, "simulated": all_simulated()[::2]}
    examples = [[Example.load(Case("", "", lambda e=e: e)) for e in scans] for scans in groups.values()]
    header("search, from a click 5 mm off", *groups, "CPU, ms")
    for name, (prior, stages) in searches(load_model(DeformableModel)).items():
        start = time.process_time()
        stars = [[fit(each.frame, _CLICK_MM, prior, stages) for each in group] for group in examples]
        cpu_ms = 1000 * (time.process_time() - start) / sum(map(len, examples))
        line(
            name,
            *(np.mean(list(map(overlap, *pair))) for pair in zip(examples, stars, strict=True)),
            round(cpu_ms),
        )
