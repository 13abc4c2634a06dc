"""A batch's results folder: each case's files, the record of what they came from, and the table of all.

A case's files and record are made in a draft folder, and then take the place of the earlier ones as one
step, which is finished after a crash. The table is made from the records, and is absent while they change.
So a result stays until its successor is written, and a row never disagrees with its mask.
"""

import csv
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..doubts import Refusal
from ..io.atomic import DRAFTS, atomic_path, writing
from ..io.table import write_csv
from ..io.write import write_result
from ..result import Result
from ..scan import Scan
from .case import digest
from .record import LABELMAPS, PRIVATE, BatchRecord, file_stem, read_record, row_of

TABLE = "results.csv"
SET_ASIDE = "replaced"
_COLUMNS = ("case", "patient", "status", "volume_ml", "area_mm2", "width_mm", "height_mm", "length_mm",
            "confidence", "method", "preset", "model", "output", "message", "volume_low_ml", "volume_high_ml",
            "review")  # fmt: skip
_NEW_RECORD = "record"


class Line(NamedTuple):
    """A case's place in the table. failure: why the last run gave no result. stale: its files changed."""

    name: str
    patient: str
    failure: str = ""
    stale: bool = False


class Results:
    """Anyone may read it and make drafts in it. Only code under ``locked`` changes it."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        self.private, self.table = self.folder / PRIVATE, self.folder / TABLE
        self._pending, self._table_record = self.private / "pending", self.private / "table"

    def record(self, name: str) -> BatchRecord | None:
        return read_record(self._record_path(name), self.folder)

    def records(self) -> Iterator[BatchRecord]:
        """One at a time, so that memory does not hold the cohort."""
        return filter(None, (read_record(path, self.folder) for path in sorted(self.private.glob("*.json"))))

    def intact(self, record: BatchRecord) -> bool:
        """Whether the case's files are as they were written."""
        return all(digest(self.folder / name) == was for name, was in record.outputs.items())

    def holds(self, record: BatchRecord) -> bool:
        """Whether the case's outline is still there. Deleting a case's files has it done anew."""
        shown = [name for name in record.outputs if not name.startswith(PRIVATE)] or [record.outline]
        return (self.folder / record.outline).is_file() and any(
            (self.folder / name).exists() for name in shown
        )

    @property
    def interrupted(self) -> bool:
        """Whether a change has begun and not ended. Taking the lock ends it, but for the table."""
        return self._pending.exists() or not self.table.exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees this lock when a process dies, so none is ever left behind."""
        with writing(self.table):
            self.private.mkdir(parents=True, exist_ok=True)
            lock = (self.private / "lock").open("ab")
        with lock:
            if not _take(lock.fileno()):
                raise Refusal(
                    "folder-busy",
                    f"A batch is writing to {self.folder}",
                    "wait until it ends, or choose another folder",
                )
            self._finish()
            try:
                yield
            finally:
                for draft in [*self.folder.glob(f"{DRAFTS}*"), *self.private.glob(f"{DRAFTS}*")]:
                    shutil.rmtree(draft, ignore_errors=True)

    def draft(self, record: BatchRecord, result: Result, scan: Scan) -> Path:
        """Write the result's files, and the record completed with them, into a new folder to ``commit``."""
        name = file_stem(record.listing.name)
        names = [f"{name}{ending}" for ending in record.endings]
        # The outline must be there to review, and must hold whatever was drawn beside the gland.
        suited = LABELMAPS[:1] if result.structures else LABELMAPS
        own = f"{PRIVATE}/{name}{suited[0] if result.structures else '.nrrd'}"
        outline = next((name + each for each in suited if each in record.endings), own)
        draft = self.private / f"{DRAFTS}{os.urandom(6).hex()}"
        try:
            notes = write_result(result, scan, [draft / each for each in dict.fromkeys([*names, outline])])
        except Refusal as refusal:
            shutil.rmtree(draft, ignore_errors=True)
            cause = refusal.doubt.cause.replace(str(draft), str(self.folder))
            raise replace(refusal.doubt, cause=cause).refusal() from refusal
        outputs = {path.relative_to(draft).as_posix(): digest(path) for path in _files(draft)}
        row = row_of(result) | {"output": names[0] if names else None}
        row["message"] = " ".join(map(str, [*result.doubts, *notes]))
        done = replace(
            record, row=row, doubts=result.doubts, notes=tuple(notes), outputs=outputs, outline=outline
        )
        with writing(self._record_path(record.listing.name)):
            (draft / _NEW_RECORD).write_text(done.as_json(self.folder), encoding="utf-8")
        return draft

    def commit(self, draft: Path) -> None:
        """Put a draft in the place of its case's earlier result."""
        self._remove_table()
        with writing(self.table):
            draft.rename(self._pending)
        self._finish()

    def amend(self, record: BatchRecord) -> None:
        """Change a case's record and none of its files."""
        with atomic_path(self._record_path(record.listing.name)) as draft:
            draft.write_text(record.as_json(self.folder), encoding="utf-8")
            self._remove_table()

    def forget(self, name: str) -> None:
        with writing(self.table):
            self._record_path(name).unlink()

    def lines(self) -> list[Line]:
        """As the table was last written, and then any case that has been finished since."""
        stored = self._stored()
        lines = [Line(*line) for line in stored.get("lines", [])]
        if stored.keys() == {TABLE} and stored[TABLE] == digest(self.table):  # version 0.1 kept no lines
            with self.table.open(newline="", encoding="utf-8-sig") as file:
                lines = [
                    Line(row["case"], row["patient"], row["message"] if row["status"] == "failed" else "")
                    for row in csv.DictReader(file)
                ]
        listed = {self._record_path(line.name) for line in lines}
        others = (read_record(path, self.folder) for path in sorted({*self.private.glob("*.json")} - listed))
        return lines + [Line(each.listing.name, each.listing.patient) for each in others if each]

    def row(self, line: Line) -> dict[str, Any]:
        """A failed case shows the figures of the earlier result that it still has, and says so."""
        record = None if line.stale else self.record(line.name)
        row = dict.fromkeys(_COLUMNS) | (record.row | {"review": record.decision or None} if record else {})
        row |= {"case": line.name, "patient": line.patient}
        if line.failure or not record:
            kept = " The figures are those of the earlier result, which is kept." if record else ""
            failure = line.failure or "Its files have changed since they were written: run its batch again."
            row |= {"status": "failed", "message": failure + kept}
        return row | ({"status": "rejected"} if row["review"] == "rejected" else {})

    def rows_in_table(self) -> dict[str, dict[str, Any]]:
        """By case. While the table stands no record has changed, so these spare reading them all."""
        stored = self._stored()
        return {row["case"]: row for row in stored.get("rows", [])} if self.table.exists() else {}

    def write_table(self, lines: Sequence[Line], known: Mapping[str, dict[str, Any]] | None = None) -> None:
        """known: rows that are still true."""
        self._finish()
        known = known or {}
        if digest(self.table) != self._stored().get(TABLE):
            self._remove_table()
        with atomic_path(self._table_record) as record, atomic_path(self.table) as table:
            write_csv(table, rows := [known.get(line.name) or self.row(line) for line in lines])
            record.write_text(
                json.dumps({TABLE: digest(table), "lines": lines, "rows": rows}), encoding="utf-8"
            )

    def _record_path(self, name: str) -> Path:
        return self.private / f"{file_stem(name)}.json"

    def _stored(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._table_record.read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return {}

    def _remove_table(self) -> None:
        if self.table.exists():
            if "lines" not in (stored := self._stored()) and stored:
                with atomic_path(self._table_record) as draft:
                    draft.write_text(json.dumps(stored | {"lines": self.lines()}), encoding="utf-8")
            self._retire(TABLE, [stored.get(TABLE)])

    def _finish(self) -> None:
        """Each step may be done again, and the record goes last."""
        if new := read_record(self._pending / _NEW_RECORD, self.folder):
            old = self.record(new.listing.name)
            written = old.outputs if old else {}
            # What came of another scan, or of someone's review, cannot be made again.
            precious = old and (old.decision == "corrected" or old.scan_digests != new.scan_digests)
            for name in written | new.outputs:
                target, source = self.folder / name, self._pending / name
                if name not in new.outputs or source.exists():
                    self._retire(name, [new.outputs.get(name), None if precious else written.get(name)])
                with writing(target):
                    if source.exists():
                        target.parent.mkdir(parents=True, exist_ok=True)
                        source.replace(target)
                    elif target.parent not in (self.folder, self.private):
                        with suppress(OSError):
                            target.parent.rmdir()
            with writing(self.table):
                (self._pending / _NEW_RECORD).replace(self._record_path(new.listing.name))
        shutil.rmtree(self._pending, ignore_errors=True)

    def _retire(self, name: str, disposable: Iterable[str | None]) -> None:
        """Remove a file that has one of those digests. Any other may be someone's work, and is set aside."""
        path = self.folder / name
        with writing(path):
            if path.is_file() and (found := digest(path)) in disposable:
                path.unlink()
            elif path.is_file():
                (self.folder / SET_ASIDE).mkdir(exist_ok=True)
                path.replace(self.folder / SET_ASIDE / f"{found[:8]}-{path.name}")


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _take(descriptor: int) -> bool:
    """Whether the lock on that open file was free. A file system that has no locks never refuses."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True
