"""What lies in a gland and on its boundary. Each structure is one step that paints on a ``Canvas``."""

import numpy as np

from .canvas import Canvas
from .noise import band, ellipsoid, inside, texture, waves


def parenchyma(c: Canvas) -> None:
    """A bright peripheral zone, a nodular transition zone with its own false edge, and dark muscle."""
    uniform, normal = c.rng.uniform, c.rng.normal
    width, height, _ = c.gland.radii_mm
    fine = c.grain(uniform(1.3, 2.6))
    slow = waves(c.rng, c.points, 30)
    share = float(np.clip(0.62 + 0.013 * (width - 25) + normal(0, 0.1), 0.35, 0.9))
    share *= 1 - c.hard(0, 0.25, 0.25)
    # Pressed flat, it stays rounder than the gland. It may also taper down the urethra.
    flattening = c.gland.pressure.flattening if c.gland.pressure else 0
    narrowed = (
        1 + c.hard(0, 0.3, 0.4) + flattening * c.hard(0, 0.7) + c.hard(0, 1.2, 0.5) * np.clip(-c.up, 0, 1)
    )
    split = uniform(0, 0.35) * share
    offsets = (
        abs(c.left) * narrowed - split,
        c.front - uniform(0.6, 1) * (1 - share),
        c.up - uniform(0, 0.35),
    )
    radii = (share - 0.7 * split, share * uniform(0.9, 1.15), share * uniform(0.9, 1.25))
    zone = ellipsoid(offsets, radii) * height + uniform(0, 1.2) * slow + 0.3 * c.mottle
    transition = inside(zone, uniform(0.5, 2.5))
    echo = uniform(0.4, 2) * fine + uniform(0.5, 2.5) * slow + normal(1.5, 1.5) + uniform(0.3, 1.8) * c.mottle
    echo += uniform(0, 1.3) * c.grain(uniform(6, 10))
    echo += transition * (normal(-2.8, 3.2) + uniform(0, 2) * c.mottle + uniform(0, 1) * fine)
    echo -= band(zone, uniform(0.7, 2)) * max(normal(2, 3.5), -2) * (1 + 0.4 * c.patches)
    # The transition zone can pass for the whole gland: dark, with a rim, in a zone as bright as fat.
    peripheral = (1 - transition) * inside(c.front - c.hard(-0.3, 0.9), 0.4)
    echo += peripheral * (
        c.hard(-4, 7, 0.45) + c.hard(0.5, 3.5, 0.7) * c.layers * (1 + 0.6 * np.clip(-c.up, 0, 1))
    )
    grazed = band(c.incidence(zone), 0.3)
    echo -= band(zone + 1, uniform(1.2, 3)) * grazed * c.hard(2, 9, 0.45)
    echo += band(zone - 1.5, 1.2) * c.hard(0, 6, 0.3) * (1 + 0.5 * slow)
    echo += c.hard(0, 6, 0.35) * inside(c.front + c.hard(0.2, 0.8) + 0.1 * slow, 0.25)
    echo -= c.hard(0, 7, 0.45) * inside(
        c.hard(0.55, 0.95) - abs(c.left + c.hard(-0.3, 0.3)), 0.2
    )  # dark horns
    echo += c.hard(0, 5, 0.6) * np.maximum(c.layers + 0.5 * fine - 1, 0)
    echo += c.hard(0.3, 2.4) * c.grain(uniform(1.6, 4)) * np.clip(1 + 0.5 * slow, 0, 2)

    stroma = band(c.left, uniform(0.2, 0.7)) * inside(uniform(0.35, 0.85) - c.front, 0.2)
    neck = inside(uniform(0.2, 0.75) - c.up, 0.3) * band(c.left, uniform(0.25, 1.6))
    neck *= inside(uniform(-1.2, 0) - c.front, 0.25)
    echo -= np.maximum(stroma * uniform(0, 9), neck * uniform(0, 12)) * (1 - 0.3 * transition)
    dark_front = inside(c.hard(0, 0.7) - c.front + 0.12 * slow, 0.25) * band(
        c.left - c.hard(-0.3, 0.3), uniform(0.25, 1)
    )
    echo -= dark_front * c.hard(3, 12, 0.25)
    toward_apex = inside(c.up + uniform(0.3, 0.9), 0.25)
    echo -= toward_apex * inside(uniform(-0.6, 0.2) - c.front, 0.3) * max(normal(-1, 4), 0)
    echo -= np.clip(c.up, -1, 1) * normal(1.2, 1.5)  # the peripheral zone makes up most of the apex
    lesion = (
        (c.left - normal(0, 0.5)) ** 2 + (c.front - normal(-0.4, 0.4)) ** 2 + (c.up - normal(0, 0.5)) ** 2
    )
    echo -= inside(lesion - uniform(0.03, 0.15), 0.04) * max(normal(0, 5), 0)
    echo -= inside(c.mottle + uniform(2.3, 4) - c.hard(0.2, 0.9, 0.25), 0.15) * (14 + c.hard(0, 20))  # cysts

    stones = inside(uniform(1.4, 4.2) - 0.75 * fine - 0.5 * c.mottle - 0.4 * slow, 0.2)
    stones *= band(zone + 1, 3.5) * band(c.left, 0.6) * inside(c.front - 0.2, 0.2) * (1 - c.outside)
    c.loss += stones * uniform(0, 5) + (1 - c.outside) * normal(0, 0.05)
    c.loss += band(zone, 1.2) * grazed**9 * (1 - c.outside) * max(normal(0, 0.4), 0)
    c.loss += band(zone, 1.5) * grazed**4 * (1 - c.outside) * c.hard(0, 0.6, 0.4)
    c.loss += c.hard(0, 0.25, 0.6) * c.mottle * (1 - c.outside)  # nodules cast stripes
    # The edge is crisp in places and lost in others, most of all at base and apex, and where beams graze it.
    blur = uniform(0.35, 0.9) + uniform(0, 2.2) * np.minimum(c.up * c.up, 1) / c.setting.contrast
    blur += uniform(0, 2) * band(c.facing, 0.35) / c.setting.contrast
    c.fill(inside((c.distance + uniform(0, 0.45) * c.mottle) / blur, 1), echo + 16 * stones)


def capsule(c: Canvas) -> None:
    """The capsule's echo lies on the boundary; the dark rim, which labellers include, lies inside it."""
    uniform, contrast = c.rng.uniform, c.setting.contrast
    fade = 1 - uniform(0.2, 1) * np.minimum(c.up * c.up, 1)
    broken = np.clip(0.8 + uniform(0.2, 0.7) * waves(c.rng, c.points, 24), 0, 1.6) * fade * contrast
    broken *= 1 - c.hard(0.5, 1, 0.25) * inside(c.front + 0.2, 0.3)  # none shows against the rectal wall
    distance = c.distance + uniform(0, 0.6) * c.patches
    # The rim is widest where beams graze it, and is pressed flat against the rectum.
    rim_mm = uniform(0.6, 2) * (1 + uniform(0, 1) * (1 - c.facing))
    free = 1 - inside(c.front + 0.5, 0.3) * c.facing * uniform(0.5, 1)
    rim = band((distance + uniform(0, 0.7)) / rim_mm + 1, 1) * free
    c.echo -= rim * (1 - c.facing) * c.hard(0, 5, 0.6)
    c.echo -= rim * (broken + uniform(0, 1) * (1 - fade)) * uniform(-0.5, 6.5)
    c.echo += (
        band(distance - uniform(-0.2, 1), uniform(0.6, 1.3)) * broken * uniform(0, 7) * (0.15 + c.facing)
    )
    # Where beams graze the gland, refraction dims its flanks and casts shadows.
    flanks = band(c.facing, uniform(0.2, 0.7)) * inside(uniform(-0.8, -0.2) - c.front, 0.3)
    c.echo -= band(distance, uniform(2, 9)) * flanks * max(c.rng.normal(3.5, 3.5), 0)
    c.loss += band(distance, 1.2) * band(c.facing, 0.08) * uniform(0, 0.7)


def urethra(c: Canvas) -> None:
    """It bends forward from the verumontanum to the bladder neck, and may hold a catheter or gel."""
    uniform, normal = c.rng.uniform, c.rng.normal
    width, height, _ = c.gland.radii_mm
    turn = c.up - normal(-0.3, 0.12)
    bend = np.sqrt(turn * turn + 0.1)
    path = normal(-0.2, 0.14) + uniform(0.05, 0.3) * (bend + turn) + uniform(0, 0.12) * (bend - turn)
    across, forward = c.left * width - normal(0, 0.8), (c.front - path) * height
    distance = np.sqrt(across * across + forward * forward)
    within = inside(c.up - 1.1, 0.1)
    sleeve = band(distance, uniform(2, 6)) * within
    c.echo -= sleeve * (uniform(-2.5, 4) + uniform(0, 4) * np.clip(c.up, -1, 1))
    c.loss += sleeve * max(normal(0.1, 0.4), -0.3)
    c.echo -= (
        band(distance - uniform(4, 8), 1.5) * inside(c.up + 0.2, 0.3) * c.hard(2, 8, 0.35)
    )  # the sphincter
    c.echo += band(distance, uniform(0.7, 1.6)) * within * normal(1, 5)
    septum = band(across, uniform(0.8, 3)) * inside(-forward, 2) * (1 - c.outside)
    c.echo += septum * normal(-1, 3.5)
    c.loss += band(distance, uniform(3, 7)) * within * c.hard(0, 1.2, 0.25)
    if uniform() < 0.35:
        radius_mm = uniform(1.5, 3)
        c.fill(inside(distance - radius_mm) * uniform(0, 1), -18.0)
        c.fill(band(distance - radius_mm, 0.7), uniform(-3, 3) + uniform(4, 14) * c.incidence(distance))
        c.loss += inside(distance - radius_mm) * uniform(-0.5, 2.5)
        c.ring(band(distance, radius_mm), c.hard(3, 14, 0.5), uniform(8, 40))


def implants(c: Canvas) -> None:
    """Needles on the template's grid, parallel to the probe, or the rows of seeds that they leave."""
    if not c.setting.implants:
        return
    uniform = c.rng.uniform
    x, y, z = c.points
    pitch = uniform(7, 12)
    x, y = x + uniform(0, pitch) + uniform(-0.08, 0.08) * z, y + uniform(0, pitch) + uniform(-0.08, 0.08) * z
    column, row = np.round(x / pitch), np.round(y / pitch)
    used = texture(c.rng, 3 * column, 3 * row, np.zeros_like(x)) > uniform(-0.7, 1)
    metal = band(np.hypot((x - pitch * column) * uniform(0.5, 1), y - pitch * row), 0.9) * used
    if uniform() < 0.35:
        metal *= inside(c.distance - 1) * (np.sin(z * 0.63 + 2 * column + row) > 0.2)
    else:  # needles come in through the perineum, and so lie below the apex too
        metal *= inside(c.left**2 + c.front**2 - uniform(0.7, 1.1), 0.05) * inside(
            c.up - uniform(0.6, 1.1), 0.05
        )
    c.echo += metal * uniform(8, 22)
    c.ring(metal, uniform(0, 16), uniform(3, 18))
    c.loss += metal * uniform(0, 4)
