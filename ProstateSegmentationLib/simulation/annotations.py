"""What scanners burn into a picture: text, a ruler, calipers."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Array


def annotation_mask(rng: np.random.Generator, gland: Array, pixel_mm: float) -> Array:
    """Where to burn white into a picture whose gland has that (rows, columns) mask."""
    rows, columns = gland.shape
    sheet = Image.new("1", (columns, rows))
    draw = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(max(rng.uniform(2, 3.5) / pixel_mm, 5))
    for corner in ((0.01, 0.01), (0.8, 0.01), (0.01, 0.8)):
        lines = [
            f"{name} {rng.integers(1, 99)}" for name in rng.choice(["Gain", "MHz", "DR", "FPS", "MI"], 3)
        ]
        draw.multiline_text((corner[0] * columns, corner[1] * rows), "\n".join(lines), fill=1, font=font)
    thickness = max(round(0.25 / pixel_mm), 1)
    for row in np.arange(0, rows, 5 / pixel_mm):
        draw.line([(columns - 2.5 / pixel_mm, row), (columns, row)], fill=1, width=thickness)
    if gland.any() and rng.uniform() < 0.5:
        points = np.argwhere(gland)[:, ::-1]
        for ends in (points[[points[:, n].argmin(), points[:, n].argmax()]] for n in (0, 1)):
            for dot in np.linspace(ends[0], ends[1], 20):
                draw.ellipse([*dot, *(dot + (thickness - 1))], fill=1)
            for end in ends:
                draw.text(tuple(end), "+", fill=1, font=font, anchor="mm")
    return np.asarray(sheet)
