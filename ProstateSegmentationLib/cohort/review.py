"""Going through a batch's results, least sure first. Each decision is on disk before its call returns."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..doubts import Refusal
from ..result import Result
from ..scan import Scan
from .case import digest
from .record import USABLE, BatchRecord, Decision
from .results import Results


@dataclass(frozen=True, eq=False)
class Opened:
    """One case as the reviewer sees it. ``seen`` is the digest of its outline's file at that moment."""

    record: BatchRecord
    scan: Scan
    result: Result
    seen: str


class Review:
    """decisions: each case's name, least sure first, with what has been decided of it so far.

    >>> review = Review("results")
    >>> opened = review.open(review.next_case())
    >>> review.accept(opened)
    """

    def __init__(self, folder: str | Path) -> None:
        self.results = results = Results(folder)
        if results.private.is_dir() and results.interrupted:
            with results.locked():
                if any(results.records()):
                    results.write_table(results.lines())
        ranked = sorted((_sureness(each), each.listing.name, each.decision) for each in results.records())
        if not ranked:
            raise Refusal(
                "no-results",
                f"{results.folder} holds no batch's results",
                "choose the folder with results.csv",
            )
        self.decisions: dict[str, Decision] = {name: decision for _, name, decision in ranked}

    def next_case(self, after: str | None = None) -> str | None:
        """The first undecided case after that one, going round to those that were passed over."""
        names = list(self.decisions)
        start = names.index(after) + 1 if after else 0
        return next((name for name in names[start:] + names[:start] if not self.decisions[name]), None)

    def method(self) -> str:
        """The one that can learn from all the accepted cases."""
        used = (each for each in self.results.records() if each.decision in USABLE)
        return "deformable" if all(each.row["volume_ml"] for each in used) else "aam"

    def open(self, name: str) -> Opened:
        """The scan, and its outline with the figures and doubts that the table shows."""
        record = self._record(name)
        seen = digest(self.results.folder / record.outline)
        return Opened(record, *record.reopen(self.results.folder), seen)

    def accept(self, opened: Opened, result: Result | None = None) -> Decision:
        """Accept the outline or, in its place, a corrected ``result``, which is written in every format."""
        record = opened.record
        result = opened.result if result is None else replace(result, psa_ng_ml=record.listing.psa_ng_ml)
        if not result.mask.any():
            raise Refusal("empty-outline", "The outline is empty", "draw the gland, or reject the case")
        if result.mask.shape != opened.scan.pixels.shape or not np.allclose(
            result.index_to_lps, opened.result.index_to_lps, atol=1e-3
        ):
            raise Refusal(
                "other-grid",
                "The scan's scale or position has changed since the batch read it",
                "put it back, or run the batch again with the true scale",
            )
        if is_same_outline(result, opened.result) and opened.seen == record.outputs[record.outline]:
            return self._decide(opened, "corrected" if record.decision == "corrected" else "accepted")
        return self._decide(opened, "corrected", result)

    def reject(self, opened: Opened) -> Decision:
        """The case keeps its files, is marked in the table, and is not trained on."""
        return self._decide(opened, "rejected")

    def _decide(self, opened: Opened, decision: Decision, corrected: Result | None = None) -> Decision:
        results, name = self.results, opened.record.listing.name
        with results.locked():
            record = self._record(name)
            if (
                record.inputs != opened.record.inputs
                or digest(results.folder / record.outline) != opened.seen
            ):
                raise Refusal(
                    "changed", f"The result of {name} has changed since it was opened", "open it again"
                )
            lines = [
                line._replace(failure="", stale=line.stale and corrected is None)
                if line.name == name
                else line
                for line in results.lines()
            ]
            others = {case: row for case, row in results.rows_in_table().items() if case != name}
            if corrected is None:
                results.amend(replace(record, decision=decision))
            else:
                results.commit(results.draft(replace(record, decision=decision), corrected, opened.scan))
            self.decisions[name] = decision
            results.write_table(lines, others)
        return decision

    def _record(self, name: str) -> BatchRecord:
        if record := self.results.record(name):
            return record
        raise Refusal(
            "no-results", f"{self.results.folder} holds no result for {name}", "run its batch again"
        )


def is_same_outline(first: Result, second: Result) -> bool:
    """Whether the gland and every other structure cover the same voxels."""
    ours, theirs = (
        {"": each.mask} | {one.name: one.mask for one in each.structures} for each in (first, second)
    )
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[name], theirs[name]) for name in ours)


def _sureness(record: BatchRecord) -> tuple[bool, float]:
    """Those with a warning come first; then the wider range or, in 2D, the lower confidence."""
    row = record.row
    if row.get("volume_low_ml") and row["volume_ml"]:
        return not record.doubts, (row["volume_low_ml"] - row["volume_high_ml"]) / 2 / row["volume_ml"]
    return not record.doubts, (row["confidence"] or 0) - 1
