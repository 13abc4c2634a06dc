"""Other scanners, knobs and poses, imitated on a training picture; and pictures that are no scan at all."""

import numpy as np
from scipy import ndimage

from ..arrays import Array, homogeneous, transform
from ..frame import Frame, working_frame
from ..shape.contour import as_contour, as_points, mirrored, radius
from .examples import Example
from .picture import STEP_MM, Picture, blurred
from .textures import INTENSITY, Texture


class Posed(Picture):
    """A picture seen through a linear map about a centre, which becomes zero. It shares the layers."""

    def __init__(self, picture: Picture, centre: complex, direct: complex, reflected: complex) -> None:
        self._picture, self._centre, self._direct, self._reflected = picture, centre, direct, reflected

    def sample(
        self, positions: Array, texture: Texture = INTENSITY, blur_mm: float = 0.0, pool_mm: float = 0.0
    ) -> tuple[Array, Array]:
        source = self._direct * positions + self._reflected * positions.conj() + self._centre
        return self._picture.sample(source, texture, blur_mm, pool_mm)

    def carry(self, contour: Array) -> Array:
        """Where a contour of the source picture lies in this one."""
        local, determinant = contour - self._centre, abs(self._direct) ** 2 - abs(self._reflected) ** 2
        carried = (self._direct.conjugate() * local - self._reflected * local.conj()) / determinant
        return carried if determinant > 0 else -mirrored(carried).conj()


def posed(
    picture: Picture, contour: Array, rng: np.random.Generator, turn: complex = 1
) -> tuple[Posed, Array]:
    """Scaled, squeezed, tilted and perhaps mirrored, then multiplied by ``turn``; with the contour in it."""
    scale, tilt, squeeze, shear = rng.normal(0, [0.1, 0.12 if rng.uniform() < 0.85 else 0.3, 0.05, 0.03])
    direct = complex(np.exp(scale + 1j * tilt))
    reflected = direct * complex(squeeze, shear)
    if rng.uniform() < 0.5:
        direct, reflected = -reflected, -direct
    view = Posed(picture, complex(contour.mean()), direct / turn, reflected * turn)
    return view, view.carry(contour)


def retuned(example: Example, rng: np.random.Generator) -> Picture:
    """The picture with other sharpness, gain, grey map, field of view and burned-in marks."""
    uniform, normal = rng.uniform, rng.normal
    levels, contour = (
        example.frame.levels,
        as_contour(transform(example.frame.mm_to_index, as_points(example.contour))),
    )
    centre, size = complex(contour.mean()), float(radius(contour))
    x, y = (np.arange(n, dtype=np.float32) for n in levels.shape[::-1])
    probe = complex(centre.real + normal(0, 4), contour.imag.max() + uniform(8, 22))
    across, up = x - probe.real, probe.imag - y[:, None]
    angle, depth = np.arctan2(across, up), np.hypot(across, up)
    seen = levels > 0

    echo = levels.astype(np.float32)
    if (draw := uniform()) < 0.25:
        echo = blurred(levels, uniform(0.3, 1.2, 2))
    elif draw < 0.4:
        echo += uniform(0.3, 1.2) * (echo - blurred(levels, 1.2))
    echo /= 255
    if uniform() < 0.3:
        echo += uniform(0, 0.06) * rng.standard_normal(echo.shape, np.float32)
    echo *= np.exp(uniform(0, 0.2) * _field(rng, echo.shape, uniform(15, 50)))
    echo += uniform(0, 0.07) * _field(rng, echo.shape, uniform(10, 40))
    far = np.clip((depth - abs(probe - centre)) / (2 * size), -1, 1.5)
    echo += normal(0, 0.1) * far
    for _ in range(rng.poisson(0.4)):  # shadows
        beam = np.exp(-np.minimum(((angle - normal(0, 0.5)) / uniform(0.02, 0.15)) ** 2, 30))
        echo *= 1 - uniform(0.2, 0.8) * beam * np.clip(
            (depth - uniform(0, 1.5) * abs(probe - centre)) / 4, 0, 1
        )
    black, white = max(normal(-0.1, 0.15), 0), min(normal(1.1, 0.2), 1.2)
    echo = np.clip((echo - black) / max(white - black, 0.4), 0, 1) ** float(np.exp(normal(0, 0.35)))

    if uniform() < 0.25:
        ends = np.arctan2(contour.real - probe.real, probe.imag - contour.imag)
        seen &= (angle > ends.min() - uniform(-0.12, 0.3)) & (angle < ends.max() + uniform(-0.12, 0.3))
    if uniform() < 0.15:
        seen &= depth < np.abs(contour - probe).max() + uniform(-3, 15)
    if uniform() < 0.15:  # cropped to a box, perhaps without the probe
        low, high = (
            as_points(contour).min(axis=0) - uniform(0, 25, 2),
            as_points(contour).max(axis=0) + uniform(0, 25, 2),
        )
        seen &= (x > low[0]) & (x < high[0]) & ((y > low[1]) & (y < high[1]))[:, None]
    if uniform() < 0.1:  # a surround that is noisy or carries text is not recognised as one
        echo, seen = echo * seen, np.ones_like(seen)
    elif black and uniform() < 0.5:  # and wide black patches are mistaken for it
        seen &= ~ndimage.maximum_filter(ndimage.minimum_filter(echo == 0, 3), 5)
    if uniform() < 0.15:
        _burn(echo, centre, size, rng)
    return Picture(Frame((1 + 254 * echo) * seen, example.frame.mm_to_index))


def _field(rng: np.random.Generator, shape: tuple[int, ...], scale: float) -> Array:
    """Smooth noise of about unit spread, with blobs so many pixels apart."""
    rows, columns = (
        np.exp(-np.minimum((np.arange(n)[:, None] / scale - np.arange(-1, n / scale + 1)) ** 2, 30))
        for n in shape
    )
    return (rows @ rng.normal(0, 0.8, (rows.shape[1], columns.shape[1])) @ columns.T).astype(np.float32)


def _burn(echo: Array, centre: complex, size: float, rng: np.random.Generator) -> None:
    """Dotted or solid guide lines, and blocks as bright and busy as text is at this pixel size."""
    for _ in range(rng.integers(1, 5)):
        start = centre + complex(*rng.normal(0, size, 2))
        if rng.uniform() < 0.6:
            heading = 1j ** rng.integers(2) * np.exp(1j * rng.normal(0, 0.2))
            marks = start + heading * np.arange(-1.5 * size, 1.5 * size, rng.choice([1, 2, 4, 6]))
        else:
            marks = start + rng.uniform(0, rng.uniform(3, 30), 80) + 1j * rng.uniform(0, 4, 80)
        column, row = np.clip(as_points(marks).astype(int), 0, np.array(echo.shape[::-1]) - 1).T
        echo[row, column] += rng.uniform(0.3, 1) * (1 - echo[row, column])


def not_a_scan(example: Example, rng: np.random.Generator) -> Picture:
    """Noise, clouds, stripes or flat shapes, in the example's place and now and then in its fan."""
    shape = example.frame.levels.shape
    y, x = np.indices(shape, np.float32)
    image = np.zeros(shape, np.float32)
    for kind in rng.integers(4, size=rng.integers(1, 4)):
        if kind == 0:
            image += ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), rng.uniform(0, 1.5))
        elif kind == 1:
            image += sum(_field(rng, shape, scale) * rng.uniform() ** 2 for scale in (2, 5, 12, 30))
        elif kind == 2:
            waves = np.prod(
                [np.sin(a * x + b * y + 1) for a, b in rng.normal(0, rng.uniform(0.01, 0.4), (2, 2))], 0
            )
            image += np.sign(waves) if rng.uniform() < 0.5 else waves
        else:
            for _ in range(rng.integers(2, 25)):
                (row, column), (high, wide) = rng.uniform(0, shape), rng.uniform(2, 45, 2)
                power = rng.choice([1, 2, 2, 8])
                image[abs((y - row) / high) ** power + abs((x - column) / wide) ** power < 1] = rng.normal(
                    0, 2
                )
    levels = working_frame(image, homogeneous(STEP_MM * np.eye(2)), STEP_MM).levels
    return Picture(
        Frame(
            levels * (example.frame.levels > 0) if rng.uniform() < 0.3 else levels, example.frame.mm_to_index
        )
    )
