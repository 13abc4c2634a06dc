"""Other scanners and knobs, imitated on a training picture."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...aam.learned.quality import Content
from ...aam.picture import REACH_MM, STEP_MM, blurred
from ...arrays import Array, homogeneous, transform
from ...frame import Frame, working_frame
from ...shape.contour import as_contour, as_points, radius
from ...simulation.impostors import impostor_echo
from .examples import Example


class _Layout(NamedTuple):
    """A picture's geometry, in pixels. The arrays broadcast to its shape.

    angle, depth: as seen from the probe.
    """

    contour: Array
    centre: complex
    size: float
    probe: complex
    x: Array
    y: Array
    angle: Array
    depth: Array


def retuned(example: Example, rng: np.random.Generator) -> Example:
    """The picture with other shading, sharpness, grey map, field of view and burned-in marks."""
    levels, layout = example.frame.levels, _layout(example, rng)
    echo = levels / np.float32(255)
    echo = _grey_mapped(_shaded_by_beam(_regrained(echo, levels > 0, rng), layout, rng), rng)
    seen = (levels > 0) & _in_view(layout, example.view == Content.SAGITTAL, rng)
    if (draw := rng.uniform()) < 0.1:  # a surround that is noisy or carries text is not recognised as one
        echo, seen = echo * seen, np.ones_like(seen)
    elif draw < 0.4:  # and wide black patches are mistaken for it
        seen &= ~ndimage.maximum_filter(ndimage.minimum_filter(echo == 0, 3), 5)
    if rng.uniform() < 0.25:
        _burn(echo, layout.contour, rng)
    return replace(example, frame=Frame((1 + 254 * echo) * seen, example.frame.mm_to_index))


def _layout(example: Example, rng: np.random.Generator) -> _Layout:
    contour = as_contour(transform(example.frame.mm_to_index, as_points(example.contour)))
    centre = complex(contour.mean())
    rows, columns = example.frame.levels.shape
    y, x = np.arange(rows, dtype=np.float32)[:, None], np.arange(columns, dtype=np.float32)
    probe = complex(centre.real + rng.normal(0, 4), contour.imag.max() + rng.uniform(8, 22))
    angle, depth = np.arctan2(x - probe.real, probe.imag - y), abs(x - probe.real + 1j * (y - probe.imag))
    return _Layout(contour, centre, float(radius(contour)), probe, x, y, angle, depth)


def _regrained(echo: Array, seen: Array, rng: np.random.Generator) -> Array:
    """With specks and mottle, which real tissue has more of than any model of it; smoothed or sharpened."""
    uniform = rng.uniform
    if uniform() < 0.6:
        specks = np.maximum(_field(rng, echo.shape, uniform(1.5, 5)) - uniform(0, 1.5), 0)
        echo = echo + uniform(0, 0.2) * specks * np.clip(_field(rng, echo.shape, 20) + 0.5, 0, 1.5)
        echo += uniform(0, 0.05) * _field(rng, echo.shape, uniform(3, 8))
    echo = np.maximum(echo, 1e-3) * seen
    if (draw := uniform()) < 0.3:
        echo = blurred(echo, uniform(0.3, 1.3, 2))
    elif draw < 0.5:
        echo += uniform(0.3, 2) * (echo - blurred(echo, uniform(0.6, 2)))
    if uniform() < 0.3:
        echo += uniform(0, 0.06) * rng.standard_normal(echo.shape, np.float32)
    return echo


def _shaded_by_beam(echo: Array, at: _Layout, rng: np.random.Generator) -> Array:
    """Uneven gain, a trend with depth, and shadows."""
    uniform, normal = rng.uniform, rng.normal
    echo = echo * np.exp(uniform(0, 0.22) * _field(rng, echo.shape, uniform(15, 50)))
    echo += uniform(0, 0.07) * _field(rng, echo.shape, uniform(8, 40))
    middle = abs(at.probe - at.centre)
    echo += normal(-0.03, 0.12) * np.clip((at.depth - middle) / (2 * at.size), -1, 1.5)
    for _ in range(rng.poisson(0.4)):
        beam = np.exp(-np.minimum(((at.angle - normal(0, 0.5)) / uniform(0.02, 0.15)) ** 2, 30))
        echo *= 1 - uniform(0.2, 0.8) * beam * np.clip((at.depth - uniform(0, 1.5) * middle) / 4, 0, 1)
    return echo


def _grey_mapped(echo: Array, rng: np.random.Generator) -> Array:
    """Through a random rising curve, which may saturate at either end."""
    black, white = max(rng.normal(-0.1, 0.12), 0), min(rng.normal(1.15, 0.22), 1.25)
    curve = np.cumsum(np.exp(np.interp(np.arange(256), np.linspace(0, 255, 5), rng.normal(0, 0.3, 5))))
    curve = ((curve - curve[0]) / (curve[-1] - curve[0])) ** np.exp(rng.normal(0, 0.3))
    return curve.astype(np.float32).take(
        np.clip((echo - black) * (255 / max(white - black, 0.4)), 0, 255).astype(int)
    )


def _in_view(at: _Layout, sagittal: bool, rng: np.random.Generator) -> Array:
    """A smaller fan, a box that may hold neither probe nor fan edge, or a cut through the gland."""
    uniform, contour = rng.uniform, at.contour
    seen = np.ones(at.depth.shape, bool)
    if uniform() < 0.2:
        ends = np.arctan2(contour.real - at.probe.real, at.probe.imag - contour.imag)
        seen &= (at.angle > ends.min() - uniform(-0.12, 0.3)) & (at.angle < ends.max() + uniform(-0.12, 0.3))
    if uniform() < 0.15:
        seen &= at.depth < np.abs(contour - at.probe).max() + uniform(-3, 15)
    box = [(at.x, contour.real), (at.y, contour.imag)]
    # A linear array is hardly longer than the gland.
    for along, ends in box if uniform() < 0.15 else box[: sagittal and uniform() < 0.35]:
        before, after = uniform(0, 1, 2) * uniform(2, 25) - 2
        seen &= (along > ends.min() - before) & (along < ends.max() + after)
    if uniform() < 0.04:
        outwards = np.exp(1j * (rng.choice([0, 1, 0, 1, -0.5]) * np.pi + rng.normal(0, 0.15)))
        beyond = (at.x - at.centre.real) * outwards.real + (at.y - at.centre.imag) * outwards.imag
        seen &= beyond < uniform(-0.2, 0.8) * at.size
    return seen


def _field(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> Array:
    """Smooth noise of about unit spread, with blobs so many pixels apart."""
    rows, columns = (
        np.exp(-np.minimum((np.arange(n)[:, None] / scale - np.arange(-1, n / scale + 1)) ** 2, 30))
        for n in shape
    )
    return (rows @ rng.normal(0, 0.8, (rows.shape[1], columns.shape[1])) @ columns.T).astype(np.float32)


def _burn(echo: Array, contour: Array, rng: np.random.Generator) -> None:
    """Calipers, guide lines, and blocks as bright and busy as text is at this pixel size."""
    centre, size = contour.mean(), float(radius(contour))
    for kind in rng.integers(4, size=rng.integers(1, 6)):
        start, dots = centre + complex(*rng.normal(0, size, 2)), rng.choice([1, 2, 4, 6])
        if kind == 0:
            heading = 1j ** rng.integers(2) * np.exp(1j * rng.normal(0, 0.2))
            marks = start + heading * np.arange(-1.5 * size, 1.5 * size, dots)
        elif kind == 1:
            marks = start + rng.uniform(0, rng.uniform(3, 30), 80) + 1j * rng.uniform(0, 4, 80)
        else:
            ends = np.roll(contour, rng.integers(-2, 3) + kind % 2 * len(contour) // 4)[:: len(contour) // 2]
            ends = centre + (ends - centre) * rng.normal(1, 0.1)
            crosses = ends[:, None, None] + np.outer([1, 1j], np.arange(-2, 3))
            marks = np.append(crosses, np.linspace(ends[0], ends[1], int(2 * size / dots)))
        column, row = np.clip(as_points(marks).astype(int), 0, np.array(echo.shape[::-1]) - 1).T
        echo[row, column] += rng.uniform(0.3, 1) * (1 - echo[row, column])


def impostor(example: Example, rng: np.random.Generator) -> Example:
    """Something that is no scan, in the example's place and now and then in its fan."""
    levels = example.frame.levels
    y, x = STEP_MM * (np.indices(levels.shape) - np.reshape(levels.shape, (2, 1, 1)) / 2)
    echo, seen = impostor_echo(rng, np.stack([x, y, 0 * x], dtype=np.float32))
    image = working_frame(echo * seen, homogeneous(STEP_MM * np.eye(2)), STEP_MM).levels
    image = image * (levels > 0) if rng.uniform() < 0.3 else image
    return replace(example, frame=Frame(image, example.frame.mm_to_index))


def misscaled(example: Example, rng: np.random.Generator) -> Example:
    """As it is read when its pixel size is given as about half or twice the true one."""
    factor = float(np.exp(rng.choice([-1, 1]) * rng.uniform(0.55, 0.95)))
    to_mm = np.diag([factor, factor, 1]) @ np.linalg.inv(example.frame.mm_to_index)
    contour = factor * example.contour
    frame = working_frame(example.frame.levels, to_mm, STEP_MM, as_points(contour).mean(axis=0), REACH_MM)
    return retuned(replace(example, frame=frame, contour=contour), rng)
