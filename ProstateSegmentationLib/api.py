"""The calls that the panel, the Python console and the command all share."""

from collections.abc import Sequence
from pathlib import Path

from .arrays import Array, Point
from .doubts import Refusal
from .io.model_file import Model
from .options import check_choices
from .pipeline.request import Request, checked_point, checked_points, method_of
from .pipeline.screen import ScreenView
from .result import Result
from .scan import Scan


def segment(
    scan: Scan,
    center_lps: Point | None = None,
    method: str | None = None,
    *,
    boundary_lps: Sequence[Point] | Array | None = None,
    model: str | Path | Model | None = None,
    preset: str | None = None,
    stack: bool = False,
    frame: int | None = None,
) -> Result:
    """Segment the prostate around a click or, with none, wherever it is.

    method: "deformable" (3D, the default for a volume) or "aam" (2D: an image, every frame of a cine,
        or a volume's axial slice through the centre). A given model is used with its own method.
    boundary_lps: points that the boundary must pass through.
    model: a model file, or a model in memory; the bundled one if None.
    preset: "paper" runs the published method alone.
    stack: on a volume, track the 2D contour up and down to base and apex.
    frame: in a cine, the frame that was clicked, counted from zero.
    """
    if not method:
        flat = scan.kind != "volume" or stack
        method = "aam" if flat else method_of(model) if model else "deformable"
    view = ScreenView.clicked(scan, center_lps)
    request = _request(view.scan, center_lps, boundary_lps, method, model, preset, frame)
    if stack and (method != "aam" or scan.kind != "volume"):
        raise Refusal("Only the aam method, on a volume, builds a stack of contours: leave out --stack.")
    if method == "aam":
        from .pipeline.plane import segment_planes

        return view.on_screen(segment_planes(request, stack))
    if scan.kind != "volume":
        raise Refusal(f"The deformable method needs a volume, not this 2D {scan.kind}: use --method aam.")
    from .pipeline.volume import segment_volume

    return view.on_screen(segment_volume(request))


def track(
    scan: Scan,
    center_lps: Point | None = None,
    *,
    model: str | Path | Model | None = None,
    preset: str | None = None,
    frame: int | None = None,
) -> list[Result]:
    """Follow the gland through a cine, or through a volume's axial slices: one result per frame.

    Each mask is one frame. Where the gland is absent or lost, the mask is empty and a warning says so.
    """
    from .pipeline.plane import track_planes

    view = ScreenView.clicked(scan, center_lps)
    request = _request(view.scan, center_lps, None, "aam", model, preset, frame)
    return [view.on_screen(result) for result in track_planes(request)]


def _request(
    scan: Scan,
    center_lps: Point | None,
    boundary_lps: Sequence[Point] | Array | None,
    method: str,
    model: str | Path | Model | None,
    preset: str | None,
    frame: int | None,
) -> Request:
    preset = preset or "default"
    check_choices(method, preset)
    if frame is not None and (scan.kind != "cine" or frame not in range(len(scan.pixels))):
        raise Refusal(f"This {scan.kind} has no frame {frame}: frames of a cine count from zero.", "click")
    center = None if center_lps is None else checked_point(scan, center_lps, "centre")
    return Request(scan, center, checked_points(scan, boundary_lps), model, preset, frame)
