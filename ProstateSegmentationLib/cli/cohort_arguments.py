"""Options that the train, evaluate and batch commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..doubts import Refusal, Remedy, Words
from .arguments import add_method, add_preset, add_scan_options, positive_int
from .words import WORDS

if TYPE_CHECKING:
    from ..cases import Case, Progress
    from ..cohort.case import Listing

DEFAULT_FOLDS = 5
COHORT_WORDS: Words = {  # these commands take no points
    **WORDS,
    Remedy.CLICK: "give the centre of the prostate in the columns center_l, center_p and center_s",
    Remedy.CHECK: "check the outline in Slicer, under 'Review a batch'",
    Remedy.PLANE: "check that the picture is in the plane that the table shows",
}


def add_cases(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    """CASES, and how to read and segment them."""
    layout = (
        "a folder: images/ and labels/, RTSTRUCT exports, or a reviewed batch"
        if labelled
        else "a folder of scans"
    )
    parser.add_argument(
        "cases", type=Path, metavar="CASES", help=f"a CSV with a row for each case, or {layout}"
    )
    add_method(parser)
    add_preset(parser)
    add_scan_options(parser)
    if labelled:
        parser.add_argument(
            "--gland",
            default="",
            metavar="A+B",
            help="the values, segments or structures that make up the gland, in labels with several",
        )


def add_training(parser: argparse.ArgumentParser) -> None:
    """How to train and cross-validate."""
    parser.add_argument(
        "--from-scratch", action="store_true", help="learn from these cases alone, without the bundled model"
    )
    parser.add_argument(
        "--texture",
        metavar="NAME",
        help="for aam: intensity, lbp, uniform, u2, ri or riu2, each also as NAME:P:R_mm",
    )
    parser.add_argument(
        "--effort", type=_effort, metavar="X", help="scales the length of training (default: 1)"
    )
    parser.add_argument(
        "--folds", type=positive_int, metavar="N",
        help=f"for --cross-validate (default: {DEFAULT_FOLDS}); never more than there are patients",
    )  # fmt: skip


def training_options(args: argparse.Namespace) -> dict[str, Any]:
    """For ``train`` and ``cross_validate`` alike."""
    if args.folds and not args.cross_validate:
        raise Refusal(
            "usage", "Only cross-validation has folds", "add --cross-validate, or leave out --folds"
        )
    return {
        "preset": args.preset or "default",
        "from_scratch": args.from_scratch,
        "texture": args.texture,
        "effort": args.effort or 1.0,
    }


def listed(args: argparse.Namespace, method: str | None) -> "list[Listing]":
    """What CASES lists, with the options in place of what it leaves out."""
    from ..cohort.read import list_cases

    gland = getattr(args, "gland", "")
    return list_cases(
        args.cases,
        method,
        spacing=args.spacing,
        orientation=args.orientation,
        slice_step_mm=args.slice_step,
        gland=gland,
    )


def checked(
    args: argparse.Namespace,
    method: str | None,
    progress: "Progress",
    note: Callable[[str], None],
    words: Words = COHORT_WORDS,
) -> "tuple[list[Case], str]":
    """The cases and their method, which is 3D unless one is named or a case is 2D."""
    from ..cohort.read import check_cases

    cases = check_cases(listed(args, method), method, progress=progress, note=note, words=words)
    return cases, method or ("deformable" if all(case.kind == "volume" for case in cases) else "aam")


def _effort(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
