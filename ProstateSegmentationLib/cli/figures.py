"""What ``segment`` and ``volume`` share: the files to write, the PSA, and what is printed."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..doubts import Words
from .arguments import amount

if TYPE_CHECKING:
    from ..result import Result
    from ..scan import Scan


def add_outputs(parser: argparse.ArgumentParser, endings: str) -> None:
    """-o, --json, --psa and --label"""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="OUT",
        help=f"a file to write; may be repeated. {endings}",
    )
    parser.add_argument("--json", action="store_true", help="print the measurements as one JSON object")
    parser.add_argument("--psa", type=amount, metavar="NG_ML", help="the serum PSA, for the PSA density")
    parser.add_argument("--label", default="", metavar="TEXT", help="what the report calls the case")


def check_request(args: argparse.Namespace, inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, outputs that could not be written."""
    from ..io.outputs import check_formats, check_outputs

    check_outputs(args.output, [path for path in inputs if path])
    check_formats(args.output)


def finish(
    args: argparse.Namespace, result: "Result", scans: Sequence["Scan"], patient: tuple[str, str] = ("", "")
) -> None:
    """Nothing is printed until every file is written."""
    from ..io.measurements import measurements
    from ..io.write import write_result

    result = replace(result, psa_ng_ml=args.psa)
    notes = write_result(result, scans, args.output, label=args.label, patient=patient)
    if args.json:
        print(json.dumps(measurements(result, scans[0], args.words)))
    else:
        print_summary(result, scans[0], args.words)
    for note in notes:
        print(f"Note: {note.worded(args.words)}", file=sys.stderr)


def print_summary(result: "Result", scan: "Scan", words: Words) -> None:
    """The figures on standard output, and the warnings on standard error."""
    from ..io.wording import summary

    for name, value in summary(result, scan):
        print(f"{name}: {value}")
    for doubt in result.doubts:
        print(f"Warning: {doubt.worded(words)}", file=sys.stderr)
