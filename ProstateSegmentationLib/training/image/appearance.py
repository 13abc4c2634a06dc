"""Build the paper's model: three PCAs and an update matrix for each resolution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import Delaunay

from ...aam.learned.quality import Content
from ...aam.model import PaperModel
from ...aam.paper.appearance import AppearanceLevel, Warp
from ...aam.picture import STEP_MM, Picture
from ...aam.shapes import LANDMARKS, ShapeModel
from ...arrays import Array
from ...cases import Progress
from ...frame import Frame
from ...shape.contour import as_points, mirrored, radius
from ...shape.model import Pca
from .examples import Example
from .settings import PaperSettings
from .supply import Source, Supply

_MULTIPLES = np.array([-1.0, -0.5, 0.5, 1.0])  # of each parameter's perturbation
_THETA = 0.5  # standard deviations, the perturbation that Cootes et al. found best


def train_paper(
    sources: Sequence[Source], settings: PaperSettings, rng: np.random.Generator, progress: Progress
) -> PaperModel:
    """Section 2.1, on the examples and their mirror images."""
    supply = Supply(sources, {Content.AXIAL: 1}, rng)
    drawn = [supply.example() for _ in range(min(settings.examples, 8 * len(supply.examples)))]
    examples = [_mirror_image(example) if n % 2 else example for n, example in enumerate(drawn)]
    shapes = ShapeModel.learn(
        np.stack([example.contour for example in examples]), settings.max_modes, settings.variance
    )
    levels = []
    for done, step_mm in enumerate(settings.steps_mm):
        progress(done / len(settings.steps_mm), "Building the paper's model")
        # As in an image pyramid, P and R count this level's pixels.
        texture = replace(settings.texture, radius_mm=settings.texture.radius_mm * (step_mm / STEP_MM))
        corners = warp_corners(shapes.mean, step_mm)
        warp = Warp(corners, texture, step_mm / 2 if step_mm > STEP_MM else 0.0)
        level = _combined_model(examples, shapes, warp, settings)
        levels.append(_with_update(level, examples[: settings.perturbed], shapes, step_mm))
    return PaperModel(shapes, tuple(levels))


def warp_corners(reference: Array, step_mm: float) -> Array:
    """Each reference pixel's barycentric weights in the Delaunay mesh of the landmarks and their centre."""
    nodes = np.vstack([np.full(LANDMARKS, 1 / LANDMARKS), np.eye(LANDMARKS)])
    mesh = Delaunay(as_points(nodes @ reference))
    count = int(np.abs(mesh.points).max() / step_mm)
    pixels = (np.indices((2 * count + 1,) * 2).reshape(2, -1).T - count) * step_mm
    triangles = mesh.find_simplex(pixels)
    pixels, triangles = pixels[triangles >= 0], triangles[triangles >= 0]
    maps = mesh.transform[triangles]
    shares = np.einsum("pij,pj->pi", maps[:, :2], pixels - maps[:, 2])
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    return np.einsum("pc,pcl->pl", shares, nodes[mesh.simplices[triangles]]).astype(np.float32)


def _mirror_image(example: Example) -> Example:
    """With its pixels reversed, since most LBP codes tell left from right."""
    levels, to_index = example.frame.levels, example.frame.mm_to_index.copy()
    to_index[0, 2] = levels.shape[1] - 1 - to_index[0, 2]
    return Example(Frame(levels[:, ::-1], to_index), example.view, mirrored(example.contour))


def _combined_model(
    examples: Sequence[Example], shapes: ShapeModel, warp: Warp, settings: PaperSettings
) -> AppearanceLevel:
    """Texture PCA, then the third PCA over both sets of weights, given equal variance. No update yet."""
    samples = np.stack([warp(Picture(example.frame), example.contour) for example in examples])
    textures = Pca.fit(samples, settings.max_modes, settings.variance)
    balance = float(np.linalg.norm(textures.deviations) / (np.linalg.norm(shapes.pca.deviations) + 1e-6))
    shape_weights = shapes.weights(np.stack([example.contour for example in examples]))
    both = np.column_stack([balance * shape_weights, textures.weights(samples)])
    combined = Pca.fit(both, settings.max_modes, settings.variance)
    of_shape, of_texture = np.split(combined.modes, [len(shapes.modes)], axis=1)
    deviations, of_texture = combined.deviations[:, None], of_texture @ textures.modes
    return AppearanceLevel(
        warp,
        shape_modes=of_shape * deviations / (balance + 1e-12),
        mean_texture=textures.mean,
        texture_modes=(of_texture * deviations).astype(np.float16),
        from_shape=of_shape * balance / deviations,
        from_texture=(of_texture / deviations).astype(np.float16),
        update=np.empty(0),
    )


def _with_update(
    level: AppearanceLevel, examples: Sequence[Example], shapes: ShapeModel, step_mm: float
) -> AppearanceLevel:
    """X of Eq. 3, as a Gaussian-weighted mean over perturbations and examples, and from it Eq. 4's matrix."""
    shift_mm = 1.5 * step_mm
    turn = shift_mm / radius(shapes.mean)
    sizes = np.array([shift_mm, shift_mm, turn, turn, *[_THETA] * len(level.shape_modes)])
    weights = np.exp(-(_MULTIPLES**2) / 2)
    weights /= weights.sum() * _MULTIPLES
    jacobian = np.zeros((len(sizes), len(level.mean_texture)))
    for example in examples:
        picture = Picture(example.frame)
        best = level.describe(shapes, picture, example.contour)
        nudges = np.diag(sizes)
        nudges[:2] *= np.exp(best[2])
        residuals = level.residuals(shapes, picture, best + _MULTIPLES[:, None, None] * nudges)
        jacobian += np.tensordot(weights, residuals, axes=1) / len(examples)
    return replace(level, update=(sizes[:, None] * np.linalg.pinv(jacobian.T, 1e-3)).astype(np.float16))
