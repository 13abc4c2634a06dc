"""Zhan and Shen's experiment on reducing support vectors, and their claim of speed."""

import time
from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.deformable.fit import Stage, fit
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.deformable.paper.texture_cue import sub_surface_of_rays
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.star import LEVEL
from ProstateSegmentationLib.simulation import simulated_cases
from ProstateSegmentationLib.training.volume.examples import Example
from ProstateSegmentationLib.training.volume.paper import (
    EXCLUDED_SHARE,
    SAMPLES_PER_MACHINE,
    texture_cue,
    tissue_samples,
)
from ProstateSegmentationLib.training.volume.svm_reduction import Reduction

from ..markdown import header, line
from ..samples import real_cases

SHARES = (0.5, 0.9)
_TRAINING, _TESTING = 18105, 3621  # the paper's counts of samples
_ORIGIN = np.zeros(3)


def trained(examples, per_machine, shares):
    """The texture cue with full machines under None, and with reduced ones under each share."""
    reductions = []

    def machine(samples, is_prostate):
        reductions.append(Reduction(samples, is_prostate))
        return reductions[-1].full

    full = texture_cue(examples, per_machine, machine, np.random.default_rng(0))
    return {None: full} | {s: replace(full, machines=tuple(r.reduced(s) for r in reductions)) for s in shares}


def vectors(cue):
    return sum(len(machine.vectors) for machine in cue.machines)


def experiment():
    """Support vectors and accuracy for the full machines and each share, on patients left out."""
    rng, rows = np.random.default_rng(1), []
    for fold in patient_folds(real_cases(), 3):
        cues = trained([Example.load(case) for case in fold.training], _TRAINING // 12, SHARES)
        for case in fold.testing:
            rays = rng.integers(len(sub_surface_of_rays()), size=_TESTING)
            features, is_prostate = tissue_samples(Example.load(case), rays, rng)
            found = [cue.likelihood(features, sub_surface_of_rays()[rays]) > 0.5 for cue in cues.values()]
            rows.append([list(map(vectors, cues.values())), 100 * np.mean(found == is_prostate, axis=1)])
    counts, accuracies = np.mean(rows, axis=0)
    header("excluded", "support vectors", "share kept", "accuracy, %", "points lost")
    names = ["full SVMs", *(f"{100 * share:.0f} %" for share in SHARES)]
    for name, count, accuracy in zip(names, counts, accuracies, strict=True):
        line(
            name,
            round(count),
            f"{100 * count / counts[0]:.0f} %",
            f"{accuracy:.1f}",
            f"{accuracies[0] - accuracy:.1f}",
        )


def overlap(example, star):
    """Dice along the star's rays, which spares a mask."""
    found, true = star.cone_volumes, example.truth(star.center, LEVEL).cone_volumes
    return 2 * np.minimum(found, true).sum() / (found.sum() + true.sum())


def speed(cues):
    """The authors' earlier method searched by texture at every resolution, with full machines."""
    model, examples = load_model(DeformableModel), [Example.load(case) for case in real_cases()]
    stages = model.stages("paper")

    def by_texture(cue, stages):
        return [stage._replace(cue=replace(cue, step_mm=stage.cue.step_mm)) for stage in stages]

    edges, fine = stages[:2], stages[2:]
    coarse = [
        Stage(replace(cues[None], step_mm=mm), e.iterations) for e, mm in zip(edges, (2.4, 1.2), strict=True)
    ]
    searches = {
        "full SVMs throughout": coarse + by_texture(cues[None], fine),
        "Zernike edges, then full SVMs": edges + by_texture(cues[None], fine),
        "Zernike edges, then reduced SVMs": edges + by_texture(cues[EXCLUDED_SHARE], fine),
    }
    header("search", "CPU, ms", "times faster", "Dice")
    times = []
    for name, stages in searches.items():
        start = time.process_time()
        stars = [fit(example.frame, _ORIGIN, model.prior, stages).star for example in examples]
        times.append(1000 * (time.process_time() - start) / len(examples))
        line(
            name,
            round(times[-1]),
            f"{times[0] / times[-1]:.1f}",
            np.mean(list(map(overlap, examples, stars))),
        )


if __name__ == "__main__":
    experiment()
    simulated = [Example.load(case) for case in simulated_cases(range(60))]
    speed(trained(simulated, SAMPLES_PER_MACHINE, [EXCLUDED_SHARE]))
