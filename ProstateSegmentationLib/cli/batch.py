"""Segment many scans in parallel. Run it again to resume."""

import argparse
from pathlib import Path

from .arguments import add_model, positive_int
from .cohort_arguments import COHORT_WORDS, add_cases, listed
from .progress import progress_bar

_SOME_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for the results and results.csv"
    )
    add_cases(parser, labelled=False)
    add_model(parser)
    parser.add_argument("--stack", action="store_true", help="on volumes: a contour on every slice")
    parser.add_argument(
        "--format",
        action="append",
        metavar="ENDING",
        help="a file for each case, such as stl; may be repeated (default: nrrd)",
    )
    parser.add_argument(
        "-j", "--workers", type=positive_int, metavar="N", help="default: one for each core, up to 8"
    )


def run(args: argparse.Namespace) -> int:
    from ..cohort.batch import check_apart, run_batch
    from ..cohort.results import TABLE

    check_apart(args.output, [args.cases])
    with progress_bar() as progress:
        outcomes = run_batch(
            listed(args, args.method), args.output, method=args.method, model=args.model, preset=args.preset,
            stack=args.stack, formats=args.format or ["nrrd"], workers=args.workers, progress=progress,
        )  # fmt: skip
    for outcome in outcomes:
        if outcome.doubts:
            message = " ".join(doubt.worded(COHORT_WORDS) for doubt in outcome.doubts)
            kept = " Its earlier result is kept." if outcome.failed and outcome.row["output"] else ""
            print(f"{outcome.row['case']}: {outcome.row['status']}: {message}{kept}")
    failed = sum(outcome.failed for outcome in outcomes)
    warned = sum(outcome.row["status"] == "warning" for outcome in outcomes)
    resumed = sum(outcome.resumed for outcome in outcomes)
    print(
        f"Segmented {len(outcomes) - failed} of {len(outcomes)} ({resumed} already done, "
        f"{warned} with warnings, {failed} failed). See {args.output / TABLE}."
    )
    return _SOME_FAILED if failed else 0
