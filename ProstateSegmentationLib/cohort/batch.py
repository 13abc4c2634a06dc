"""Segmenting a whole cohort: in parallel, resumably, and past any bad case.

Each finished case leaves a record of all that its results depend on. A later run keeps the results only
while every part of that record still holds.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import __version__
from ..api import segment
from ..cases import Progress
from ..doubts import Refusal
from ..io.atomic import DRAFTS, atomic_path, writing
from ..io.measurements import DIAMETERS, measurements
from ..io.model_file import BUNDLED_FOLDER
from ..io.table import write_csv
from ..io.write import check_outputs, output_ending, write_result
from ..options import METHODS, check_choices
from ..pipeline.request import method_of
from .case import Listing
from .pool import run_all
from .read import list_cases

TABLE = "results.csv"
_RECORDS = ".batch"
_TABLE_RECORD = "table"
_SET_ASIDE = "replaced"
_COLUMNS = ("case", "patient", "status", "volume_ml", "area_mm2", *DIAMETERS, "confidence", "method",
            "preset", "model", "output", "message")  # fmt: skip
_RESERVED = re.compile(r"results|con|prn|aux|nul|com\d|lpt\d|.*\.(seg|report)", re.IGNORECASE)
_DIED = "It crashed its worker process, perhaps for lack of memory: try it alone with the segment command."


@dataclass(frozen=True)
class Outcome:
    """One case's row of the table, and whether an earlier run had already done it."""

    row: dict[str, Any]
    resumed: bool = False

    @property
    def failed(self) -> bool:
        """Whether the case has no result; the row's ``message`` says why."""
        return bool(self.row["status"] == "failed")


@dataclass(frozen=True)
class _Job:
    listing: Listing
    folder: Path
    endings: tuple[str, ...]
    method: str | None
    model: Path | None
    preset: str | None
    stack: bool
    models_digest: str

    @property
    def outputs(self) -> list[Path]:
        return [self.folder / f"{file_stem(self.listing.name)}{ending}" for ending in self.endings]

    @property
    def record(self) -> Path:
        return self.folder / _RECORDS / f"{file_stem(self.listing.name)}.json"

    @property
    def recipe(self) -> str:
        """All that decides the result, apart from the scan's files."""
        case = self.listing
        return repr(
            (__version__, self.models_digest, self.method, self.preset, self.stack, self.endings,
             str(case.image), case.center_lps, case.spacing_mm, case.orientation, case.true_axes,
             case.problems)
        )  # fmt: skip


def run_batch(
    cases: str | Path | Sequence[Listing],
    folder: str | Path,
    *,
    method: str | None = None,
    model: str | Path | None = None,
    preset: str | None = None,
    stack: bool = False,
    formats: Iterable[str] = (".nrrd",),
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Progress = lambda share, task: None,
) -> list[Outcome]:
    """Segment every case into ``folder``, and list them all in its results.csv.

    cases: a table or a folder of scans, or what ``list_cases`` made of one. Labels are not needed.
    formats: the endings of the files to write for each case.
    executor: any that can reach the same paths. By default, ``workers`` local processes.
    """
    folder = Path(folder).absolute()
    listings = list_cases(cases, method) if isinstance(cases, str | Path) else cases
    listings = [each for each in listings if each.image != folder]  # an earlier run's, among the scans
    known = (output_ending(Path(f"case.{each.lstrip('.')}")) for each in formats)
    endings = tuple(dict.fromkeys(f".{ending.lstrip('.')}" for ending in known))
    model = None if model is None else Path(model).absolute()
    method = _checked_method(method, model, preset, stack)
    check_outputs([folder / TABLE], [Path(cases)] if isinstance(cases, str | Path) else [])
    _prepare(folder, listings)
    models = [model] if model else [BUNDLED_FOLDER / f"{name}.npz" for name in METHODS]
    digest = "".join(map(_digest, models))
    jobs = [_Job(each, folder, endings, method, model, preset, stack, digest) for each in listings]
    outcomes: dict[int, Outcome] = {}
    progress(0.0, f"0 of {len(jobs)} cases")
    with closing(run_all(_run, jobs, executor, workers)) as finished:  # an interruption cancels the rest
        for n, outcome in finished:
            outcomes[n] = outcome or _failure(jobs[n], _DIED)
            progress(len(outcomes) / len(jobs), f"{len(outcomes)} of {len(jobs)} cases")
    ordered = [outcomes[n] for n in range(len(jobs))]
    write_csv(folder / TABLE, [outcome.row for outcome in ordered])
    _write_record(folder / _RECORDS / _TABLE_RECORD, {TABLE: _digest(folder / TABLE)})
    for draft in [*folder.glob(f"{DRAFTS}*"), *folder.glob(f"{_RECORDS}/{DRAFTS}*")]:  # of killed workers
        shutil.rmtree(draft, ignore_errors=True)
    return ordered


def file_stem(name: str) -> str:
    """A case's name if any file system takes it; otherwise something like it that no other name gives."""
    plain = re.sub(r"[^\w .()+-]", "_", name)[:60].strip(" .-+")
    if plain == name and not _RESERVED.fullmatch(name):
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")


def _checked_method(method: str | None, model: Path | None, preset: str | None, stack: bool) -> str | None:
    """What would fail every case is refused before any earlier result is touched."""
    if model:
        served = method_of(model)
        if method not in (None, served):
            raise Refusal(f"{model.name} is a model for the {served} method: use --method {served}.")
        method = served
    check_choices(method or METHODS[0], preset or "default")
    if stack and method == "deformable":
        raise Refusal("Only the aam method builds a stack of contours: leave out --stack.")
    return method


def _prepare(folder: Path, listings: Sequence[Listing]) -> None:
    inputs = [path for each in listings for path in (each.image, *each.labels) if path]
    if folder.resolve() in {path.resolve().parent for path in inputs} | {
        path.parent.resolve() for path in inputs
    }:
        raise Refusal(
            f"{folder} holds the cases' own files, which are never replaced: choose another folder."
        )
    with writing(folder / TABLE):
        (folder / _RECORDS).mkdir(parents=True, exist_ok=True)
        # Or an interrupted run would leave the table of the last one.
        _remove(folder / TABLE, _read_record(folder / _RECORDS / _TABLE_RECORD).get(TABLE))


def _run(job: _Job) -> Outcome:
    """In a worker. Only the small row travels back, so the caller's memory does not hold the cohort."""
    try:
        record = _read_record(job.record)
        written = record.get("outputs", {})
        files = record.get("inputs", {}) | {str(job.folder / name): was for name, was in written.items()}
        if record.get("recipe") == job.recipe and all(
            _digest(Path(path)) == was for path, was in files.items()
        ):
            return Outcome(record["row"] | _identity(job), resumed=True)
        return Outcome(_segment(job, written))
    except Refusal as refusal:
        return _failure(job, str(refusal))
    except Exception as error:  # a fault of ours on one odd scan must not cost the others
        return _failure(job, f"It met an unexpected {type(error).__name__} ({error}): please report this.")


def _segment(job: _Job, written: dict[str, str]) -> dict[str, Any]:
    set_aside = _clear(job, written)
    scan = job.listing.read_scan()
    inputs = {str(path): _digest(path) for path in (job.listing.image, *scan.sources) if path}
    result = segment(
        scan, job.listing.center_lps, job.method, model=job.model, preset=job.preset, stack=job.stack
    )
    write_result(result, scan, job.outputs)
    figures = measurements(result, scan)
    figures |= dict(zip(DIAMETERS, figures["diameters_mm"] or (), strict=False))
    row = {column: figures.get(column) for column in _COLUMNS} | _identity(job)
    row |= {"status": "warning" if result.warnings else "ok", "message": " ".join(result.warnings)}
    row["output"] = job.outputs[0].name if job.outputs else None
    outputs = {path.name: _digest(path) for path in job.outputs}
    _write_record(job.record, {"recipe": job.recipe, "inputs": inputs, "outputs": outputs, "row": row})
    for path in set_aside:
        if _digest(path) in outputs.values():  # ours after all, from a run killed before its record
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
    return row


def _clear(job: _Job, written: dict[str, str]) -> list[Path]:
    """Remove a case's stale results, and return those that were set aside instead."""
    paths = {*job.outputs, *(job.folder / Path(name).name for name in written)}
    set_aside = [kept for path in paths if (kept := _remove(path, written.get(path.name)))]
    job.record.unlink(missing_ok=True)
    return set_aside


def _remove(path: Path, as_written: str | None) -> Path | None:
    """A file that is not as we wrote it may be someone's edit, and is moved to the returned path."""
    if not path.is_file():
        return None
    digest = _digest(path)
    if digest == as_written:
        path.unlink()
        return None
    kept = path.parent / _SET_ASIDE / f"{digest[:8]}-{path.name}"
    kept.parent.mkdir(exist_ok=True)
    return path.replace(kept)


def _write_record(path: Path, record: dict[str, Any]) -> None:
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(record), encoding="utf-8")


def _read_record(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def _digest(path: Path) -> str:
    """Of a file's bytes or a folder's names; dates and sizes can stay the same when a scan changes."""
    try:
        if path.is_dir():
            return hashlib.sha256(repr(sorted(map(str, path.rglob("*")))).encode()).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _identity(job: _Job) -> dict[str, str]:
    return {"case": job.listing.name, "patient": job.listing.patient}


def _failure(job: _Job, message: str) -> Outcome:
    return Outcome(dict.fromkeys(_COLUMNS) | _identity(job) | {"status": "failed", "message": message})
