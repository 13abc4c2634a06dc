"""What a report draws over an outlined picture: the diameters, and the stretches that are unsure."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ..arrays import Array
from ..result import Result
from .report_panels import PlanePicture

OUTLINE, UNSURE, CHORD = (255, 214, 0), (217, 77, 255), (90, 200, 255)
_IN_PLANE_MM = 0.5
_NEAR_MM = 3.0  # farther than a surface's vertices lie apart
_THICKENING = 2  # pixels, so that it shows on a printer without colour too


def through_chords(result: Result) -> Array | None:
    """The point whose three planes hold a whole gland's three diameters."""
    if result.calipers_lps is None or len(result.calipers_lps) < 3:
        return None
    width, height, _ = result.calipers_lps[:, 0] @ result.to_patient.T
    return np.array([height[0], *width[1:]]) @ result.to_patient


def marked(shown: PlanePicture, result: Result) -> PlanePicture:
    """With the diameters that lie in its plane, and with the outline thick wherever it is unsure."""
    picture = shown.picture.copy()
    if result.unsure is not None and result.unsure.any():
        picture.paste(
            UNSURE, mask=Image.fromarray(_unsure_pixels(shown, result.surface.vertices, result.unsure))
        )
    draw = ImageDraw.Draw(picture)
    for chord in () if result.calipers_lps is None else result.calipers_lps:
        ends, off_mm = shown.place(chord)
        if abs(off_mm).max() < _IN_PLANE_MM:
            draw.line(ends.ravel().tolist(), CHORD, 1)
            for x, y in ends:
                draw.ellipse([x - 3, y - 3, x + 3, y + 3], CHORD)
    return shown._replace(picture=picture)


def _unsure_pixels(shown: PlanePicture, vertices_lps: Array, unsure: Array) -> Array:
    """Each pixel of the outline is as sure as the nearest vertex."""
    line = (np.asarray(shown.picture) == OUTLINE).all(axis=-1)
    places, off_mm = shown.place(vertices_lps)
    near = abs(off_mm) <= abs(off_mm).min() + _NEAR_MM
    pixels, places = np.argwhere(line)[:, ::-1], places[near]
    lifted = (off_mm[near] * shown.picture.width / shown.side_mm) ** 2 + (places**2).sum(axis=1)
    line[line] = unsure[near][np.argmin(lifted - 2 * pixels @ places.T, axis=1)]
    return ndimage.binary_dilation(line, iterations=_THICKENING)
