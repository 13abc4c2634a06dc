"""Simulate a scan, segment it, and write the segmentation, a surface and a picture."""

import argparse
from pathlib import Path
from typing import Any

from ..options import PLANES
from .figures import print_summary
from .simulate import FIRST_UNSEEN_SEED

_SPACING_MM = (0.5, 0.5, 0.5)  # fine enough to look like ultrasound, and simulated in about a second
_SIZE = (180, 160, 140)  # the manual's examples click in this scan
_PIXEL_MM = 0.25
_PATIENT: dict[str, Any] = {"geometry": "side-fire", "volume_ml": 45.0, "clear": True}
_OUTPUTS = ("demo.seg.nrrd", "demo.stl", "demo.json", "demo.report.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The demo needs none."""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("prostate-seg-demo"),
        metavar="DIR",
        help="the folder to write to (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    """The gland is found without a click, in a patient whom the model has not seen."""
    from ..api import segment
    from ..evaluation.metrics import dice
    from ..io.write import write_labelled, write_result, write_scan
    from ..measure import volume_ml
    from ..simulation import simulate_frame, simulate_volume

    truth = simulate_volume(FIRST_UNSEEN_SEED, spacing_mm=_SPACING_MM, size=_SIZE, **_PATIENT)
    scan_paths = [args.output / name for name in ("demo-scan.nrrd", "demo-truth.nrrd")]
    result_paths = [args.output / name for name in _OUTPUTS]
    result = segment(truth.scan)
    write_result(result, truth.scan, result_paths)
    write_labelled(truth, *scan_paths)
    for plane in PLANES:  # for the volume command
        still = simulate_frame(FIRST_UNSEEN_SEED, plane=plane, pixel_mm=_PIXEL_MM, **_PATIENT).scan
        scan_paths.append(args.output / f"demo-{plane}.nrrd")
        write_scan(still, scan_paths[-1])
    print_summary(result, truth.scan, args.words)
    true_ml = volume_ml(truth.mask, truth.scan.index_to_lps)
    print(f"Simulated truth: {true_ml:.1f} mL, Dice {dice(result.mask, truth.mask):.3f}")
    print(f"Wrote {', '.join(path.name for path in [*result_paths, *scan_paths])} to {args.output}")
