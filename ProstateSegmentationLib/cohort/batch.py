"""Segmenting a whole cohort: in parallel, resumably, and past any bad case."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import __version__
from ..api import segment
from ..cases import Progress
from ..doubts import Doubt, Refusal, Remedy
from ..io.model_file import BUNDLED_FOLDER
from ..io.outputs import check_formats, output_ending
from ..options import METHODS, check_choices
from ..pipeline.request import method_of
from .case import Listing, digest, folded
from .pool import run_all
from .read import list_cases
from .record import BatchRecord, file_stem
from .results import TABLE, Line, Results

_OF_OPTIONS = {Remedy.MODEL, Remedy.PRESET, Remedy.METHOD_2D, "unsuited-format"}
_DIED = Doubt("crashed", "It crashed its worker process, perhaps for lack of memory", "try this scan alone")


@dataclass(frozen=True)
class Outcome:
    """One case's row of the table, and whether an earlier run had already done it.

    doubts: what the row's ``message`` says. failed: this run gave no result, though an earlier one may have.
    """

    row: dict[str, Any]
    resumed: bool = False
    failed: bool = False
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class _Job:
    listing: Listing
    results: Results
    endings: tuple[str, ...]
    options: dict[str, Any]  # for segment
    recipe: str


@dataclass(frozen=True)
class _Done:
    """What a worker sends back. With neither draft nor failure, the earlier result still holds."""

    draft: Path | None = None
    failure: Doubt | None = None
    of_options: bool = False  # the failure may be the model's, a format's or the disk's


def run_batch(
    cases: str | Path | Sequence[Listing],
    folder: str | Path,
    *,
    method: str | None = None,
    model: str | Path | None = None,
    preset: str | None = None,
    stack: bool = False,
    formats: Iterable[str] = (".nrrd",),
    executor: Any = None,
    workers: int | None = None,
    progress: Progress = lambda share, task: None,
) -> list[Outcome]:
    """Segment every case into ``folder``, and list all that the folder holds in its results.csv.

    cases: a table or a folder of scans, or what ``list_cases`` made of one. Labels are not needed.
    formats: the endings of the files to write for each case.
    executor: a ``concurrent.futures`` executor or a Dask client that can reach the same paths. By default,
        ``workers`` local processes.

    >>> [outcome.row["volume_ml"] for outcome in run_batch("cohort", "results", formats=["seg.nrrd", "stl"])]
    """
    results = Results(folder)
    listings = list_cases(cases, method) if isinstance(cases, str | Path) else cases
    listings = [
        each for each in listings if each.image != results.folder
    ]  # an earlier run's, among the scans
    known = (output_ending(Path(f"case.{each.lstrip('.')}")) for each in formats)
    endings = tuple(dict.fromkeys(f".{ending.lstrip('.')}" for ending in known))
    model = None if model is None else Path(model).absolute()
    options = {"method": _checked_method(method, model, preset), "preset": preset, "stack": stack}
    check_apart(results.folder, [Path(cases)] if isinstance(cases, str | Path) else [], listings)
    models = [model] if model else sorted(BUNDLED_FOLDER.glob("*.npz"))
    recipe = repr((__version__, *map(digest, models), *options.values()))
    jobs = [_Job(each, results, endings, options | {"model": model}, recipe) for each in listings]
    done: dict[int, _Done] = {}
    with results.locked():
        _check_names(results, listings)
        try:
            progress(0.0, f"0 of {len(jobs)} cases")
            with closing(run_all(_run, jobs, executor, workers)) as finished:  # an interruption ends the rest
                for n, ended in finished:
                    if ended and ended.draft:
                        results.commit(ended.draft)
                    done[n] = ended or _Done(failure=_DIED)
                    progress(len(done) / len(jobs), f"{len(done)} of {len(jobs)} cases")
        except BaseException:
            if results.interrupted and any(results.records()):
                with suppress(Refusal):
                    _write_table(results, listings, done)
            raise
        codes = {each.failure.code if each.failure and each.of_options else None for each in done.values()}
        if len(codes) == 1 and None not in codes and (failure := done[0].failure):
            raise failure.refusal()  # what fails every case alike is no case's fault
        lines = _write_table(results, listings, done)
        return [_outcome(results, line, done[n]) for n, line in enumerate(lines[: len(jobs)])]


def _checked_method(method: str | None, model: Path | None, preset: str | None) -> str | None:
    """What would fail every case is refused before any is begun."""
    if model:
        served = method_of(model)
        if method not in (None, served):
            raise Refusal("wrong-model", f"{model.name} is a model for the {served} method", Remedy.MODEL)
        method = served
    check_choices(method or METHODS[0], preset or "default")
    return method


def check_apart(folder: Path, tables: Sequence[Path], listings: Sequence[Listing] = ()) -> None:
    """Refuse a results folder in which a case's scan or label, or the table of cases, could be replaced."""
    inputs = [path for each in listings for path in (each.image, *each.labels) if path]
    folders = {parent for path in inputs for parent in (path.resolve().parent, path.parent.resolve())}
    if folder.resolve() in folders or (folder / TABLE).resolve() in map(Path.resolve, tables):
        raise Refusal(
            "output-is-input",
            f"{folder} holds the cases' own files, which are never replaced",
            "choose another folder",
        )


def _check_names(results: Results, listings: Sequence[Listing]) -> None:
    """A name stays with its scan, which may have moved. Some file systems cannot tell a from A."""
    named = {folded(file_stem(each.name)): each for each in listings}
    for record in results.records():
        was = record.listing
        now = named.get(folded(file_stem(was.name)))
        if (
            not now
            or not now.image
            or (now.name, now.image, now.series_uid) == (was.name, was.image, was.series_uid)
        ):
            continue
        with suppress(Refusal):
            if now.name == was.name and record.scan_digests == set(map(digest, now.read_raster().sources)):
                continue
        raise Refusal(
            "name-taken",
            f"{results.folder} already holds a case named {was.name}, which is of {was.image}",
            f"choose another folder, or give {now.image} another name in a 'case' column",
        )


def _run(job: _Job) -> _Done:
    """In a worker, which changes nothing but its own draft. No pixel travels back to the caller."""
    fitted = False
    try:
        listing, results = job.listing, job.results
        old = results.record(listing.name)
        if old and _holds(old, job):
            return _Done()
        scan = listing.read_scan()
        check_formats([f"case{ending}" for ending in job.endings], scan)
        inputs = {str(path): digest(path) for path in (*scan.sources, *_as_folder(listing))}
        record = BatchRecord(listing, job.recipe, job.endings, inputs)
        if old and old.decision and results.holds(old) and old.scan_digests == record.scan_digests:
            record = replace(record, recipe=old.recipe, decision=old.decision)
            result = old.reopen(results.folder, listing)[1]
        else:
            result = replace(segment(scan, listing.center_lps, **job.options), psa_ng_ml=listing.psa_ng_ml)
        fitted = True
        return _Done(results.draft(record, result, scan))
    except Refusal as refusal:
        return _Done(
            failure=refusal.doubt,
            of_options=fitted or bool({refusal.doubt.code, refusal.doubt.remedy} & _OF_OPTIONS),
        )
    except Exception as error:  # a fault of ours on one odd scan must not cost the others
        cause = f"It met an unexpected {type(error).__name__} ({error})"
        return _Done(failure=Doubt("unexpected", cause, "please report this"))


def _as_folder(listing: Listing) -> list[Path]:
    """A series also changes when a slice is added beside those that were read."""
    return [listing.image] if listing.image and listing.image.is_dir() else []


def _holds(record: BatchRecord, job: _Job) -> bool:
    """A reviewed outline holds whatever the model is now."""
    listing = replace(job.listing, labels=(), gland="", notes=(), label_notes=())
    return (
        (record.listing, record.endings) == (listing, job.endings)
        and bool(record.decision or record.recipe == job.recipe)
        and all(digest(Path(path)) == was for path, was in record.inputs.items())
        and job.results.intact(record)
    )


def _write_table(results: Results, listings: Sequence[Listing], done: dict[int, _Done]) -> list[Line]:
    """This run's cases in their order, and then whichever others the folder still holds."""
    lines = [
        Line(each.name, each.patient, str(done[n].failure or ""))
        for n, each in enumerate(listings)
        if n in done
    ]
    fresh = {line.name for line in lines if not line.failure}
    listed = {line.name for line in lines}
    stale = set()
    for record in results.records():
        name = record.listing.name
        if not any((results.folder / each).exists() for each in record.outputs):
            results.forget(name)
            continue
        if name not in fresh and not results.intact(record):
            stale.add(name)
        if name not in listed:
            lines.append(Line(name, record.listing.patient))
    lines = [line._replace(stale=line.name in stale) for line in lines]
    results.write_table(lines)
    return lines


def _outcome(results: Results, line: Line, done: _Done) -> Outcome:
    if done.failure:
        return Outcome(results.row(line), failed=True, doubts=(done.failure,))
    record = results.record(line.name)
    return Outcome(
        results.row(line), resumed=not done.draft, doubts=(*record.doubts, *record.notes) if record else ()
    )
