"""What the tissues in and round a gland do to a beam.

Each structure is one step that paints on a bundle of beams. Its ranges stand beside it, and are far wider
than any one patient's, so that a real scan is one more variation. Echoes are in dB above the gland's own.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .gland import Gland
from .noise import band, ellipsoid, inside, smooth_max, texture, waves

_FLUID_DB = -38.0


@dataclass(frozen=True)
class Setting:
    """What the examination adds to the patient."""

    contrast: float  # of the gland's boundary; about 1
    water_filled: bool  # a side-looking probe sits in gel or water; round an end-fire tip the wall folds in
    implants: bool  # brachytherapy needles and seeds


class _Canvas:
    """Echo (dB) and extra loss (dB/mm) along beams of shape (beams, depth)."""

    def __init__(self, gland: Gland, setting: Setting, points: Array, step_mm: float) -> None:
        self.gland, self.setting, self.points, self.step_mm = gland, setting, points, step_mm
        self.left, self.front, self.up, labelled, self.rectum = gland.place(points)
        self.echo = np.zeros_like(labelled)
        self.loss = np.zeros_like(labelled)
        self.facing = self.incidence(labelled)
        self.draw(0)
        # Labellers draw through the capsule's bright echo, not along its inner foot, and round off what
        # they cannot see. So the edge that shows lies inside the label, unevenly.
        self.distance = (
            labelled + self.rng.normal(0.8, 0.25) + self.rng.uniform(0.1, 0.7) * waves(self.rng, points, 28)
        )
        self.outside = inside(-self.distance, 0.5)
        self.patches = waves(self.rng, points, 32)
        self.mottle = self.grain(self.rng.uniform(2.5, 5))

    def draw(self, stream: int) -> None:
        """Start a structure's own random stream, the same for every bundle of beams."""
        self.rng = np.random.default_rng([self.gland.seed, 2, stream])

    def grain(self, size_mm: float) -> Array:
        x, y, z = self.points * (1 / size_mm)
        return texture(self.rng, 0.8 * x + 0.6 * z, y, 0.8 * z - 0.6 * x)

    def incidence(self, distance: Array) -> Array:
        """Squared cosine between the beam and a surface's normal: smooth interfaces echo when faced."""
        return np.minimum(np.gradient(distance, self.step_mm, axis=-1) ** 2, 1)

    def fill(self, where: Array, echo_db: Array | float) -> None:
        self.echo += where * (echo_db - self.echo)


def tissue(gland: Gland, setting: Setting, points: Array, step_mm: float) -> tuple[Array, Array]:
    """Echo in dB and extra loss in dB/mm at (3, beams, depth) points that lie ``step_mm`` apart in depth."""
    canvas = _Canvas(gland, setting, points, step_mm)
    around = (_fat, _pelvic_floor, _vesicles, _bladder, _pedicles)
    for stream, paint in enumerate((*around, _parenchyma, _capsule, _urethra, _implants, _rectum), start=1):
        canvas.draw(stream)
        paint(canvas)
    return canvas.echo, canvas.loss


def _fat(c: _Canvas) -> None:
    """Layered fat and fascia with veins in it: bright where the beam faces the layers, dull at the sides."""
    uniform, normal, contrast = c.rng.uniform, c.rng.normal, c.setting.contrast
    x, y, z = c.points
    follow = uniform(0, 1)  # how far the layers follow the gland rather than the rectum
    depth = follow * c.distance + (1 - follow) * c.rectum + uniform(0.7, 3.5) * c.patches + 0.4 * c.mottle
    span = uniform(4, 12)
    layers = texture(
        c.rng, depth * (1 / uniform(1.3, 3)), (x + 0.4 * y) * (1 / span), (z + 0.4 * y) * (1 / span)
    )
    # Some scanners show a bright gland in dull tissue, and others a dark one in bright fat.
    c.echo += normal(-2.5, 4.2) + uniform(1, 4) * waves(c.rng, c.points, 50) + uniform(0.5, 2.5) * c.mottle
    c.echo += layers * uniform(1, 5) * (0.4 + 0.75 * c.facing) + uniform(0, 8) * (c.facing - 0.5)
    near = band(c.distance - uniform(1, 3), uniform(2, 8)) * (1 - uniform(0, 1) * (1 - c.facing))
    c.echo += near * contrast * (uniform(0, 7) + uniform(0, 3.5) * c.patches)
    retzius = inside(0.5 - c.front, 0.3) * band(c.up - normal(0.05, 0.2), uniform(0.5, 1.1))
    retzius *= band(c.left, uniform(0.4, 1.3)) * inside(c.distance - uniform(5, 18), 3)
    c.echo += retzius * contrast * (uniform(2, 12) + uniform(0, 3) * layers)
    veins = texture(c.rng, x * (1 / 4.5), c.distance * (1 / 3), z * (1 / 11))
    c.echo -= inside(uniform(0.9, 2.4) - veins, 0.3) * band(c.distance - 4, 5) * uniform(4, 14)


def _pelvic_floor(c: _Canvas) -> None:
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


def _vesicles(c: _Canvas) -> None:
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


def _bladder(c: _Canvas) -> None:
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
    c.fill(inside(distance, 1.5) * uniform(0.6, 1), normal(-6, 4) + uniform(1, 2.5) * c.mottle)
    if uniform() < 0.85:
        c.echo += band(lumen - 0.7, 1) * uniform(0, 9) * (0.3 + c.incidence(lumen))
        urine = inside(lumen, uniform(0.4, 1.5))
        c.fill(urine, uniform(_FLUID_DB, -14))
        c.loss -= urine * uniform(0, 0.3)
    balloon_mm, balloon_y = uniform(8, 14), -floor_mm - uniform(0.4, 1.1) * height
    if uniform() < 0.15:
        balloon = ellipsoid((x - normal(0, 3), y - balloon_y, z - length - balloon_mm), (balloon_mm,) * 3)
        c.fill(inside(balloon), _FLUID_DB)
        c.fill(band(balloon, 0.9), uniform(-8, 0) + 12 * c.incidence(balloon))


def _pedicles(c: _Canvas) -> None:
    """Bright fat round the nerves and vessels that run along the gland's back corners and into its base."""
    uniform, normal = c.rng.uniform, c.rng.normal
    aside = inside(uniform(0.15, 0.5) - abs(c.left), 0.2)
    bundles = inside(c.front + uniform(0.25, 0.75), 0.3) * normal(8.5, 4.5)
    shoulders = inside(uniform(0.2, 0.6) - c.up, 0.3) * normal(5.5, 4.5)
    hugging = band(c.distance - uniform(1, 3), uniform(2.5, 7))
    c.echo += hugging * np.maximum(aside * bundles, (0.4 + 0.6 * aside) * shoulders) * (1 + 0.25 * c.patches)


def _parenchyma(c: _Canvas) -> None:
    """A bright peripheral zone, a nodular transition zone with its own false edge, and dark muscle."""
    uniform, normal = c.rng.uniform, c.rng.normal
    width, height, _ = c.gland.radii_mm
    fine = c.grain(uniform(1.3, 2.6))
    slow = waves(c.rng, c.points, 30)
    share = float(np.clip(0.62 + 0.013 * (width - 25) + normal(0, 0.1), 0.35, 0.9))
    split = uniform(0, 0.35) * share
    offsets = (abs(c.left) - split, c.front - uniform(0.6, 1) * (1 - share), c.up - uniform(0, 0.35))
    radii = (share - 0.7 * split, share * uniform(0.9, 1.15), share * uniform(0.9, 1.25))
    zone = ellipsoid(offsets, radii) * height + uniform(0, 1.2) * slow + 0.3 * c.mottle
    transition = inside(zone, uniform(0.5, 2.5))
    echo = uniform(0.4, 2) * fine + uniform(0.5, 2.5) * slow + normal(1.5, 1.5) + uniform(0.3, 1.8) * c.mottle
    echo += uniform(0, 1.3) * c.grain(uniform(6, 10))
    echo += transition * (normal(-2.8, 3.2) + uniform(0, 2) * c.mottle + uniform(0, 1) * fine)
    echo -= band(zone, uniform(0.7, 2)) * max(normal(2, 3.5), -2) * (1 + 0.4 * c.patches)

    stroma = band(c.left, uniform(0.2, 0.7)) * inside(uniform(0.35, 0.85) - c.front, 0.2)
    neck = inside(uniform(0.2, 0.75) - c.up, 0.3) * band(c.left, uniform(0.25, 1.6))
    neck *= inside(uniform(-1.2, 0) - c.front, 0.25)
    echo -= np.maximum(stroma * uniform(0, 9), neck * uniform(0, 12)) * (1 - 0.3 * transition)
    toward_apex = inside(c.up + uniform(0.3, 0.9), 0.25)
    echo -= toward_apex * inside(uniform(-0.6, 0.2) - c.front, 0.3) * max(normal(-1, 4), 0)
    echo -= np.clip(c.up, -1, 1) * normal(1.2, 1.5)  # the peripheral zone makes up most of the apex
    lesion = (
        (c.left - normal(0, 0.5)) ** 2 + (c.front - normal(-0.4, 0.4)) ** 2 + (c.up - normal(0, 0.5)) ** 2
    )
    echo -= inside(lesion - uniform(0.03, 0.15), 0.04) * max(normal(0, 5), 0)
    echo -= inside(c.mottle + uniform(2.3, 4), 0.2) * 14  # cysts

    stones = inside(uniform(1.4, 4.2) - 0.75 * fine - 0.5 * c.mottle - 0.4 * slow, 0.2)
    stones *= band(zone + 1, 3.5) * band(c.left, 0.6) * inside(c.front - 0.2, 0.2) * (1 - c.outside)
    c.loss += stones * uniform(0, 5) + (1 - c.outside) * normal(0, 0.05)
    c.loss += band(zone, 1.2) * band(c.incidence(zone), 0.1) * (1 - c.outside) * max(normal(0, 0.4), 0)
    # The edge is crisp in places and lost in others, most of all at base and apex, and where beams graze it.
    blur = uniform(0.35, 0.9) + uniform(0, 2.2) * np.minimum(c.up * c.up, 1) / c.setting.contrast
    blur += uniform(0, 2) * band(c.facing, 0.35) / c.setting.contrast
    c.fill(inside((c.distance + uniform(0, 0.45) * c.mottle) / blur, 1), echo + 16 * stones)


def _capsule(c: _Canvas) -> None:
    """The capsule's echo lies on the boundary; the dark rim, which labellers include, lies inside it."""
    uniform, contrast = c.rng.uniform, c.setting.contrast
    fade = 1 - uniform(0.2, 1) * np.minimum(c.up * c.up, 1)
    broken = np.clip(0.8 + uniform(0.2, 0.7) * waves(c.rng, c.points, 24), 0, 1.6) * fade * contrast
    distance = c.distance + uniform(0, 0.6) * c.patches
    # The rim is widest where beams graze it, and is pressed flat against the rectum.
    rim_mm = uniform(0.6, 2) * (1 + uniform(0, 1) * (1 - c.facing))
    free = 1 - inside(c.front + 0.5, 0.3) * c.facing * uniform(0.5, 1)
    rim = band((distance + uniform(0, 0.7)) / rim_mm + 1, 1) * free
    c.echo -= rim * (broken + uniform(0, 1) * (1 - fade)) * uniform(-0.5, 6.5)
    c.echo += (
        band(distance - uniform(-0.2, 1), uniform(0.6, 1.3)) * broken * uniform(0, 7) * (0.15 + c.facing)
    )
    # Where beams graze the gland, refraction dims its flanks and casts shadows.
    flanks = band(c.facing, uniform(0.2, 0.7)) * inside(uniform(-0.8, -0.2) - c.front, 0.3)
    c.echo -= band(distance, uniform(2, 9)) * flanks * max(c.rng.normal(3.5, 3.5), 0)
    c.loss += band(distance, 1.2) * band(c.facing, 0.08) * uniform(0, 0.7)


def _urethra(c: _Canvas) -> None:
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
    c.echo += band(distance, uniform(0.7, 1.6)) * within * normal(1, 5)
    septum = band(across, uniform(0.8, 3)) * inside(-forward, 2) * (1 - c.outside)
    c.echo += septum * normal(-1, 3.5)
    if uniform() < 0.3:
        radius_mm = uniform(1.5, 3)
        c.fill(inside(distance - radius_mm) * uniform(0, 1), -18.0)
        c.fill(band(distance - radius_mm, 0.7), uniform(-3, 3) + uniform(4, 14) * c.incidence(distance))
        c.loss += inside(distance - radius_mm) * uniform(0, 3)


def _implants(c: _Canvas) -> None:
    """Needles on the template's grid, parallel to the probe, or the rows of seeds that they leave."""
    if not c.setting.implants:
        return
    uniform = c.rng.uniform
    x, y, z = c.points
    column, row = np.round(x / 10), np.round(y / 10)
    used = texture(c.rng, 3 * column, 3 * row, np.zeros_like(x)) > uniform(-0.7, 1)
    metal = band(np.hypot(x - 10 * column, y - 10 * row), 0.9) * used * inside(c.distance + 1.5)
    if uniform() < 0.5:
        metal *= np.sin(z * 0.63 + 2 * column + row) > 0.2
    c.echo += metal * uniform(10, 24)
    c.loss += metal * uniform(0, 2.5)


def _rectum(c: _Canvas) -> None:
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
    c.fill(wall, echo)
    if c.setting.water_filled:
        c.fill(inside(c.rectum, 0.3), uniform(_FLUID_DB - 10, -20))
        c.fill(band(c.rectum - 0.4, 0.7) * uniform(0.3, 1), uniform(5, 16))
    else:
        c.fill(inside(c.rectum, 1), normal(-2, 4) + 3 * layers + 2 * c.mottle)
