"""Segment the prostate in one image, volume or cine."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..doubts import Refusal
from ..options import PLANES
from .arguments import add_method, add_model, add_preset, add_scan_options, amount, distances, numbers
from .figures import add_outputs, check_request, finish

if TYPE_CHECKING:
    from ..arrays import Point
    from ..result import Result
    from ..scan import Scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """A 2D scan takes points of two or three numbers."""
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a scan, or the folder of a DICOM series")
    add_outputs(
        parser,
        "Labelmap: .nrrd .nii.gz .mha .png; segmentation: .seg.nrrd .dcm .rtstruct.dcm; surface: .stl; "
        "measurements: .json .csv; picture: .pdf .report.png",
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
    parser.add_argument(
        "--plane", choices=PLANES, help="of an image or a cine (default: told from the picture)"
    )
    plan = parser.add_argument_group("for a brachytherapy plan")
    plan.add_argument(
        "--margin",
        type=distances,
        metavar="MM [POSTERIOR_MM]",
        help="add the gland grown by this distance, and posteriorly by the second, which may be 0",
    )
    plan.add_argument(
        "--urethra",
        type=numbers,
        action="append",
        default=[],
        metavar="X Y Z",
        help="a point on the urethra, in the centre's frame; give two or more",
    )
    plan.add_argument("--urethra-diameter", type=amount, metavar="MM", help="default: 6")
    for name, what in (("id", "ID"), ("name", "Family^Given")):
        plan.add_argument(
            f"--patient-{name}", default="", metavar=what, help="for DICOM, if the scan has none"
        )


def run(args: argparse.Namespace) -> None:
    """Whatever can be refused before the fit is."""
    if args.urethra_diameter is not None and not args.urethra:
        raise Refusal("bad-option", "The urethra has a diameter but no points", "give each with --urethra")
    if not args.output and not args.json:
        raise Refusal("no-output", "There is nothing to write", "name an output file with -o, or add --json")
    check_request(args, [args.image, args.model])
    from ..api import segment
    from ..io.outputs import check_formats
    from ..io.read import read_scan

    scan = read_scan(
        args.image, args.spacing, args.orientation, cine=args.cine, slice_step_mm=args.slice_step
    )
    check_formats(args.output, scan)
    frame = None
    if args.ijk:
        scan = scan.region_at(_scan_ijk(scan, args.ijk))
        frame = round(args.ijk[2]) if scan.kind == "cine" and len(args.ijk) == 3 else None

    def lps(point: tuple[float, ...]) -> "Point":
        if args.ijk:
            return scan.lps(_scan_ijk(scan, point))
        return (-point[0], -point[1], *point[2:]) if args.ras else point

    center = args.lps or args.ras or args.ijk
    result = segment(
        scan,
        center and lps(center),
        args.method,
        boundary_lps=list(map(lps, args.boundary)),
        model=args.model,
        preset=args.preset,
        stack=args.stack,
        frame=frame,
        plane=args.plane,
    )
    result = _planned(result, args.margin, list(map(lps, args.urethra)), args.urethra_diameter)
    finish(args, result, [scan], (args.patient_id, args.patient_name))


def _planned(
    result: "Result",
    margin_mm: tuple[float, ...] | None,
    urethra_lps: list["Point"],
    diameter_mm: float | None,
) -> "Result":
    from ..planning import URETHRA_MM, margin, urethra

    structures = [margin(result, *margin_mm)] if margin_mm else []
    if urethra_lps:
        structures.append(urethra(result, urethra_lps, URETHRA_MM if diameter_mm is None else diameter_mm))
    return replace(result, structures=tuple(structures))


def _scan_ijk(scan: "Scan", index: tuple[float, ...]) -> list[float]:
    """An index in the file's axis order as the scan's (i, j, k). Every frame of a cine lies at k = 0."""
    if len(index) == 2 and scan.kind == "volume":
        raise Refusal("not-a-position", "Two indices are no position in a volume", "give I, J and K")
    axes = [axis for axis in (*(scan.file_axes or (0, 1)), 2)[:3] if axis != 2 or len(index) == 3]
    counts = (1, *scan.pixels.shape)[::-1]
    ijk = [0.0, 0.0, 0.0]
    for axis, value in zip(axes, index, strict=True):
        if not -0.5 <= value <= counts[axis] - 0.5:
            raise Refusal(
                "outside-image",
                f"The index {' '.join(f'{value:g}' for value in index)} is outside the image, whose last is "
                f"{' '.join(str(counts[axis] - 1) for axis in axes)}",
                "count from zero, in the file's own axis order",
            )
        ijk[axis] = value
    return [*ijk[:2], 0.0] if scan.kind == "cine" else ijk
