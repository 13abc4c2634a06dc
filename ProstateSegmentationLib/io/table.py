"""CSV files in which users' text stays text."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .atomic import atomic_path


def as_text(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it as a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text


def write_csv(path: str | Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write rows under a header of all their keys, whole or not at all. None is an empty cell."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    cells = [[as_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines]
    # Excel reads umlauts only behind a byte order mark, which other readers take for part of the first name.
    encoding = "utf-8" if str(cells).isascii() else "utf-8-sig"
    with atomic_path(Path(path)) as draft, draft.open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(cells)
