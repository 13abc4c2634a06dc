"""A one-page picture report, drawn with pillow. It copies no name, date or file name from the scan."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .. import __version__, measure
from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from .earlier import PROGRAM, REPORT_PAGE, REPORT_TITLE
from .measurements import measurements
from .report_marks import CHORD, OUTLINE, UNSURE, marked, through_chords
from .report_panels import PlanePicture, axial_panels, outlined_panels
from .wording import corrections_text, summary

_DPI = 150
_MARGIN, _GAP = 80, 12
_WIDTH = REPORT_PAGE[0] - 2 * _MARGIN
_INK, _FAINT, _ALERT, _BAR = "#1a1a1a", "#666666", "#b3261e", "#5b84b1"
_RULER_MM = 10
_CHART_HEIGHT = 190
_SMALLEST_PICTURE = 260
_STRIP_COUNT = 4
_STRIP_SIDE = (_WIDTH + _GAP) // _STRIP_COUNT - _GAP
_SERIES_HEIGHT, _FIGURES_HEIGHT = _STRIP_SIDE + 70, 440
_FOOTER_Y = REPORT_PAGE[1] - _MARGIN - 50
_INDENT = 30
_LONGEST_LABEL = 200
_SYSTEM_FONTS = ("arial.ttf", "Arial.ttf", "DejaVuSans.ttf")  # of Windows, macOS and Linux


def write_report(result: Result, scans: Sequence[Scan], path: Path, label: str) -> None:
    """The gland in its planes, its measurements and any warnings, as PDF, PNG or JPEG."""
    page = Image.new("RGB", REPORT_PAGE, "white")
    draw = ImageDraw.Draw(page)
    y = _heading(draw, result, label)
    scan, figures = replace(scans[0], index_to_lps=result.index_to_lps), measurements(result, scans[0])
    room = _FOOTER_Y - y
    if scan.kind != "cine" and result.volume_ml is None:
        side = max(min(_WIDTH, room - _FIGURES_HEIGHT), _SMALLEST_PICTURE)
        cells = [(_MARGIN, y), (_MARGIN, y + side)]
    else:
        height = 2 * (room - _FIGURES_HEIGHT) if result.views else room - _SERIES_HEIGHT - _GAP
        side = max(min(_WIDTH - _GAP, height) // 2, _SMALLEST_PICTURE)
        cells = [(_MARGIN + n % 2 * (side + _GAP), y + n // 2 * (side + _GAP)) for n in range(4)]
    shown = _pictures(result, scans, side)[: len(cells) - 1]
    for picture, cell in zip(shown, cells, strict=False):
        page.paste(_annotated(picture), cell)
    x, y = cells[len(shown)]
    y = max(_figures(draw, x + _INDENT * (x > _MARGIN), y, summary(result, scan)), y + side) + 20
    if shown and len(figures.get("frames", ())) > 1:
        _chart(draw, y, "frame", figures["frames"])
    elif shown and len(figures.get("slices", ())) > 1:
        _chart(draw, y, "slice", figures["slices"][:: _towards_base(result)])
    elif len(shown) > 1 and figures["kind"] == "volume":
        outline = result.mask, OUTLINE
        _strip(page, y, result, axial_panels(scan, outline, result.to_patient, _STRIP_SIDE, _STRIP_COUNT))
    _footer(draw, result, [each["spacing_mm"] for each in figures.get("views", [figures])])
    Image.init()  # a PDF holds a JPEG, and pillow does not load that plug-in for it
    encoded = BytesIO()  # pillow misses a full disk. A PDF's title is otherwise the file's name
    form = Image.EXTENSION[path.suffix]
    page.save(encoded, form, dpi=(_DPI, _DPI), quality=92, compress_level=2, title=REPORT_TITLE)
    path.write_bytes(encoded.getbuffer())


def _pictures(result: Result, scans: Sequence[Scan], side: int) -> list[PlanePicture]:
    if result.views:
        axial, sagittal = result.views
        if axial.calipers_lps is not None:  # the height that counts is the sagittal picture's
            axial = replace(axial, calipers_lps=axial.calipers_lps[:1])
        pairs = zip((axial, sagittal), _scans_of_views(result.views, scans), strict=True)
        return [picture for view, scan in pairs for picture in _pictures(view, [scan], side)]
    scan = replace(scans[0], index_to_lps=result.index_to_lps)
    pictures = outlined_panels(
        scan, [(result.mask, OUTLINE)], result.to_patient, side, through_chords(result)
    )
    if scan.kind == "cine":  # the marks are one frame's
        return pictures
    if result.plane == "sagittal":
        pictures = [picture._replace(title="Sagittal") for picture in pictures]
    return [marked(picture, result) for picture in pictures]


def _scans_of_views(views: Sequence[Result], scans: Sequence[Scan]) -> list[Scan]:
    """One scan serves both only as a split screen, on which the two outlines lie apart."""
    both = [scans[0], scans[-1]]
    fitting = all(view.mask.shape == scan.pixels.shape for view, scan in zip(views, both, strict=True))
    if not fitting or (len(scans) == 1 and (views[0].mask & views[1].mask).any()):
        cause = "The report of two pictures shows them both"
        raise Refusal("needs-both-pictures", cause, "give the axial scan and then the sagittal one")
    return both


def _heading(draw: ImageDraw.ImageDraw, result: Result, label: str) -> int:
    """Draw all that stands above the pictures, and return where it ends."""
    draw.text((_MARGIN, _MARGIN), REPORT_TITLE, _INK, _font(44))
    draw.text((_MARGIN + _WIDTH, _MARGIN + 18), f"Reported {date.today()}", _FAINT, _font(24), anchor="ra")
    y = _MARGIN + 64
    if label.strip():
        y = _paragraph(draw, y, f"Case: {label[:_LONGEST_LABEL]}", _INK, 28)
    y = _paragraph(draw, y, f"The outline was {corrections_text(result)}.", _FAINT, 22) + _GAP
    for warning in result.warnings:
        y = _paragraph(draw, y, f"Warning: {warning}", _ALERT, 22) + _GAP
    return y


def _footer(draw: ImageDraw.ImageDraw, result: Result, spacings_mm: list[list[float]]) -> None:
    keys = [("Outline", OUTLINE, 3), ("Diameter", CHORD, 3)]
    if any(part.unsure is not None and part.unsure.any() for part in result.views or [result]):
        keys.append(("Unsure", UNSURE, 7))
    x, y = _MARGIN, _FOOTER_Y
    for name, colour, width in keys:
        draw.line([x, y + 12, x + 36, y + 12], colour, width)
        draw.text((x + 44, y), name, _FAINT, _font(20))
        x += 160
    if result.volume_range_ml:
        draw.text(
            (_MARGIN + _WIDTH, y), "Figures in brackets are 90% ranges.", _FAINT, _font(20), anchor="ra"
        )
    sizes = " and ".join(" x ".join(f"{step:.3g}" for step in steps) for steps in spacings_mm)
    y += 32
    for line in (
        f'Pixel size {sizes} mm. Method {result.method}, preset {result.preset}, model "{result.model}".',
        f"{PROGRAM} {__version__}. Research software, not a medical device.",
    ):
        y = _paragraph(draw, y, line, _FAINT, 17)


def _strip(page: Image.Image, y: int, result: Result, pictures: list[PlanePicture]) -> None:
    ImageDraw.Draw(page).text((_MARGIN, y), "Axial planes, by distance from the apex", _FAINT, _font(22))
    for n, picture in enumerate(pictures):
        picture = marked(picture, replace(result, calipers_lps=None))
        page.paste(_annotated(picture), (_MARGIN + n * (_STRIP_SIDE + _GAP), y + 34))


@cache
def _font(size: int, ascii_only: bool = True) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has no accents. Without one of the system's, they show as boxes."""
    for name in () if ascii_only else _SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _paragraph(draw: ImageDraw.ImageDraw, y: int, text: str, colour: str, size: int) -> int:
    """Draw wrapped text, and return where it ends."""
    text = " ".join(text.split())
    font = _font(size, text.isascii())
    for line in textwrap.wrap(text, int(0.95 * _WIDTH * len(text) / font.getlength(text))):
        draw.text((_MARGIN, y), line, colour, font)
        y += size + 8
    return y


def _figures(draw: ImageDraw.ImageDraw, x: int, y: int, lines: list[tuple[str, str]]) -> int:
    """Draw each value under its name, the first one large, and return where they end."""
    y += 20
    for n, (name, value) in enumerate(lines):
        size = 30 if n else 50
        draw.text((x, y), name, _FAINT, _font(22))
        draw.text((x, y + 28), value, _INK, _font(size))
        y += size + 50
    return y


def _annotated(shown: PlanePicture) -> Image.Image:
    """The picture with its title, the patient's directions and a ruler."""
    picture = shown.picture.copy()
    draw = ImageDraw.Draw(picture)
    side, edge = picture.width, 14
    draw.text((8, 6), shown.title, "white", _font(18))
    places = ((edge, side / 2), (side - edge, side / 2), (side / 2, edge), (side / 2, side - edge))
    for letter, place in zip(shown.letters, places, strict=True):
        draw.text(place, letter, "white", _font(18), anchor="mm", stroke_width=2, stroke_fill="black")
    draw.line([10, side - 10, 10 + _RULER_MM * side / shown.side_mm, side - 10], "white", 3)
    draw.text((10, side - 16), f"{_RULER_MM} mm", "white", _font(15), anchor="ls")
    return picture


def _towards_base(result: Result) -> int:
    """1 if the slices' numbers rise from apex to base, and -1 if they fall."""
    axis = measure.axial_axis(result.index_to_lps, result.to_patient)
    return int(np.sign(result.to_patient[2] @ result.index_to_lps[:3, axis]))


def _chart(draw: ImageDraw.ImageDraw, y: int, name: str, planes: list[dict[str, Any]]) -> None:
    """A bar for the area of each frame, or of each slice from apex to base."""
    largest = max(plane["area_mm2"] for plane in planes)
    first, last = planes[0][name], planes[-1][name]
    draw.text((_MARGIN, y), f"Area per {name}, up to {largest:.0f} sq mm", _FAINT, _font(22))
    base, width = y + 40 + _CHART_HEIGHT, _WIDTH / (abs(last - first) + 1)
    for plane in planes:
        x = _MARGIN + abs(plane[name] - first) * width
        draw.rectangle([x, base - _CHART_HEIGHT * plane["area_mm2"] / largest, x + 0.85 * width, base], _BAR)
    ends = ("Apex, slice", "Base, slice") if name == "slice" else ("Frame", "Frame")
    draw.text((_MARGIN, base + 8), f"{ends[0]} {first}", _FAINT, _font(18))
    draw.text((_MARGIN + _WIDTH, base + 8), f"{ends[1]} {last}", _FAINT, _font(18), anchor="ra")
