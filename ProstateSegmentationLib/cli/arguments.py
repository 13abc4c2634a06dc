"""Options that several commands share."""

import argparse
from pathlib import Path

from ..options import METHODS, PRESETS


def add_method(parser: argparse.ArgumentParser, required: bool = False) -> None:
    """--method"""
    default = "" if required else " (default: whichever suits the scan)"
    parser.add_argument(
        "--method", choices=METHODS, required=required, help=f"aam is 2D, deformable is 3D{default}"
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
    """--spacing and --orientation, as ``read_scan`` takes them."""
    parser.add_argument(
        "--spacing", type=float, nargs="+", metavar="MM", help="pixel size X Y [Z], in place of the file's"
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
