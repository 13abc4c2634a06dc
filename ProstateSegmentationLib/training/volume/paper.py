"""Training the published method: what Eq. 4 learns at each vertex, and the sub-surfaces' SVMs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize

from ...arrays import Array
from ...cases import Progress
from ...deformable.paper.cues import PaperCues
from ...deformable.paper.edge_cue import SEARCH_PIXELS, EdgeCue, edge_features
from ...deformable.paper.energy import over_neighbours
from ...deformable.paper.svm import Svm
from ...deformable.paper.texture_cue import (
    SEARCH_STEPS,
    SUB_SURFACES,
    TextureCue,
    sub_surface_of_rays,
    texture_features,
)
from ...features.probe import probe_axis
from ...learning.network import softmax
from ...learning.offsets import soft_targets
from ...shape.star import LEVEL, Star
from ...simulation.noise import waves
from ..schedule import Course
from .examples import Example
from .svm_reduction import Reduction

EXCLUDED_SHARE = 0.5  # the paper's "relatively trivial" loss
TISSUE_BAND_MM = 4.5  # samples come from this near the boundary, on both sides
SAMPLES_PER_MACHINE = 5000
_EDGE_ITERATIONS = 2
_WIDE_STEPS_MM, _TEXTURE_STEP_MM = (2.0, 1.5), 1.0
_BUNDLED_WORTH = 8  # site patients, whose machines then count as much as the bundled ones
_LEAST_WEIGHT = 0.05  # of an energy term with unit spread
_ORIGIN = np.zeros(3)


def train_paper(
    examples: Sequence[Example], course: Course, bundled: PaperCues | None, rng: np.random.Generator,
    progress: Progress,
) -> PaperCues:  # fmt: skip
    """To adapt, the ``bundled`` edges stay, and each machine's decision is averaged with the site's own."""
    progress(0, "Learning the edges")
    few = examples[: course.count(150, 3)]
    edges = bundled.edges if bundled else tuple(_edge_cue(few, halvings, rng) for halvings in (2, 1))
    count = min(course.count(SAMPLES_PER_MACHINE * (0.4 if bundled else 1), 150), SAMPLES_PER_MACHINE)
    numbers = iter(range(SUB_SURFACES))

    def machine(samples: Array, is_prostate: Array) -> Svm:
        number = next(numbers)
        progress((number + 1) / SUB_SURFACES, "Learning the textures")
        reduced = Reduction(samples, is_prostate).reduced(EXCLUDED_SHARE)
        reduced = replace(reduced, vectors=reduced.vectors.astype(np.float16))
        share = course.patients / (course.patients + _BUNDLED_WORTH)
        return _between(bundled.texture.machines[number], reduced, share) if bundled else reduced

    texture = texture_cue(examples, count, machine, rng, bundled.texture if bundled else None)
    return PaperCues(edges, texture, _EDGE_ITERATIONS, _WIDE_STEPS_MM)


def _between(first: Svm, second: Svm, share: float) -> Svm:
    """The machine whose decision lies that share of the way from the first's to the second's."""
    coefficients = np.append((1 - share) * first.coefficients, share * second.coefficients)
    intercept = first.intercept + share * (second.intercept - first.intercept)
    return Svm(np.concatenate([first.vectors, second.vectors]), coefficients, intercept, first.gamma)


def tissue_samples(example: Example, rays: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Gabor features of one random point near the boundary on each of those rays, and which are prostate."""
    truth = example.truth(_ORIGIN, LEVEL)
    offsets = rng.uniform(0.5, TISSUE_BAND_MM, len(rays)) * rng.choice([-1, 1], len(rays))
    points = truth.sphere.directions[rays] * (truth.radii[rays] + offsets)[:, None]
    return texture_features(example.frame, points, probe_axis(example.frame, _ORIGIN)), offsets < 0


def texture_cue(
    examples: Sequence[Example], count: int, machine: Callable[[Array, Array], Svm], rng: np.random.Generator,
    like: TextureCue | None = None,
) -> TextureCue:  # fmt: skip
    """With each sub-surface's machine made by ``machine`` from ``count`` samples, scaled as ``like``'s."""
    each = -(-count // len(examples))
    groups = [np.flatnonzero(sub_surface_of_rays() == number) for number in range(SUB_SURFACES)]
    drawn = [
        tissue_samples(example, np.concatenate([rng.choice(g, each) for g in groups]), rng)
        for example in examples
    ]
    features, is_prostate = (np.concatenate(part) for part in zip(*drawn, strict=True))
    group = np.tile(np.repeat(np.arange(SUB_SURFACES), each), len(examples))
    mean, deviation = (like.mean, like.deviation) if like else (features.mean(0), features.std(0) + 1e-6)
    scaled = (features - mean) / deviation
    machines = tuple(machine(scaled[group == n], is_prostate[group == n]) for n in range(SUB_SURFACES))
    if like:
        return replace(like, machines=machines)
    cue = TextureCue(mean, deviation, machines, 1.0, _TEXTURE_STEP_MM)
    offsets = _TEXTURE_STEP_MM * SEARCH_STEPS
    starts = [(example, *_displaced(example, offsets, rng)) for example in examples[: count // 150]]
    energies = np.concatenate([cue.energy(example.frame, star) for example, star, _ in starts])
    (weight,) = _likeliest_weights(
        energies[..., None], offsets, np.concatenate([truth for *_, truth in starts])
    )
    return replace(cue, weight=float(weight))


def _edge_cue(examples: Sequence[Example], halvings: int, rng: np.random.Generator) -> EdgeCue:
    frames = [example.frame.coarser(halvings) for example in examples]
    offsets = SEARCH_PIXELS * frames[0].step_mm
    middle = offsets[len(offsets) // 2 - 1 :][:3]
    on_boundary = [
        edge_features(f, e.truth(_ORIGIN, LEVEL), middle) for f, e in zip(frames, examples, strict=True)
    ]
    strength, _, intensity = np.mean(on_boundary, axis=0)[..., 1]
    cue = EdgeCue(halvings, np.sign(over_neighbours(strength)), intensity, np.ones(3, np.float32))
    starts = [_displaced(example, offsets, rng) for example in examples[:60]]
    terms = [
        cue.terms(edge_features(frame, star, offsets))
        for frame, (star, _) in zip(frames, starts, strict=False)
    ]
    truths = np.concatenate([truth for _, truth in starts])
    return replace(cue, weights=_likeliest_weights(np.concatenate(terms), offsets, truths))


def _displaced(example: Example, offsets_mm: Array, rng: np.random.Generator) -> tuple[Star, Array]:
    """A surface that is wrong by up to the search's reach, and the offsets that would put it right."""
    truth = example.truth(_ORIGIN, LEVEL)
    radii = np.maximum(
        truth.radii + offsets_mm[-1] * np.tanh(0.8 * waves(rng, truth.sphere.directions.T, 3)), 2
    )
    return Star(_ORIGIN, radii), truth.radii - radii


def _likeliest_weights(terms: Array, offsets_mm: Array, truth_mm: Array) -> Array:
    """Weights for energy terms (n, offsets, terms), given the true offsets (n,).

    The paper does not give its weights. These are the ones under which the training boundaries are likeliest,
    but for a floor: E_Dist would otherwise get none, and drop out of the published energy.
    """
    within = (truth_mm >= offsets_mm[0]) & (truth_mm <= offsets_mm[-1])
    scale = terms.std(axis=(0, 1)) + 1e-9
    terms = (terms[within] / scale).astype(float)
    targets = soft_targets(offsets_mm, truth_mm[within], float(offsets_mm[1] - offsets_mm[0]) / 2)

    def loss(weights: Array) -> tuple[float, Array]:
        chances = softmax(-terms @ weights)
        slope = np.tensordot(targets - chances, terms, axes=2)
        return -np.sum(targets * np.log(chances + 1e-12)) / len(terms), slope / len(terms)

    best = optimize.minimize(
        loss, np.full(len(scale), 0.1), jac=True, bounds=[(_LEAST_WEIGHT, None)] * len(scale)
    )
    return (best.x / scale).astype(np.float32)
