"""Teach a model your scanner, from scans and their labels."""

import argparse
import json
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..doubts import PLAIN_WORDS, Refusal
from .cohort_arguments import (
    COHORT_WORDS,
    DEFAULT_FOLDS,
    add_cases,
    add_training,
    checked,
    training_options,
)
from .progress import progress_bar

_CHECKING = 0.03  # of the progress bar
_NOTICED = 0.01  # of Dice, in one third of the gland


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.npz")
    add_cases(parser)
    add_training(parser)
    parser.add_argument("--name", default="Site model", help="for the model's card and its results")
    parser.add_argument(
        "--cross-validate", action="store_true", help="also score the training, beside the bundled model"
    )
    parser.add_argument("--json", action="store_true", help="print progress and the outcome as JSON lines")


def run(args: argparse.Namespace) -> None:
    try:
        _train(args)
    except Refusal as refusal:
        if args.json:  # so that a program can word the remedy for its own users
            _line("refused", **asdict(refusal.doubt))
        raise


def _train(args: argparse.Namespace) -> None:
    from ..evaluation.evaluate import cross_validate
    from ..io.model_file import save_model
    from ..training import train
    from ..training.schedule import part

    options = training_options(args)
    _check_output(args.output)
    notes, words = list[str](), PLAIN_WORDS if args.json else COHORT_WORDS
    with nullcontext(_progress_line) if args.json else progress_bar() as progress:
        cases, method = checked(args, args.method, part(progress, 0, _CHECKING), notes.append, words)
        patients = len({case.patient for case in cases})
        scored = {case.name for case in cases if not case.accepted}
        possible = args.cross_validate and patients > 1 and scored
        folds = min(args.folds or DEFAULT_FOLDS, patients) if possible else 0
        learning = part(progress, _CHECKING, 1)
        scoring = folds / (folds + 1)
        dice, thirds = None, {}
        if folds:
            evaluation = cross_validate(
                cases, method, folds=folds, progress=part(learning, 0, scoring), **options
            )
            evaluation.rows = [row for row in evaluation.rows if row.case in scored]
            if len(scored) < len(cases):
                notes.append(f"Only the corrected cases are scored: {len(scored)} of {len(cases)}.")
            dice, thirds = evaluation.whole_gland_dice(), evaluation.dice_by_third()
            notes += _verdict(dice, thirds)
        elif args.cross_validate and not scored:
            notes.append("No case was corrected, so there is none to score the model on.")
        elif args.cross_validate:
            notes.append("One patient is too few to score the model: add another.")
        model = train(cases, method, name=args.name, progress=part(learning, scoring, 1), **options)
        save_model(model, args.output)
        progress(1.0, "Done")
    if args.json:
        _line("done", model=str(args.output), method=method, card=asdict(model.card), cases=len(cases),
              patients=patients, dice=dice, thirds=thirds, notes=notes)  # fmt: skip
        return
    print(f"Wrote {args.output}: method {method}, trained on {model.card.trained_on}.")
    if dice:
        print(
            f"Mean Dice of the whole gland, over {folds} folds by patient: {dice['trained']:.3f} "
            f"(bundled model {dice['bundled']:.3f}, image-blind baseline {dice['baseline']:.3f})."
        )
    for third, scores in thirds.items():
        print(f"  {third}: {scores['trained']:.3f} (bundled model {scores['bundled']:.3f})")
    for note in notes:
        print(note)


def _verdict(dice: dict[str, float], thirds: dict[str, dict[str, float]]) -> list[str]:
    worse = [third for third, scores in thirds.items() if scores["trained"] < scores["bundled"] - _NOTICED]
    if dice["trained"] < dice["bundled"]:
        return ["The bundled model does better on these cases: keep it, or add more cases."]
    return (
        [f"The bundled model does better at the {' and the '.join(worse)}: add more cases."] if worse else []
    )


def _check_output(path: Path) -> None:
    from ..io.model_file import read_card
    from ..io.outputs import check_outputs

    if path.suffix.lower() != ".npz":
        raise Refusal("output-format", f"{path.name} is no name for a model file", "end it with .npz")
    check_outputs([path], [])
    if path.exists():
        try:
            read_card(path)
        except Refusal as refusal:
            raise Refusal(
                "output-exists",
                f"{path} exists and is not a model that may be replaced",
                "choose another name",
            ) from refusal


def _progress_line(share: float, task: str) -> None:
    _line("progress", share=round(share, 4), task=task)


def _line(event: str, **fields: Any) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)
