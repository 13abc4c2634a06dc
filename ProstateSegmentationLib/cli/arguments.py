"""Options that several commands share."""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..options import METHODS, PRESETS

_TAKING_NUMBERS = ("--lps", "--ras", "--ijk", "--boundary", "--spacing", "--urethra", "--margin")
_NUMBER = re.compile(r"(,?[-+]?([\d.]+(e[-+]?\d+)?|nan|inf)(?![\d.]))+,?", re.IGNORECASE)


def add_method(parser: argparse.ArgumentParser) -> None:
    """--method"""
    parser.add_argument(
        "--method", choices=METHODS, help="aam is 2D, deformable is 3D (default: whichever suits the scan)"
    )


def add_preset(parser: argparse.ArgumentParser) -> None:
    """--preset"""
    parser.add_argument("--preset", choices=PRESETS, help="paper: the published method and nothing else")


def add_model(parser: argparse._ActionsContainer) -> None:
    """--model"""
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a trained model (default: the bundled one)"
    )


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    """--spacing, --slice-step and --orientation, as ``read_scan`` takes them."""
    parser.add_argument(
        "--spacing", type=numbers, metavar="X Y [Z]", help="the pixel size in mm, in place of the file's"
    )
    parser.add_argument(
        "--slice-step",
        type=amount,
        metavar="MM",
        help="the frames are parallel slices this far apart: a volume",
    )
    parser.add_argument(
        "--orientation",
        metavar="CODE",
        help="the direction in which each axis of the file runs, such as LPS, in place of the file's",
    )


def positive_int(text: str) -> int:
    """An argument type: a count of at least one."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def amount(text: str) -> float:
    """An argument type: one number that is not negative."""
    return _numbers(text, (1,), "a number from 0 up, with a decimal point", 0)[0]


def distances(text: str) -> tuple[float, ...]:
    """An argument type: one or two numbers that are not negative."""
    return _numbers(text, (1, 2), "one or two numbers from 0 up, with decimal points", 0)


def numbers(text: str) -> tuple[float, ...]:
    """An argument type: two or three numbers."""
    return _numbers(text, (2, 3), "two or three numbers, with decimal points and spaces between them")


def _numbers(text: str, counts: tuple[int, ...], needed: str, least: float = -math.inf) -> tuple[float, ...]:
    separators = r"[\s,]+" if "." in text else r",?\s+"  # without a point, 0,3 may be a decimal comma
    try:
        values = tuple(map(float, re.split(separators, text.strip())))
    except ValueError:
        values = ()
    if len(values) not in counts or not all(math.isfinite(value) and value >= least for value in values):
        raise argparse.ArgumentTypeError(f"needs {needed}, not {text!r}")
    return values


def with_numbers_joined(argv: Sequence[str]) -> list[str]:
    """The arguments, with each option that takes several numbers joined to them.

    Given a varying count, argparse would take a file name after them for one, and -1e-05 for an option.
    """
    joined: list[str] = []
    for word in argv:
        option, _, given = joined[-1].partition("=") if joined else ("", "", "")
        if option in _TAKING_NUMBERS and _NUMBER.fullmatch(word):
            joined[-1] = f"{option}={given} {word}" if given else f"{option}={word}"
        else:
            joined.append(word)
    return joined
