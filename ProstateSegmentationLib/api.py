"""The calls that the panel, the Python console and the command all share.

Each imports only the part of the pipeline that it runs, which is most of a command's time.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .arrays import Array, Point
from .card import Model
from .doubts import Refusal, Remedy
from .io.model_file import running
from .pipeline.request import checked_request, method_of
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
    plane: str | None = None,
) -> Result:
    """Segment the prostate around a click or, with none, wherever it is.

    center_lps: (3,), in the file's LPS mm. In an image or a cine, two numbers will do.
    method: "deformable" (3D, the default for a volume) or "aam" (2D: an image, every frame of a cine,
        or a volume's axial slice through the centre). A given model is used with its own method.
    boundary_lps: (n, 3), points that the boundary must pass through.
    model: a model file, or a model in memory; the bundled one if None.
    preset: "paper" runs the published method.
    stack: on a volume, give the gland slice by slice. These are cut from the 3D fit, unless the paper preset
        or a 2D model asks for the 2D search alone.
    frame: in a cine, the frame that was clicked, counted from zero.
    plane: of an image or a cine, "axial" or "sagittal". None tells it from the picture.

    Raises ``Refusal`` for input that cannot be used.

    >>> result = segment(read_scan("trus.nrrd"), (41, 31, 36))
    >>> result.volume_ml, result.volume_range_ml, result.warnings
    """
    volume = scan.kind == "volume"
    if not method and volume:
        method = method_of(model) if model else "aam" if stack else "deformable"
    method = method or "aam"
    view = ScreenView.clicked(scan, center_lps)
    request = checked_request(view.scan, center_lps, boundary_lps, method, model, preset, frame, plane)
    if not volume and stack:
        raise Refusal(
            "needs-volume", f"A stack of slices needs a volume, not this 2D {scan.kind}", Remedy.METHOD_2D
        )
    if not volume and method != "aam":
        raise Refusal(
            "needs-volume", f"The 3D method needs a volume, not this 2D {scan.kind}", Remedy.METHOD_2D
        )
    if scan.kind == "image":
        from .pipeline.plane import segment_image as run
    elif scan.kind == "cine":
        from .pipeline.follow import segment_cine as run
    elif method == "deformable" or (stack and not request.searches_alone):
        from .pipeline.volume import segment_volume

        run = partial(segment_volume, stack=stack)
    elif stack:
        from .pipeline.stack import searched_stack as run
    else:
        from .pipeline.stack import segment_slice as run
    with running(model):
        return view.on_screen(run(request))


def track(
    scan: Scan,
    center_lps: Point | None = None,
    *,
    model: str | Path | Model | None = None,
    preset: str | None = None,
    frame: int | None = None,
    plane: str | None = None,
) -> list[Result]:
    """Follow the gland through a cine, or through a volume's axial slices: one result for each frame.

    The arguments are ``segment``'s. Each mask is one frame. Where the gland is absent or lost, the mask is
    empty and a warning says so.

    >>> areas_mm2 = [result.area_mm2 for result in track(read_scan("cine.dcm"))]
    """
    from .pipeline.follow import track_frames
    from .pipeline.stack import track_slices

    view = ScreenView.clicked(scan, center_lps)
    request = checked_request(view.scan, center_lps, None, "aam", model, preset, frame, plane)
    with running(model):
        return list(map(view.on_screen, (track_slices if scan.kind == "volume" else track_frames)(request)))


def from_outline(scan: Scan, mask: Array, *, boundary_lps: Sequence[Point] | Array | None = None) -> Result:
    """Measure a gland that was outlined elsewhere, after bending it through any boundary points.

    mask: shaped as the pixels of the scan, which is an image or a volume; not zero in the gland.
    The bundled model never moves the outline. It supplies the patient's axes and the width of the range.

    >>> from_outline(scan, mask).diameters_mm
    """
    from .pipeline.outline import outline_result

    return outline_result(scan, mask, boundary_lps)


def segment_split_screen(scan: Scan, *, model: str | Path | Model | None = None) -> tuple[Result, Result]:
    """The axial and the sagittal gland of a screen that shows both, each on the whole screen's grid.

    >>> combine_views(*segment_split_screen(read_scan("both.dcm"))).volume_ml
    """
    from .pipeline.split_screen import split_screen

    with running(model):
        (_, axial), (_, sagittal) = split_screen(scan, model)
    return axial, sagittal
