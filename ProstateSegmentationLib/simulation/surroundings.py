"""What lies round a gland. Each structure is one step that paints on a ``Canvas``."""

import numpy as np

from .canvas import FLUID_DB, Canvas
from .noise import band, ellipsoid, inside, smooth_max, texture, waves


def fat(c: Canvas) -> None:
    """Layered fat and fascia with veins in it: bright where the beam faces the layers, dull at the sides."""
    uniform, normal, contrast = c.rng.uniform, c.rng.normal, c.setting.contrast
    x, _, z = c.points
    layers = c.layers
    # Some scanners show a bright gland in dull tissue, and others a dark one in bright fat.
    c.echo += normal(-2.5, 4.2) + uniform(1, 4) * waves(c.rng, c.points, 50) + uniform(0.5, 2.5) * c.mottle
    c.echo += layers * uniform(1, 5) * (0.4 + 0.75 * c.facing) + uniform(0, 8) * (c.facing - 0.5)
    fascia = np.maximum(layers - uniform(0, 1), 0) * np.clip(0.8 + 0.5 * c.patches, 0, 1.5)
    c.echo += (fascia - 0.2) * c.hard(0, 6, 0.5)
    near = band(c.distance - uniform(1, 3), uniform(2, 8)) * (1 - uniform(0, 1) * (1 - c.facing))
    c.echo += near * contrast * (uniform(0, 7) + uniform(0, 3.5) * c.patches)
    retzius = inside(0.5 - c.front, 0.3) * band(c.up - normal(0.05, 0.2), uniform(0.5, 1.1))
    retzius *= band(c.left, uniform(0.4, 1.3)) * inside(c.distance - uniform(5, 18), 3)
    c.echo += retzius * contrast * (uniform(2, 12) + uniform(0, 3) * layers)
    veins = texture(c.rng, x * (1 / 4.5), c.distance * (1 / 3), z * (1 / 11))
    c.echo -= inside(uniform(0.9, 2.4) - veins, 0.3) * band(c.distance - 4, 5) * uniform(4, 14)


def pelvic_floor(c: Canvas) -> None:
    """Levator muscles that close in below the apex, the sphincter between them, and the pubic bone."""
    uniform, normal = c.rng.uniform, c.rng.normal
    width, height, length = c.gland.radii_mm
    x, y, z = c.points
    sling = abs(x) - width * uniform(0.95, 1.35) - np.minimum(z, 5) * uniform(0.25, 0.65) + 1.5 * c.patches
    muscle = inside(-sling, 1.5) * inside(sling - uniform(5, 20), 2) * inside(uniform(1, 4) - c.distance, 1)
    c.echo += muscle * normal(-5, 3.5) + band(sling, 1.2) * uniform(0, 5)

    # The sphincter carries the gland's own texture on, which is what hides the apex.
    column = np.sqrt((c.left * width) ** 2 + ((c.front - normal(-0.1, 0.12)) * height) ** 2)
    sphincter = inside(column - uniform(4, 10), 2) * inside(c.up + 0.6, 0.15)
    c.fill(sphincter * uniform(0.3, 1), normal(-2, 4) + 1.5 * c.mottle)

    slope = uniform(0.5, 1.4)
    corner = c.gland.lumen_mm + c.gland.wall_mm + height * uniform(1.3, 2.2)
    arch = (corner + slope * (z + 0.7 * length) + y - uniform(0, 0.012) * x * x) / (1 + slope**2) ** 0.5
    bone = smooth_max(arch + uniform(0, 5) + c.patches, uniform(3, 8) - c.distance, 5)
    bone = smooth_max(bone, corner * uniform(0.65, 1) + y, 8)
    if uniform() < 0.8:
        c.echo += band(bone - 1, 1.5) * uniform(0, 10) * (0.4 + c.incidence(bone))
        c.fill(inside(bone, uniform(1, 4)), uniform(-28, -8) + c.mottle)


def vesicles(c: Canvas) -> None:
    """Seminal vesicles and ampullae: dark, lobulated, in bright fat behind and above the base."""
    uniform, normal = c.rng.uniform, c.rng.normal
    width, _, length = c.gland.radii_mm
    x, _, z = c.points
    thickness = uniform(2.5, 7)
    above = z - length * uniform(0.9, 1.1) - uniform(4, 12)
    lift = c.rectum - c.gland.wall_mm - thickness - uniform(0, 2.5) - uniform(0, 0.3) * above
    offsets = (abs(x) - uniform(0.2, 0.55) * width - 0.3 * above, lift, above)
    distance = ellipsoid(offsets, (uniform(11, 20), thickness, uniform(13, 22))) + 0.6 * c.mottle
    c.echo += band(distance - 1.5, 2.5) * uniform(1, 9)
    c.fill(inside(distance, 0.8), normal(-6, 3.5) + uniform(1, 3) * c.mottle)


def bladder(c: Canvas) -> None:
    """From empty to full, resting on the base, with a muscular wall and sometimes a catheter's balloon."""
    uniform, normal = c.rng.uniform, c.rng.normal
    _, height, length = c.gland.radii_mm
    x, y, z = c.points
    # A slack one drapes itself over the base and round the rectum: a dark crescent with a gland's outline.
    slack = float(np.clip(uniform(-0.7, 1.5), 0, 1))
    wall_mm = uniform(1, 10) * (1 - 0.6 * slack)
    lift_mm = uniform(5, 15) * (1 - slack) + slack * (uniform(0.05, 0.55) * height - wall_mm)
    depth_mm = uniform(30, 80) * (1 - slack) + slack * (1.6 * height + uniform(2, 25) - lift_mm)
    radii = (uniform(22, 50), depth_mm / 2, uniform(14, 40))
    floor_mm = c.gland.lumen_mm + c.gland.wall_mm + lift_mm
    wrap = slack * uniform(0.4, 1)
    forward = wrap * (c.rectum + c.gland.lumen_mm) - (1 - wrap) * y - floor_mm - radii[1]
    above = z - length * (uniform(0.05, 0.9) * (1 - slack) + slack * uniform(0.3, 0.75)) - radii[2]
    above = above * (abs(above) / radii[2]) ** (2 * slack)  # which flattens its underside
    distance = ellipsoid((x - normal(0, 3), forward, above), radii) + (1.2 + slack) * c.patches
    distance = smooth_max(distance, c.gland.wall_mm - c.rectum, 2)
    lumen = (
        smooth_max(distance + wall_mm, wall_mm * uniform(0.1, 1) - c.distance, 3) + uniform(0, 0.7) * c.mottle
    )
    c.fill(
        inside(distance, 1.5) * uniform(0.6, 1),
        normal(-6, 4) + c.hard(2, 7, 0.35) + uniform(1, 2.5) * c.mottle,
    )
    if uniform() < 0.85:
        c.echo += band(lumen - 0.7, 1) * uniform(0, 9) * (0.3 + c.incidence(lumen))
        urine = inside(lumen, uniform(0.4, 1.5))
        c.fill(urine, uniform(FLUID_DB, -14))
        c.loss -= urine * uniform(0, 0.3)
    balloon_mm, balloon_y = uniform(8, 14), -floor_mm - uniform(0.4, 1.1) * height
    if uniform() < 0.2:
        balloon = ellipsoid((x - normal(0, 3), y - balloon_y, z - length - balloon_mm), (balloon_mm,) * 3)
        c.fill(inside(balloon), FLUID_DB)
        c.fill(band(balloon, 0.9), uniform(-8, 0) + 12 * c.incidence(balloon))


def pedicles(c: Canvas) -> None:
    """Bright fat round the nerves and vessels that run along the gland's back corners and into its base."""
    uniform, normal = c.rng.uniform, c.rng.normal
    aside = inside(uniform(0.15, 0.5) - abs(c.left), 0.2)
    bundles = inside(c.front + uniform(0.25, 0.75), 0.3) * normal(8.5, 4.5)
    shoulders = inside(uniform(0.2, 0.6) - c.up, 0.3) * normal(5.5, 4.5)
    hugging = band(c.distance - uniform(1, 3), uniform(2.5, 7))
    hugging *= 1 - c.hard(0.3, 1, 0.2)
    c.echo += hugging * np.maximum(aside * bundles, (0.4 + 0.6 * aside) * shoulders) * (1 + 0.25 * c.patches)


def rectum(c: Canvas) -> None:
    """The wall's bright and dark layers, the fat plane in front of them, and the lumen."""
    uniform, normal = c.rng.uniform, c.rng.normal
    x, _, z = c.points
    wall_mm = c.gland.wall_mm
    depth = c.rectum + uniform(0, 0.4) * c.patches
    layers = texture(c.rng, depth * (1 / uniform(1, 2)), x * (1 / uniform(8, 25)), z * (1 / uniform(15, 40)))
    wall = inside(depth - wall_mm - uniform(0, 0.6) * np.clip(c.distance, 0, 8), 0.8) * c.outside
    echo = normal(4, 3) + uniform(1.5, 4.5) * layers + c.patches
    echo -= band(depth - wall_mm * uniform(0.35, 0.65), max(0.16 * wall_mm, 0.6)) * uniform(0, 10)
    echo += band(depth - wall_mm + 0.5, uniform(0.7, 1.5)) * uniform(0, 6)
    # Pressed thin, the wall is no brighter than the peripheral zone, and nothing but its layers marks it off.
    c.fill(wall * (1 - c.hard(0.3, 0.9, 0.2) * inside(0.5 * wall_mm - depth, 1)), echo + c.hard(-2, 6))
    if c.setting.water_filled:
        c.fill(inside(c.rectum, 0.3), uniform(FLUID_DB - 10, -20))
        c.fill(band(c.rectum - 0.4, 0.7) * uniform(0.3, 1), uniform(5, 16))
    else:
        c.fill(inside(c.rectum, 1), normal(-2, 4) + 3 * layers + 2 * c.mottle)
