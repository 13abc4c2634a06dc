"""What the columns of a cases table are called, and the numbers in their cells."""

import math
import re
from collections.abc import Mapping

from ..doubts import Refusal
from .case import folded

LPS = ("center_l", "center_p", "center_s")
RAS = ("center_r", "center_a", "center_s")
SPACING = ("spacing_x", "spacing_y", "spacing_z")

_SIZE = r"((image|pixel|px|voxel|inplane)?spacings?|(pixel|px|voxel)(size|pitch|dims?|resolution)|pixdims?)"
# Each column's titles, in lower case and with nothing but letters and digits.
_TITLES = {
    "case": r"case(id|name)?|name|id",
    "patient": r"(patient|subject)(id)?",
    "image": r"image(s|path|file)?|scan",
    "label": r"label(s|path|file)?|mask|segmentation|rtstruct",
    **{column: column.replace("center_", "cent(er|re)") for column in (*LPS, *RAS)},
    "spacing_x": rf"{_SIZE}[xi]|x{_SIZE}|(pixel|voxel)width|columnspacing|pixdim1",
    "spacing_y": rf"{_SIZE}[yj]|y{_SIZE}|(pixel|voxel)height|rowspacing|pixdim2",
    "spacing_z": rf"{_SIZE}[zk]|z{_SIZE}|voxeldepth|pixdim3",
    "voxel_size": r"voxel(size|spacing)",
    "spacing": rf"{_SIZE}|mm(per)?(pixel|px)",
    "slice_step": r"slice(step|spacing|distance|interval)|spacingbetweenslices|stepsize",
    "psa": r"(t|total|serum)?psa(value|level|total)?(ng(per)?ml|[uμ]gl)?",
    "orientation": "orientation",
    "gland": "gland",
}
KNOWN = tuple(_TITLES)
_IN_PLANE = {"spacing", "voxel_size", *SPACING}
# Titles that may well give the scale, but in a unit or a sense that would be a guess.
_LIKE_IN_PLANE = rf".*{_SIZE}.*|[xyz]?(scale|resolution)[xyz]?|(pixels?|px)(per)?[mc]m"
_LIKE_STEP = rf"(slice)?thickness|step|({_TITLES['slice_step']}).+"
_NOT_GIVEN = ("", "na", "n/a", "nan", "null", "none", "-")

Row = Mapping[str, str]


def column_of(title: str) -> str:
    """One of ``KNOWN`` or, for any other title, its letters and digits."""
    plain = re.sub(r"[\W_]+", "", folded(title))
    plain = re.sub(r"(?<=.)(?<!per)(?<!px)(?<!pixels)(in)?mm((per)?(pixel|px))?$", "", plain)
    return next((column for column, titles in _TITLES.items() if re.fullmatch(titles, plain)), plain)


def check_header(table: str, titles: list[str]) -> None:
    """Refuse columns that contradict each other, and any that might hold a scale which would go unused."""
    header = list(map(column_of, titles))
    if twice := [column for column in KNOWN if header.count(column) > 1]:
        raise Refusal(
            "column-twice", f"{table} has more than one '{twice[0]}' column", "rename or remove all but one"
        )
    centre = {column for column in header if re.fullmatch(r"center_.|cent(er|re)[xyzijk]", column)}
    if centre and centre not in (set(LPS), set(RAS), set(LPS[:2]), set(RAS[:2])):
        shown = ", ".join(title for title in titles if column_of(title) in centre)
        raise Refusal(
            "centre-columns",
            f"The columns {shown} of {table} do not give a centre in a known frame",
            f"use {', '.join(LPS)} or {', '.join(RAS)}",
        )
    for title, column in zip(titles, header, strict=True):
        step = re.fullmatch(_LIKE_STEP, column)
        given = {"slice_step", "spacing_z"} if step else _IN_PLANE
        if column not in KNOWN and (step or re.fullmatch(_LIKE_IN_PLANE, column)) and not given & set(header):
            raise Refusal(
                "scale-column",
                f"The column '{title}' of {table} may give the scans' scale, but in what sense is not clear",
                f"if it does, give mm under {'slice_step' if step else ', '.join(SPACING)}; "
                "if not, remove it",
            )


def centre_lps(row: Row) -> tuple[float, ...] | None:
    """This and the other readers of cells raise a ValueError that names the column and the remedy."""
    if _given(row, "center_r") or _given(row, "center_a"):
        right, anterior, *superior = _numbers(row, RAS) or ()
        return (-right, -anterior, *superior)
    return _numbers(row, LPS)


def spacing_mm(row: Row) -> tuple[float, ...] | None:
    """From a column for each axis, or from one cell such as 0.5, "0.5 x 0.5 x 2" or "(0.5, 0.5)"."""
    stated = {"spacing_x": _numbers(row, SPACING)} if any(_given(row, each) for each in SPACING[:2]) else {}
    for column in filter(lambda column: _given(row, column), ("spacing", "voxel_size")):
        cell = folded(row[column]).replace("mm", " ").strip("()[] ")
        parts = re.split(r"[\s,;x×*\\]+" if "." in cell else r",?\s*[\s;x×*\\]\s*", cell)
        values = tuple(_number(part, column, row[column]) for part in parts)
        if len(values) > 3 or re.fullmatch(r"([1-9]),\1", cell) or (len(values) == 2 == len(set(values))):
            # DICOM gives the rows' spacing first, and most programs the columns'.
            raise ValueError(f"{column} is '{row[column]}', which is ambiguous: use {', '.join(SPACING)}")
        stated[column] = values * 3 if column == "voxel_size" and len(values) == 1 else values
    if len(set(stated.values())) > 1:
        raise ValueError(f"{' and '.join(stated)} disagree: keep one")
    return next(iter(stated.values()), None)


def slice_step_mm(row: Row) -> float | None:
    """A lone spacing_z is a step too."""
    lone_z = not any(_given(row, column) for column in ("slice_step", *SPACING[:2]))
    column = "spacing_z" if lone_z else "slice_step"
    return _number(row[column], column, row[column]) if _given(row, column) else None


def psa_ng_ml(row: Row) -> float | None:
    """A PSA can reach thousands, so 1,234 is ambiguous."""
    if not _given(row, "psa"):
        return None
    number = re.fullmatch(r"(\d*[.,]?\d+) ?(ng/ml|[uμ]g/l)?", folded(row["psa"]))
    if not number or re.fullmatch(r"[1-9]\d{0,2},\d{3}", number[1]):
        raise ValueError(f"the PSA is '{row['psa']}', so there is no density: give a plain number in ng/mL")
    return float(number[1].replace(",", "."))


def _given(row: Row, column: str) -> bool:
    return row[column].casefold() not in _NOT_GIVEN


def _numbers(row: Row, columns: tuple[str, ...]) -> tuple[float, ...] | None:
    """Three numbers, two for a 2D scan, or none."""
    given = [column for column in columns if _given(row, column)]
    if given not in ([], list(columns), list(columns[:2])):
        missing = next(column for column in columns if column not in given)
        raise ValueError(f"{missing} has no number: fill it in, or empty {' and '.join(given)} too")
    return tuple(_number(row[column], column, row[column]) for column in given) or None


def _number(text: str, column: str, cell: str) -> float:
    """No length here reaches thousands, so a comma is decimal."""
    try:
        value = float(folded(text).replace(",", ".").replace("−", "-").removesuffix("mm"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{column} is '{cell}': give a number in mm")
    return value
