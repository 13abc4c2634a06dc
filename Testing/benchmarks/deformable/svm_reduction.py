"""Zhan and Shen's first experiment, their picture of tissue likelihood, and their claim of speed.

python -m Testing.benchmarks.deformable.svm_reduction [FOLDER FOR THE PICTURES]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ProstateSegmentationLib.arrays import unit
from ProstateSegmentationLib.cases import Case
from ProstateSegmentationLib.deformable.fit import Stage, fit
from ProstateSegmentationLib.deformable.model import DeformableModel
from ProstateSegmentationLib.deformable.paper.texture_cue import sub_surface_of_rays, texture_features
from ProstateSegmentationLib.evaluation.folds import patient_folds
from ProstateSegmentationLib.features.probe import probe_axis
from ProstateSegmentationLib.io.model_file import load_model
from ProstateSegmentationLib.shape.sphere import sphere
from ProstateSegmentationLib.shape.star import LEVEL
from ProstateSegmentationLib.simulation import simulate_volume, simulated_cases
from ProstateSegmentationLib.training.volume.examples import Example
from ProstateSegmentationLib.training.volume.paper import (
    EXCLUDED_SHARE,
    SAMPLES_PER_MACHINE,
    TISSUE_BAND_MM,
    texture_cue,
    tissue_samples,
)
from ProstateSegmentationLib.training.volume.svm_reduction import Reduction

from ..markdown import header, line
from ..samples import UNSEEN, real_cases
from .ablation import overlap

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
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
    """Support vectors and accuracy for the full machines and each share, leaving one patient out."""
    rng, rows = np.random.default_rng(1), []
    for fold in patient_folds(real_cases(), len(real_cases())):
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
    return counts, accuracies


def plot(counts, accuracies, path):
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    for axes, values, name in zip(
        figure.subplots(1, 2), (counts, accuracies), ("Support vectors", "Accuracy, %"), strict=True
    ):
        axes.axhline(values[0], color="grey", linestyle="--", label="full SVMs")
        axes.plot(100 * np.array(SHARES), values[1:], "o-", label="reduced")
        axes.set(xlabel="Support vectors excluded, %", ylabel=name)
        axes.set_ylim(0 if values is counts else values.min() - 3, 1.02 * values.max())
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def likelihood_picture(cues, path):
    """Of a simulated scan's mid-gland slice, in the band round the boundary that the machines learn from."""
    example = Example.load(Case("", "", lambda: simulate_volume(UNSEEN, clear=True)))
    y, x = np.mgrid[-32:32:0.4, -40:40:0.4]
    points = np.stack([x, y, 0 * x + 0.01], axis=-1)
    rays = np.argmax(unit(points) @ sphere(LEVEL).directions.T, axis=-1)
    near = abs(np.hypot(x, y) - example.truth(_ORIGIN, LEVEL).radii[rays]) < TISSUE_BAND_MM
    features = texture_features(example.frame, points[near], probe_axis(example.frame, _ORIGIN))
    pictures = {"Simulated scan": np.full(x.shape, np.nan)}
    for name, cue in {"Full": cues[None], "90 % excluded": cues[0.9]}.items():
        picture = pictures[f"{name}: {vectors(cue)} vectors"] = np.full(x.shape, np.nan)
        picture[near] = cue.likelihood(features, sub_surface_of_rays()[rays[near]])
    figure = Figure(figsize=(9, 2.7), layout="constrained")
    for axes, (name, picture) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axes.imshow(example.frame.sample(points)[0], cmap="gray", vmin=0, vmax=1)
        shown = axes.imshow(picture, cmap="viridis", vmin=0, vmax=1)
        axes.contour(example.gland.sample(points)[1], [0.5], colors="tab:orange", linewidths=0.8)
        axes.set_title(name, fontsize=10)
        axes.set_axis_off()
    figure.colorbar(shown, ax=axes, shrink=0.8, label="Likelihood of prostate")
    figure.savefig(path, dpi=100)


def speed(cues):
    """The authors' earlier method searched by texture at every resolution, with full machines."""
    model, examples = load_model(DeformableModel), [Example.load(case) for case in real_cases()]
    *edges, last = model.stages("paper")
    throughout = [
        Stage(replace(cues[None], step_mm=mm), e.iterations) for e, mm in zip(edges, (2.4, 1.2), strict=True)
    ]
    searches = {
        "full SVMs throughout": [*throughout, last._replace(cue=cues[None])],
        "Zernike edges, then full SVMs": [*edges, last._replace(cue=cues[None])],
        "Zernike edges, then reduced SVMs": [*edges, last._replace(cue=cues[EXCLUDED_SHARE])],
    }
    header("search", "CPU, ms", "times faster", "Dice")
    times = []
    for name, stages in searches.items():
        start = time.process_time()
        stars = [fit(example.frame, _ORIGIN, model.prior, stages) for example in examples]
        times.append(1000 * (time.process_time() - start) / len(examples))
        line(
            name,
            round(times[-1]),
            f"{times[0] / times[-1]:.1f}",
            np.mean(list(map(overlap, examples, stars))),
        )


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else ".")
    plot(*experiment(), folder / "svm-reduction.png")
    simulated = [Example.load(case) for case in simulated_cases(range(60))]
    machines = trained(simulated, SAMPLES_PER_MACHINE, (EXCLUDED_SHARE, 0.9))
    likelihood_picture(machines, folder / "tissue-likelihood.png")
    speed(machines)
