"""Pictures that are not ultrasound of a prostate, from which the models learn when to doubt."""

import numpy as np

from ..arrays import Array
from .noise import band, inside, texture, waves


def impostor_echo(rng: np.random.Generator, points: Array) -> tuple[Array, Array]:
    """Brightness from 0 to 1 at (3, rows, columns) points in mm, and where there is any picture at all.

    It is noise, clouds, stripes or, like CT and MR, organs of even grey with sharp borders.
    """
    uniform = rng.uniform
    seen = np.ones(points.shape[1:], np.float32)
    kind = rng.choice(4, p=[0.2, 0.4, 0.2, 0.2])
    if kind == 0:
        echo = uniform(0, 1) ** 3 * waves(rng, points, uniform(40, 200))
    elif kind == 1:
        count = int(rng.choice([1, 2, 4, 8, 24, 24]))  # from stripes to clouds
        echo = waves(rng, points, float(np.exp(uniform(np.log(6), np.log(150)))), count)
        if uniform() < 0.2:  # or a test pattern
            echo = np.sign(echo)
    else:
        echo = 0.1 * waves(rng, points, 100)
        for _ in range(rng.integers(1, 3 if kind == 2 else 9)):
            middle = rng.normal(0, 6 if kind == 2 else 22, (3, 1, 1)).astype(np.float32)
            radii = uniform(6, 40) * uniform(0.7, 1.3, (3, 1, 1)).astype(np.float32)
            relative = np.linalg.norm((points - middle) / radii, ord=rng.choice([2, 2, np.inf]), axis=0) - 1
            organ = inside(relative, 0.04) if uniform() < 0.8 else band(relative, 0.1)
            echo += organ * (rng.normal() - echo)
        if uniform() < 0.3:
            seen *= relative < 0
    grain = texture(rng, *(points / uniform(0.8, 5 if kind == 0 else 2)))
    echo += grain * (1.0 if kind == 0 else uniform(0, 0.7) ** 2)
    if uniform() < 0.5:  # the picture ends somewhere
        corners = uniform(15, 60, (2, 3, 1, 1)).astype(np.float32)
        seen *= ((points > -corners[0]) & (points < corners[1])).all(axis=0)
    return (echo - echo.min()) / (np.ptp(echo) + 1e-6), seen
