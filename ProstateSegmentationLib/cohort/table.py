"""A cases table: CSV, as people type it and as spreadsheets save it."""

import csv
import io
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from ..doubts import Doubt, Refusal
from ..io.raster import ending_of
from ..io.read import SCAN_ENDINGS
from . import columns
from .case import Listing, folded, stem

T = TypeVar("T")


def read_table(path: Path) -> list[Listing]:
    """One listing per row that is not empty. A bad row carries its problems; a bad table is refused."""
    if ending_of(path, SCAN_ENDINGS):
        raise Refusal(
            "not-a-cohort", f"{path.name} is one scan, not a list of cases", "give a CSV or a folder"
        )
    titles, rows = _rows(path)
    columns.check_header(path.name, titles)
    header, find = list(map(columns.column_of, titles)), _file_finder(path.parent)
    listings = [_listing(line, header, cells, find) for line, cells in rows]
    return listings if "case" in header else _renamed(listings, path.parent)


def _rows(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row with an image column, and the separator is the one that reveals it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
            for n, (_, cells) in enumerate(rows):
                if "image" in map(columns.column_of, cells):
                    return cells, [(line, row) for line, row in rows[n + 1 :] if any(row) and row != cells]
    except (UnicodeDecodeError, csv.Error) as error:
        raise Refusal(
            "not-utf-8", f"{path.name} is not a UTF-8 text table", "save it as 'CSV UTF-8'"
        ) from error
    except OSError as error:
        raise Refusal("no-file", f"Cannot read {path} ({error.strerror})", "check the path") from error
    raise Refusal(
        "no-image-column",
        f"{path.name} has no 'image' column",
        "save it as 'CSV UTF-8' with a header row such as case,patient,image,label",
    )


def _listing(line: int, header: list[str], cells: list[str], find: Callable[[str], Path]) -> Listing:
    row = dict.fromkeys(columns.KNOWN, "") | dict(zip(header, cells, strict=False))
    problems, notes = list[Doubt](), list[Doubt]()
    if any(cells[len(header) :]):
        remedy = "put quotes round a cell that holds the separator"
        problems.append(Doubt("bad-row", f"Line {line} has more cells than the header", remedy))
    if not row["image"]:
        problems.append(Doubt("bad-row", f"Line {line} names no image", "fill it in, or remove the row"))

    def value(read: Callable[[columns.Row], T], faults: list[Doubt] = problems) -> T | None:
        try:
            return read(row)
        except ValueError as error:
            cause, _, remedy = str(error).rpartition(": ")
            faults.append(Doubt("bad-cell", f"On line {line}, {cause}", remedy))
            return None

    image = find(row["image"]) if row["image"] else None
    return Listing(
        name=row["case"] or (stem(image) if image else f"line {line}"),
        patient=row["patient"],
        image=image,
        labels=(find(row["label"]),) if row["label"] else (),
        center_lps=value(columns.centre_lps),
        spacing_mm=value(columns.spacing_mm),
        slice_step_mm=value(columns.slice_step_mm),
        psa_ng_ml=value(columns.psa_ng_ml, notes),  # the volume is worth having without it
        orientation=row["orientation"] or None,
        gland=row["gland"],
        problems=tuple(problems),
        notes=tuple(notes),
    )


def _file_finder(folder: Path) -> Callable[[str], Path]:
    """Paths are relative to the table, and one written on Windows works anywhere."""

    @cache  # or every missing file would cost a listing of its whole folder
    def names_in(parent: Path) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in os.listdir(parent) if os.path.isdir(parent) and os.access(parent, os.R_OK) else ():
            names.setdefault(folded(name), []).append(name)
        return names

    def find(cell: str) -> Path:
        path = folder / cell.replace("\\", "/")
        if os.path.exists(path):
            return path
        found = Path(path.anchor)
        for part in path.parts[bool(path.anchor) :]:
            alike = [] if os.path.exists(found / part) else names_in(found).get(folded(part), [])
            found /= alike[0] if len(alike) == 1 else part
        return found if os.path.exists(found) else path

    return find


def _renamed(listings: list[Listing], folder: Path) -> list[Listing]:
    """Without a name of its own, p1/image.nrrd beside p2/image.nrrd is called p1_image."""
    uses = Counter(folded(each.name) for each in listings)
    return [
        replace(each, name=f"{each.image.parent.name}_{each.name}")
        if each.image and uses[folded(each.name)] > 1 and each.image.parent != folder
        else each
        for each in listings
    ]
