"""Measure the prostate's volume from an axial and a sagittal picture."""

import argparse
from pathlib import Path

from ..doubts import Refusal
from ..options import PLANES
from .arguments import add_model, numbers
from .figures import add_outputs, check_request, finish
from .words import VOLUME_WORDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The pictures may come in either order, since each one's plane is told from it."""
    parser.add_argument(
        "axial", type=Path, metavar="AXIAL", help="a picture, or a split screen that shows both"
    )
    parser.add_argument("sagittal", type=Path, nargs="?", metavar="SAGITTAL", help="the other picture")
    add_outputs(parser, "Surface: .stl; measurements: .json .csv; picture: .pdf .report.png")
    parser.add_argument(
        "--spacing",
        type=numbers,
        action="append",
        default=[],
        metavar="X Y",
        help="the pixel size in mm, in place of the files'; give it twice if the two pictures differ",
    )
    parser.add_argument(
        "--plane", choices=PLANES, help="the plane of the first picture (default: told from each picture)"
    )
    add_model(parser)
    parser.set_defaults(words=VOLUME_WORDS)


def run(args: argparse.Namespace) -> None:
    """Each gland is found without a click."""
    paths = [path for path in (args.axial, args.sagittal) if path]
    if len(args.spacing) > len(paths):
        raise Refusal("bad-option", "There are more pixel sizes than files", "give --spacing once for each")
    if args.plane and not args.sagittal:
        raise Refusal("bad-option", "A split screen has two planes", "leave out --plane, or give two files")
    check_request(args, [*paths, args.model])
    from ..api import segment, segment_split_screen
    from ..io.read import read_scan
    from ..pipeline.views import combine_views

    spacings = (args.spacing or [None]) * 2
    scans = [read_scan(path, spacing) for path, spacing in zip(paths, spacings, strict=False)]
    for path, scan in zip(paths, scans, strict=True):
        if scan.kind != "image":
            cause = f"{path.name} is a {scan.kind}, not one picture"
            raise Refusal("not-a-picture", cause, "give a still, or use prostate-seg segment")
    if len(scans) == 1:
        finish(args, combine_views(*segment_split_screen(scans[0], model=args.model)), scans)
        return
    planes = sorted(PLANES, key=lambda plane: plane != args.plane) if args.plane else [None, None]
    views = [segment(scan, model=args.model, plane=plane) for scan, plane in zip(scans, planes, strict=True)]
    finish(args, combine_views(*views), scans if views[0].plane == "axial" else scans[::-1])
