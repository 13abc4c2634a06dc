"""Other scanners, knobs and poses, imitated on a training picture; and pictures that are no scan at all."""

import numpy as np
from scipy import ndimage

from ...aam.picture import STEP_MM, Picture, blurred
from ...aam.textures import INTENSITY, Texture
from ...arrays import Array, homogeneous, transform
from ...frame import Frame, working_frame
from ...shape.contour import as_contour, as_points, landmarks, radius, smooth_curve
from .examples import Example


class Posed(Picture):
    """A picture seen through a smooth map about a centre, which becomes zero. It shares the layers.

    The map takes z to the centre plus (a z + b z*) plus a ``bend`` in z^2, z z* and z*^2.
    """

    def __init__(
        self, picture: Picture, centre: complex, linear: tuple[complex, complex], bend: list[complex]
    ) -> None:
        self._picture, self._centre, self._linear, self._bend = picture, centre, linear, bend

    def sample(
        self, positions: Array, texture: Texture = INTENSITY, blur_mm: float = 0.0, pool_mm: float = 0.0
    ) -> tuple[Array, Array]:
        return self._picture.sample(self._source(positions), texture, blur_mm, pool_mm)

    def _source(self, z: Array) -> Array:
        (a, b), (c, d, e), other = self._linear, self._bend, z.conj()
        return (a + c * z + d * other) * z + (b + e * other) * other + self._centre

    def carry(self, contour: Array) -> Array:
        """The landmarks, in this picture, of a contour in the source."""
        (a, b), curve = self._linear, smooth_curve(contour, 2)
        determinant, carried = abs(a) ** 2 - abs(b) ** 2, np.zeros_like(curve)
        for _ in range(6):
            gap = curve - self._source(carried)
            carried = carried + (a.conjugate() * gap - b * gap.conj()) / determinant
        return carried if determinant > 0 else carried[::-1]


def posed(
    picture: Picture, contour: Array, rng: np.random.Generator, turn: complex = 1
) -> tuple[Posed, Array]:
    """Scaled, squeezed, bent, tilted, perhaps mirrored, and multiplied by ``turn``; with its landmarks."""
    scale, tilt, squeeze, shear = rng.normal(0, [0.1, 0.12 if rng.uniform() < 0.85 else 0.3, 0.05, 0.03])
    direct = complex(np.exp(scale + 1j * tilt))
    reflected = direct * complex(squeeze, shear)
    if rng.uniform() < 0.5:
        direct, reflected = -reflected, -direct
    # Small enough that the map does not fold within the reach of a strip, however small the gland.
    bend = as_contour(rng.uniform(-0.04, 0.04, (3, 2))) / max(np.abs(contour - contour.mean()).max(), 22)
    view = Posed(picture, complex(contour.mean()), (direct / turn, reflected * turn), bend.tolist())
    return view, landmarks(view.carry(contour), len(contour))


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

    echo: Array = levels.astype(np.float32)
    if uniform() < 0.6:  # bright specks and mottle, which real tissue has more of than any model of it
        specks = np.maximum(_field(rng, echo.shape, uniform(1.5, 5)) - uniform(0, 1.5), 0)
        echo += uniform(0, 50) * specks * np.clip(_field(rng, echo.shape, 20) + 0.5, 0, 1.5)
        echo = np.clip(echo + uniform(0, 12) * _field(rng, echo.shape, uniform(3, 8)), 1, 255) * seen
    if (draw := uniform()) < 0.25:
        echo = blurred(echo, uniform(0.3, 1.2, 2))
    elif draw < 0.4:
        echo += uniform(0.3, 1.2) * (echo - blurred(echo, 1.2))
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
    if uniform() < 0.06:  # or through the gland
        outwards = np.exp(1j * (rng.choice([0, 1, 0, 1, -0.5]) * np.pi + normal(0, 0.15)))
        beyond = (x - centre.real) * outwards.real + (y[:, None] - centre.imag) * outwards.imag
        seen &= beyond < uniform(-0.2, 0.8) * size
    if uniform() < 0.1:  # a surround that is noisy or carries text is not recognised as one
        echo, seen = echo * seen, np.ones_like(seen)
    elif black and uniform() < 0.5:  # and wide black patches are mistaken for it
        seen &= ~ndimage.maximum_filter(ndimage.minimum_filter(echo == 0, 3), 5)
    if uniform() < 0.3:
        _burn(echo, contour, rng)
    return Picture(Frame((1 + 254 * echo) * seen, example.frame.mm_to_index))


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
