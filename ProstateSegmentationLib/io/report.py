"""A one-page picture report, drawn with pillow. It names no patient and no file."""

import textwrap
import unicodedata
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from .. import __version__
from ..result import Result
from ..scan import Scan
from .earlier import REPORT_TITLE
from .measurements import measurements
from .report_panels import Panel, axial_panels, outlined_panels
from .wording import summary

OUTLINE = (255, 214, 0)
_DPI = 150
_PAGE = (1240, 1754)  # A4
_MARGIN, _GAP = 80, 12
_WIDTH = _PAGE[0] - 2 * _MARGIN
_INK, _FAINT, _ALERT, _BAR = "#1a1a1a", "#666666", "#b3261e", "#5b84b1"
_RULER_MM = 10
_CHART_HEIGHT = 200
_SMALLEST_PANEL = 260
_STRIP_COUNT = 4
_STRIP_SIDE = (_WIDTH + _GAP) // _STRIP_COUNT - _GAP
_SERIES_HEIGHT, _FIGURES_HEIGHT = _STRIP_SIDE + 80, 240
_FOOTER_Y = _PAGE[1] - _MARGIN - 50
_INDENT = 30


def write_report(result: Result, scans: list[Scan], path: Path, label: str) -> None:
    """The gland in its planes, its measurements and any warnings, as PDF, PNG or JPEG."""
    scan = scans[0]
    Image.init()
    page = Image.new("RGB", _PAGE, "white")
    draw = ImageDraw.Draw(page)
    draw.text((_MARGIN, _MARGIN), "Prostate segmentation", _INK, _font(44))
    y = _MARGIN + 80
    for warning in result.warnings:
        y = _paragraph(draw, y, f"Warning: {warning}", _ALERT, 22) + _GAP
    scan, figures = replace(scan, index_to_lps=result.index_to_lps), measurements(result, scan)
    outline, room = (result.mask, OUTLINE), _FOOTER_Y - y
    if scan.kind != "cine" and result.volume_ml is None:
        side = max(min(_WIDTH, room - _FIGURES_HEIGHT), _SMALLEST_PANEL)
        cells = [(_MARGIN, y), (_MARGIN - _INDENT, y + side)]
    else:
        side = max(min(_WIDTH - _GAP, room - _SERIES_HEIGHT - _GAP) // 2, _SMALLEST_PANEL)
        cells = [(_MARGIN + n % 2 * (side + _GAP), y + n // 2 * (side + _GAP)) for n in range(4)]
    shown = outlined_panels(scan, [outline], result.to_patient, side)[: len(cells) - 1]
    for panel, cell in zip(shown, cells, strict=False):
        page.paste(_annotated(panel), cell)
    _figures(draw, cells[len(shown)], summary(result, scan))
    y = cells[len(shown)][1] + side + 20
    series = [name for name in ("frame", "slice") if len(figures.get(f"{name}s", ())) > 1]
    if shown and series:
        _chart(draw, y, series[0], figures[f"{series[0]}s"])
    elif len(shown) > 1 and scan.kind == "volume":
        _strip(page, y, axial_panels(scan, outline, result.to_patient, _STRIP_SIDE, _STRIP_COUNT))
    _footer(draw, result, figures["spacing_mm"])
    # A PDF's title is otherwise the file's name, which may be the patient's.
    encoded = BytesIO()
    page.save(encoded, Image.EXTENSION[path.suffix], dpi=(_DPI, _DPI), quality=92, title=REPORT_TITLE)
    path.write_bytes(encoded.getbuffer())


def _footer(draw: ImageDraw.ImageDraw, result: Result, spacing_mm: list[float]) -> None:
    y = _FOOTER_Y
    for line in (
        f"Pixel size {' x '.join(f'{step:.3g}' for step in spacing_mm)} mm. Method {result.method}, preset "
        f'{result.preset}, model "{result.model}".',
        f"ProstateSegmentation {__version__}. Research software, not a medical device.",
    ):
        y = _paragraph(draw, y, line, _FAINT, 20)


def _strip(page: Image.Image, y: int, panels: list[Panel]) -> None:
    ImageDraw.Draw(page).text((_MARGIN, y), "Axial planes, by depth from the base", _FAINT, _font(22))
    for n, panel in enumerate(panels):
        page.paste(_annotated(panel), (_MARGIN + n * (_STRIP_SIDE + _GAP), y + 40))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _paragraph(draw: ImageDraw.ImageDraw, y: int, text: str, colour: str, size: int) -> int:
    """Draw wrapped text, and return where it ends."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()  # the font has no accents
    for line in textwrap.wrap(plain, 2 * _WIDTH // size):
        draw.text((_MARGIN, y), line, colour, _font(size))
        y += size + 8
    return y


def _figures(draw: ImageDraw.ImageDraw, corner: tuple[int, int], lines: list[tuple[str, str]]) -> None:
    """Each value under its name, the first one large."""
    x, y = corner[0] + _INDENT, corner[1] + 20
    for n, (name, value) in enumerate(lines):
        size = 30 if n else 56
        draw.text((x, y), name, _FAINT, _font(22))
        draw.text((x, y + 28), value, _INK, _font(size))
        y += size + 52


def _annotated(panel: Panel) -> Image.Image:
    """The picture with its title, the patient's directions and a ruler."""
    picture = panel.picture.copy()
    draw = ImageDraw.Draw(picture)
    side, edge = picture.width, 14
    draw.text((8, 6), panel.title, "white", _font(18))
    places = ((edge, side / 2), (side - edge, side / 2), (side / 2, edge), (side / 2, side - edge))
    for letter, place in zip(panel.letters, places, strict=True):
        draw.text(place, letter, "white", _font(18), anchor="mm", stroke_width=2, stroke_fill="black")
    draw.line([10, side - 10, 10 + _RULER_MM * side / panel.side_mm, side - 10], "white", 3)
    draw.text((10, side - 16), f"{_RULER_MM} mm", "white", _font(15), anchor="ls")
    return picture


def _chart(draw: ImageDraw.ImageDraw, y: int, name: str, planes: list[dict[str, Any]]) -> None:
    """A bar for the area of each frame or slice."""
    largest = max(plane["area_mm2"] for plane in planes)
    first, last = planes[0][name], planes[-1][name]
    draw.text((_MARGIN, y), f"Area per {name}, up to {largest:.0f} sq mm", _FAINT, _font(22))
    base, width = y + 40 + _CHART_HEIGHT, _WIDTH / (last - first + 1)
    for plane in planes:
        x = _MARGIN + (plane[name] - first) * width
        draw.rectangle([x, base - _CHART_HEIGHT * plane["area_mm2"] / largest, x + 0.85 * width, base], _BAR)
    draw.text((_MARGIN, base + 8), str(first), _FAINT, _font(18))
    draw.text((_MARGIN + _WIDTH, base + 8), str(last), _FAINT, _font(18), anchor="ra")
