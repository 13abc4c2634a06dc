"""Score a model, or cross-validate training, on labelled scans."""

import argparse
from pathlib import Path

from ..doubts import Refusal
from .arguments import add_model
from .cohort_arguments import (
    DEFAULT_FOLDS,
    add_cases,
    add_training,
    checked,
    training_options,
)
from .progress import progress_bar

_CHECKING = 0.05  # of the progress bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for the tables and the report"
    )
    add_cases(parser)
    subject = parser.add_mutually_exclusive_group()
    add_model(subject)
    subject.add_argument(
        "--cross-validate", action="store_true", help="score each patient with a model trained on others"
    )
    parser.add_argument("--no-click", action="store_true", help="let the model find the gland")
    add_training(parser)


def run(args: argparse.Namespace) -> None:
    from ..evaluation.evaluate import cross_validate, evaluate
    from ..evaluation.overlays import Gallery
    from ..evaluation.report import FILES, check_folder, write_report
    from ..evaluation.summary import as_text, coverage_lines
    from ..io.model_file import read_card
    from ..training.schedule import part

    options = training_options(args)
    if not args.cross_validate and (args.from_scratch or args.texture or args.effort):
        raise Refusal(
            "usage", "--from-scratch, --texture and --effort concern training", "add --cross-validate"
        )
    check_folder(args.output, [args.cases])
    method, notes, gallery = args.method, list[str](), Gallery()
    if args.model and args.model.is_file():
        served, card = read_card(args.model)
        method = method or served
        notes.append(
            f"The model file is {card.name!r}, trained on {card.trained_on}. If it was trained on any of "
            "these patients, its figures are too good: use --cross-validate."
        )
    with progress_bar() as progress:
        cases, method = checked(args, method, part(progress, 0, _CHECKING), notes.append)
        scoring = part(progress, _CHECKING, 1)
        if args.cross_validate:
            evaluation = cross_validate(
                cases, method, folds=args.folds or DEFAULT_FOLDS, click=not args.no_click,
                progress=scoring, watch=gallery.add, **options,
            )  # fmt: skip
        else:
            evaluation = evaluate(
                cases, method, model=args.model, preset=args.preset, click=not args.no_click,
                progress=scoring, watch=gallery.add,
            )  # fmt: skip
    write_report(evaluation, gallery, args.output, notes)
    print(as_text(evaluation), *coverage_lines(evaluation), *notes, sep="\n")
    print(f"Wrote {', '.join(FILES)} in {args.output}.")
