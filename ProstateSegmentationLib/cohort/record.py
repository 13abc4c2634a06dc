"""What a batch remembers of one finished case: all that its result came from, and what became of it."""

import ast
import hashlib
import json
import math
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..doubts import Doubt, Refusal
from ..io.itk_file import ITK_FORMATS
from ..io.measurements import gland_row
from ..io.read import read_raster
from ..result import Result
from ..scan import Scan
from .case import OF_FOLDER, Listing, digest, stem
from .labels import open_outline

Decision = Literal["", "accepted", "corrected", "rejected"]
USABLE = ("accepted", "corrected")  # as labels
PRIVATE = ".batch"
LABELMAPS = (".seg.nrrd", *ITK_FORMATS)
_RESERVED = re.compile(
    r"results|replaced|con|prn|aux|nul|com\d|lpt\d|.*\.(seg|report|rtstruct)", re.IGNORECASE
)
_OF_LISTING = ("name", "patient", "center_lps", "spacing_mm", "orientation", "true_axes", "slice_step_mm",
               "psa_ng_ml", "series_uid")  # fmt: skip


@dataclass(frozen=True)
class BatchRecord:
    """recipe: the models and options that made the result. endings: the formats that were asked for.

    inputs: a digest of each of the scan's files. outputs: of each file written, by its path in the folder.
    outline: the one of those from which the gland can be read again.
    doubts: the result's. notes: what writing it had to decide.
    """

    listing: Listing
    recipe: str
    endings: tuple[str, ...]
    inputs: dict[str, str]
    outputs: dict[str, str] = field(default_factory=dict)
    outline: str = ""
    row: dict[str, Any] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[Doubt, ...] = ()
    decision: Decision = ""

    @property
    def scan_digests(self) -> frozenset[str]:
        """Which scan this is, wherever it now lies."""
        return frozenset(each for each in self.inputs.values() if not each.startswith(OF_FOLDER))

    def labelled(self, folder: Path, listing: Listing | None = None) -> Listing:
        """The case, with the gland in that results folder as its label."""
        return replace(
            listing or self.listing,
            labels=(folder / self.outline,),
            gland="",
            scan_digests=self.scan_digests,
        )

    def reopen(self, folder: Path, listing: Listing | None = None) -> tuple[Scan, Result]:
        """The scan, as that listing or the record's own reads it, and the result as it lies in the folder."""
        if not self.outline:
            raise Refusal("no-outline", f"No outline of {self.listing.name} was kept", "run its batch again")
        case = self.labelled(folder, listing)
        scan, (label,) = case.read_scan(), case.labels
        # Under another scale, the outline still lies on the same pixels.
        grid = read_raster(label).index_to_lps if listing and label.suffix != ".stl" else scan.index_to_lps
        result = replace(open_outline(label, scan, grid), psa_ng_ml=case.psa_ng_ml)
        figures, row = gland_row(result), self.row
        same = all(
            math.isclose(figures[n] or 0, row[n] or 0, abs_tol=0.01) for n in ("volume_ml", "area_mm2")
        )
        if same and digest(folder / self.outline) == self.outputs[self.outline]:
            ranged = (row["volume_low_ml"], row["volume_high_ml"]) if row.get("volume_low_ml") else None
            made = {name: row[name] for name in ("confidence", "method", "preset", "model")}
            result = replace(result, volume_range_ml=ranged, doubts=self.doubts, **made)
        return scan, result

    def as_json(self, folder: Path) -> str:
        """With the way from the results folder to the scan, in case both are moved together."""
        listing = {name: getattr(self.listing, name) for name in _OF_LISTING}
        places = [str(self.listing.image)]
        with suppress(ValueError):  # on another drive
            places.append(Path(os.path.relpath(places[0], folder)).as_posix())
        return json.dumps(vars(self) | {"listing": listing, "places": places}, default=asdict)


def read_record(path: Path, folder: Path) -> BatchRecord | None:
    """None if it is absent or damaged: the case is then done again, and its files are set aside."""
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        stored = stored if "listing" in stored else _from_first_release(stored)
        first, *moved = stored.pop("places")
        places = [Path(first), *(Path(os.path.normpath(folder / place)) for place in moved)]
        image = next(filter(os.path.exists, places), places[0])
        listing: dict[str, Any] = {
            key: tuple(each) if isinstance(each, list) else each for key, each in stored["listing"].items()
        }
        if any(".." in Path(name).parts or Path(name).anchor for name in stored["outputs"]):
            return None
        doubts = {key: tuple(Doubt(**each) for each in stored.get(key, ())) for key in ("doubts", "notes")}
        stored |= doubts | {"listing": Listing(image=image, **listing), "endings": tuple(stored["endings"])}
        return BatchRecord(**stored)
    except (OSError, ValueError, TypeError, KeyError, AttributeError, SyntaxError):
        return None


def record_behind(path: Path) -> BatchRecord | None:
    """Of the batch that wrote that file, if one did, with the file as its outline."""
    record = read_record(path.parent / PRIVATE / f"{stem(path)}.json", path.parent)
    return replace(record, outline=path.name) if record and path.name in record.outputs else None


def _from_first_release(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 0.1 kept the case's listing inside its recipe, and a folder's digest like a file's."""
    endings, image, *reading, _ = ast.literal_eval(stored["recipe"])[5:]
    row, inputs = stored["row"], stored["inputs"]
    if any(Path(image) in Path(path).parents for path in inputs):
        del inputs[image]
    outlines = (
        name for ending in (*LABELMAPS, ".stl") for name in stored["outputs"] if name.endswith(ending)
    )
    return stored | {
        "listing": dict(zip(_OF_LISTING, [row["case"], row["patient"], *reading], strict=False)),
        "places": [image],
        "endings": endings,
        "outline": next(outlines, ""),
        "doubts": [{"code": "recorded", "cause": row["message"].removesuffix(".")}] if row["message"] else [],
    }


def row_of(result: Result) -> dict[str, Any]:
    """A result's cells in the table; those of the PSA only if there is one."""
    left_out = ("psa",) if result.psa_ng_ml is None else ()
    row = {name: cell for name, cell in gland_row(result).items() if not name.startswith(left_out)}
    row |= {"method": result.method, "preset": result.preset, "model": result.model}
    return row | {"status": "warning" if result.doubts else "ok"}


def file_stem(name: str) -> str:
    """A case's name if any file system takes it; otherwise something like it that no other name gives."""
    plain = re.sub(r"[^\w .()+-]", "_", name)[:60].strip(" .-+")
    if plain == name and not _RESERVED.fullmatch(name):
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")
