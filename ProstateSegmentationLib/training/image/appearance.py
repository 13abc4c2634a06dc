"""Build the paper's model: three PCAs and an update matrix for each resolution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import Delaunay

from ...aam.learned.quality import Content
from ...aam.model import PaperModel
from ...aam.paper.appearance import AppearanceLevel, Warp
from ...aam.picture import Picture
from ...aam.shapes import LANDMARKS, ShapeModel
from ...arrays import Array
from ...cases import Progress
from ...frame import Frame
from ...shape.contour import as_contour, as_points, mirrored
from ...shape.model import Pca
from .examples import Example
from .poses import posed
from .settings import PaperSettings
from .supply import Source, Supply


def train_paper(
    sources: Sequence[Source], settings: PaperSettings, rng: np.random.Generator, progress: Progress
) -> PaperModel:
    """Section 2.1, on axial mid-gland examples and their mirror images, each a little warped."""
    middles = [replace(each, examples=[e for e in each.examples if e.mid_gland]) for each in sources]
    supply = Supply(middles, {Content.AXIAL: 1}, rng)
    drawn = [supply.example() for _ in range(min(settings.examples, 6 * len(supply.examples) + 20))]
    examples = [_mirror_image(example) if n % 2 else example for n, example in enumerate(drawn)]
    pictures, contours = zip(
        *(posed(Picture(e.frame), e.contour, rng, mirror=False) for e in examples), strict=True
    )
    truths = np.stack(contours)
    shapes = ShapeModel.learn(truths, settings.shape_modes, settings.variance)
    levels = []
    for done, (step_mm, error) in enumerate(zip(settings.steps_mm, settings.errors, strict=True)):
        progress(done / len(settings.steps_mm), "Building the paper's model")
        # As in an image pyramid, R counts this level's pixels.
        radius_mm = settings.texture.radius_mm * (step_mm / settings.steps_mm[-1])
        corners = warp_corners(shapes.mean, step_mm, settings.margin)
        warp = Warp(corners, replace(settings.texture, radius_mm=radius_mm), step_mm / 2)
        level = _combined_model(pictures, truths, shapes, warp, settings)
        starts = _perturbed(truths, shapes, error, settings, rng)
        levels.append(_with_update(level, pictures, truths, starts, shapes, settings.ridge))
    return PaperModel(shapes, tuple(levels))


def warp_corners(reference: Array, step_mm: float, margin: float = 0.0) -> Array:
    """Each reference pixel's barycentric weights in a Delaunay mesh, as weights of the landmarks.

    The mesh joins the landmarks, their centre, and a ring that lies that share of the radius outside them.
    """
    centre, own = np.full(LANDMARKS, 1 / LANDMARKS), np.eye(LANDMARKS)
    nodes = np.vstack([centre, own, own + margin * (own - centre)])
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
    pictures: Sequence[Picture], truths: Array, shapes: ShapeModel, warp: Warp, settings: PaperSettings
) -> AppearanceLevel:
    """Texture PCA, then the third PCA over both sets of weights, given equal variance. No update yet."""
    samples = np.stack([warp(*pair) for pair in zip(pictures, truths, strict=True)])
    textures = Pca.fit(samples, settings.texture_modes, settings.variance)
    balance = float(np.linalg.norm(textures.deviations) / (np.linalg.norm(shapes.pca.deviations) + 1e-6))
    shape_weights = shapes.weights(truths)
    both = np.column_stack([balance * shape_weights, textures.weights(samples)])
    combined = Pca.fit(both, both.shape[1])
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
        checked=False,
    )


def _perturbed(
    truths: Array, shapes: ShapeModel, error: float, settings: PaperSettings, rng: np.random.Generator
) -> Array:
    """(examples, starts, LANDMARKS): that share of the way from each truth to the mean contour at a click."""
    count = len(truths), int(np.clip(settings.perturbations // len(truths), 2, 12)), 1
    clicks = truths.mean(axis=1)[:, None, None] + as_contour(rng.normal(0, settings.click_mm, (*count, 2)))
    first = clicks + shapes.mean * np.exp(as_contour(rng.normal(0, [settings.size, 0.04], (*count, 2))))
    return truths[:, None] + error * rng.uniform(0.6, 1.2, count) * (first - truths[:, None])


def _with_update(
    level: AppearanceLevel, pictures: Sequence[Picture], truths: Array, starts: Array, shapes: ShapeModel,
    ridge: float,
) -> AppearanceLevel:  # fmt: skip
    """Eq. 4's matrix, by ridge regression of the perturbations on their residuals.

    Inverting Eq. 3's X instead would take every pixel's residual for independent noise of one size.
    """
    residuals, steps = [], []
    for picture, truth, contours in zip(pictures, truths, starts, strict=True):
        parameters = level.describe(shapes, picture, np.vstack([truth, contours]))
        step = parameters[1:] - parameters[0]
        step[:, :2] /= np.exp(parameters[1:, 2:3])
        residuals.append(level.residuals(shapes, picture, parameters[1:]))
        steps.append(step)
    rows = np.concatenate(residuals, dtype=np.float32)
    covariance = rows.T @ rows / len(rows)
    covariance += np.eye(len(covariance)) * (ridge * covariance.trace() / len(covariance) + 1e-6)
    update = np.linalg.solve(covariance, rows.T @ np.concatenate(steps, dtype=np.float32) / len(rows))
    return replace(level, update=update.T.astype(np.float16))
