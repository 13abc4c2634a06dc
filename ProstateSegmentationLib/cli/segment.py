"""Segment the prostate in one image, volume or cine."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..doubts import Refusal
from .arguments import add_method, add_model, add_preset, add_scan_options, numbers
from .words import WORDS

if TYPE_CHECKING:
    from ..arrays import Point
    from ..result import Result
    from ..scan import Scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """A 2D scan takes points of two or three numbers."""
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, or the folder of a DICOM series")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="OUT",
        help="a file to write; may be repeated. Labelmap: .nrrd .nii.gz .mha .png; segmentation: .seg.nrrd "
        ".dcm; surface: .stl; measurements: .json .csv; picture: .pdf .report.png",
    )
    centre = parser.add_mutually_exclusive_group()
    centre.add_argument(
        "--lps", type=numbers, metavar="X Y Z", help="the gland's centre in LPS mm (default: find the gland)"
    )
    centre.add_argument(
        "--ras", type=numbers, metavar="X Y Z", help="the centre in RAS mm, as Slicer shows it"
    )
    centre.add_argument(
        "--ijk",
        type=numbers,
        metavar="I J K",
        help="the centre as indices from zero, in the file's axis order",
    )
    add_method(parser)
    parser.add_argument(
        "--boundary",
        type=numbers,
        action="append",
        default=[],
        metavar="X Y Z",
        help="a point that the boundary must pass through, in the centre's frame; may be repeated",
    )
    parser.add_argument("--stack", action="store_true", help="in a volume, one 2D contour per axial slice")
    add_preset(parser)
    add_model(parser)
    add_scan_options(parser)
    parser.add_argument("--cine", action="store_true", help="the file's frames are moments, not slices")
    parser.add_argument("--json", action="store_true", help="print the measurements as one JSON object")


def run(args: argparse.Namespace) -> None:
    """Whatever can be refused before the fit is, and nothing is printed until every file is written."""
    if not args.output and not args.json:
        raise Refusal("There is nothing to write: name an output file with -o, or add --json.")
    from ..api import segment
    from ..io.measurements import measurements
    from ..io.read import read_scan
    from ..io.write import check_outputs, output_ending, write_result

    check_outputs(args.output, [args.image, *filter(None, [args.model])])
    for path in args.output:
        output_ending(path)
    scan = read_scan(args.image, args.spacing, args.orientation, cine=args.cine)
    center: Point | None = args.lps
    boundary, frame = args.boundary, None
    if args.ras:
        center, *boundary = [(-x, -y, *z) for x, y, *z in (args.ras, *boundary)]
    elif args.ijk:
        center_ijk, *boundary_ijk = [_scan_ijk(scan, index) for index in (args.ijk, *boundary)]
        if scan.kind == "cine" and len(args.ijk) == 3:
            frame = round(args.ijk[2])
        scan = scan.region_at(center_ijk)
        center, *boundary = [scan.lps(ijk) for ijk in (center_ijk, *boundary_ijk)]
    result = segment(
        scan,
        center,
        args.method,
        boundary_lps=boundary,
        model=args.model,
        preset=args.preset,
        stack=args.stack,
        frame=frame,
    )
    write_result(result, scan, args.output)
    if args.json:
        print(json.dumps(measurements(result, scan, WORDS)))
    else:
        print_summary(result, scan)


def print_summary(result: "Result", scan: "Scan") -> None:
    """The figures on standard output, and the warnings on standard error."""
    from ..io.wording import summary

    for name, value in summary(result, scan):
        print(f"{name}: {value}")
    for doubt in result.doubts:
        print(f"Warning: {doubt.worded(WORDS)}", file=sys.stderr)


def _scan_ijk(scan: "Scan", index: tuple[float, ...]) -> list[float]:
    """An index in the file's axis order as the scan's (i, j, k). Every frame of a cine lies at k = 0."""
    if len(index) == 2 and scan.kind == "volume":
        raise Refusal("Two indices are no position in a volume: give I, J and K.", "click")
    axes = [axis for axis in (*(scan.file_axes or (0, 1)), 2)[:3] if axis != 2 or len(index) == 3]
    counts = (1, *scan.pixels.shape)[::-1]
    ijk = [0.0, 0.0, 0.0]
    for axis, value in zip(axes, index, strict=True):
        if not -0.5 <= value <= counts[axis] - 0.5:
            raise Refusal(
                f"The index {' '.join(f'{value:g}' for value in index)} is outside the image, whose last is "
                f"{' '.join(str(counts[axis] - 1) for axis in axes)}: click inside it, counting from zero.",
                "click",
            )
        ijk[axis] = value
    return [*ijk[:2], 0.0] if scan.kind == "cine" else ijk
