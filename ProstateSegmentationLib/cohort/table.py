"""A cases table: CSV, as people type it and as spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..doubts import Refusal
from ..io.raster import ending_of
from ..io.read import SCAN_ENDINGS
from .case import Listing, folded, stem

_SYNONYMS = {
    "case": ("case_id", "case_name", "name", "id"),
    "patient": ("patient_id", "patientid", "subject", "subject_id"),
    "image": ("images", "image_path", "image_file", "scan"),
    "label": ("labels", "label_path", "label_file", "mask", "segmentation"),
}
_COLUMN_OF = {synonym: column for column, synonyms in _SYNONYMS.items() for synonym in synonyms}
_LPS = ("center_l", "center_p", "center_s")
_RAS = ("center_r", "center_a", "center_s")
_SPACING = ("spacing_x", "spacing_y", "spacing_z")
_KNOWN = {*_SYNONYMS, *_LPS, *_RAS, *_SPACING, "orientation", "gland"}
_NOT_GIVEN = ("", "na", "n/a", "nan", "null", "none", "-")


def read_table(path: Path) -> list[Listing]:
    """One listing per row that is not empty. A bad row carries its problems; a bad table is refused."""
    if ending_of(path, SCAN_ENDINGS):
        raise Refusal(
            f"{path.name} is one scan, not a list of cases: give a CSV or a folder, or use segment."
        )
    header, rows = _rows(path)
    _check_header(path, header)
    listings = [_listing(path, line, header, cells) for line, cells in rows]
    return listings if "case" in header else _renamed(listings, path.parent)


def _rows(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row with an image column, and the separator is the one that reveals it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
            for n, (_, cells) in enumerate(rows):
                header = [_column(cell) for cell in cells]
                if "image" in header:
                    return header, [(line, row) for line, row in rows[n + 1 :] if any(row) and row != cells]
    except (UnicodeDecodeError, csv.Error) as error:
        raise Refusal(f"{path.name} is not a UTF-8 text table: save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise Refusal(f"Cannot read {path} ({error.strerror}): check the path.") from error
    raise Refusal(
        f"{path.name} has no 'image' column: save it as 'CSV UTF-8' with a header row such as "
        "case,patient,image,label."
    )


def _column(title: str) -> str:
    plain = re.sub(r"[\W_]+", "_", title.casefold()).strip("_").replace("centre", "center")
    plain = plain.removesuffix("_mm")
    return _COLUMN_OF.get(plain, plain)


def _check_header(path: Path, header: list[str]) -> None:
    if twice := sorted(column for column in _KNOWN if header.count(column) > 1):
        raise Refusal(f"{path.name} has more than one '{twice[0]}' column: rename or remove all but one.")
    centre = {column for column in header if re.fullmatch(r"center_.", column)}
    if centre and centre not in (set(_LPS), set(_RAS), set(_LPS[:2]), set(_RAS[:2])):
        raise Refusal(
            f"The columns {', '.join(sorted(centre))} of {path.name} do not give a centre in a known frame: "
            f"use {', '.join(_LPS)} or {', '.join(_RAS)}."
        )


def _listing(path: Path, line: int, header: list[str], cells: list[str]) -> Listing:
    row = dict.fromkeys(_KNOWN, "") | dict(zip(header, cells, strict=False))
    problems = []
    if any(cells[len(header) :]):
        problems.append(
            f"Line {line} has more cells than the header: put quotes round a cell that holds the separator."
        )
    if not row["image"]:
        problems.append(f"Line {line} names no image: fill it in, or remove the row.")

    def numbers(columns: tuple[str, ...]) -> tuple[float, ...] | None:
        try:
            return _numbers(row, columns)
        except ValueError as error:
            problems.append(f"On line {line}, {error}.")
            return None

    center = numbers(_RAS if "center_r" in header else _LPS)
    if center and "center_r" in header:
        center = (-center[0], -center[1], *center[2:])
    spacing = numbers(_SPACING)
    image, label = (_file(path.parent, row[column]) for column in ("image", "label"))
    return Listing(
        name=row["case"] or (stem(image) if image else f"line {line}"),
        patient=row["patient"],
        image=image,
        labels=(label,) if label else (),
        center_lps=center,
        spacing_mm=spacing,
        orientation=row["orientation"] or None,
        gland=row["gland"],
        problems=tuple(problems),
    )


def _numbers(row: dict[str, str], columns: tuple[str, ...]) -> tuple[float, ...] | None:
    """Three numbers, two for a 2D scan, or none. No length here reaches thousands, so a comma is decimal."""
    given = [column for column in columns if row[column].casefold() not in _NOT_GIVEN]
    if not given:
        return None
    if given not in (list(columns), list(columns[:2])):
        missing = next(column for column in columns if column not in given)
        raise ValueError(f"{missing} has no number: fill it in, or empty {' and '.join(given)} too")
    values = []
    for column in given:
        try:
            value = float(folded(row[column]).replace(",", ".").replace("−", "-").removesuffix("mm"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{column} is '{row[column]}': give a number in mm")
        values.append(value)
    return tuple(values)


def _file(folder: Path, cell: str) -> Path | None:
    """Paths are relative to the table, and one written on Windows works anywhere."""
    if not cell:
        return None
    path = folder / cell.replace("\\", "/")
    if path.exists():
        return path
    found = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        if not (found / part).exists() and found.is_dir():
            alike = [entry.name for entry in found.iterdir() if folded(entry.name) == folded(part)]
            part = alike[0] if len(alike) == 1 else part
        found /= part
    return found if found.exists() else path


def _renamed(listings: list[Listing], folder: Path) -> list[Listing]:
    """Without a name of its own, p1/image.nrrd beside p2/image.nrrd is called p1_image."""
    uses = Counter(folded(each.name) for each in listings)
    return [
        replace(each, name=f"{each.image.parent.name}_{each.name}")
        if each.image and uses[folded(each.name)] > 1 and each.image.parent != folder
        else each
        for each in listings
    ]
