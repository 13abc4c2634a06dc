"""What the tissues in and round a gland do to a beam."""

from ..arrays import Array
from .canvas import Canvas, Setting
from .gland import Gland
from .interior import capsule, implants, parenchyma, urethra
from .surroundings import bladder, fat, pedicles, pelvic_floor, rectum, vesicles

_STRUCTURES = (fat, pelvic_floor, vesicles, bladder, pedicles, parenchyma, capsule, urethra, implants, rectum)


def tissue(gland: Gland, setting: Setting, points: Array, step_mm: float) -> tuple[Array, Array]:
    """Echo in dB and extra loss in dB/mm at (3, beams, depth) points that lie ``step_mm`` apart in depth."""
    canvas = Canvas(gland, setting, points, step_mm)
    for stream, paint in enumerate(_STRUCTURES, start=1):
        canvas.draw(stream)
        paint(canvas)
    return canvas.echo, canvas.loss
