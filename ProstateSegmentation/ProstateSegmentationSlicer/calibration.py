"""Mending an image's scale and orientation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Array, Point, transform, unit
from ProstateSegmentationLib.doubts import Doubt, Refusal, Remedy
from ProstateSegmentationLib.io.intake import UNUSED_STEP, scan_from_array
from ProstateSegmentationLib.io.orientation import to_patient_of
from ProstateSegmentationLib.io.scale import check_scale, checked_spacing
from ProstateSegmentationLib.scan import Scan

from . import scans
from .attachment import stickToVolume
from .case import SceneCase
from .geometry import FLIP, Placement, axesOf, gridOf, vtkMatrix
from .record import Record

_SHORTEST_LINE_PIXELS = 10  # a click is a pixel off, which on a shorter line changes a volume by a third


def setGrid(case: SceneCase, change: Array) -> None:
    """Give the volume and its sequence's frames the grid ``old @ change``. Points and results follow."""
    stickToVolume(case)
    nodes = [*scans.itemsOf(case.volume), case.volume]
    for node, grid in [(node, gridOf(node)) for node in nodes]:
        node.SetIJKToRASMatrix(vtkMatrix(grid @ change))
    stickToVolume(case, wholeSequence=True)


def setSteps(case: SceneCase, stepsMm: Array) -> None:
    factors = np.ones(4)
    factors[: len(stepsMm)] = stepsMm / scans.stepsMm(case.volume)[: len(stepsMm)]
    setGrid(case, np.diag(factors))


def setScale(case: SceneCase, spacing: Point) -> None:
    """Take the user's pixel size along i, j and, in a volume, k."""
    count = 2 if scans.isFlat(case.volume) else 3
    given = checked_spacing(spacing)
    steps = given[:count]
    if len(steps) < count:
        raise Refusal("no-step", _("A volume needs the distance between its slices too"), Remedy.SLICE_STEP)
    check_scale(steps, np.array(scans.voxelsOf(case.volume).shape[2::-1])[:count], np.full(count, True))
    stickToVolume(case)
    before = gridOf(case.volume)
    setSteps(case, steps)
    case.replaced = {"grid": before, "by": gridOf(case.volume), "time": case.volume.GetImageData().GetMTime()}
    case.regions = [(columns, rows, np.eye(4)) for columns, rows, _toGrid in case.regions]
    case.statedSteps, case.unscaled = scans.stepsMm(case.volume), None
    unused = UNUSED_STEP["cine" if scans.frameCount(case.volume) > 1 else "image"]
    scans.setScaleNotes(case, [unused] * (len(given) > count))


def sweepOf(case: SceneCase, stepMm: float) -> Scan:
    """The frames of the case's cine as parallel slices that far apart."""
    frames = [scans.scanOf(case, frame) for frame in scans.itemsOf(case.volume)]
    first = frames[0]
    if any(
        f.pixels.shape != first.pixels.shape or not np.allclose(f.spacing_mm, first.spacing_mm)
        for f in frames
    ):
        cause = _("The pixel size or the picture's size changes from frame to frame")
        raise Refusal("changing-scale", cause, _("record frames of one depth setting"))
    pixels = np.stack([frame.pixels for frame in frames])
    sweep = scan_from_array(
        pixels, first.index_to_lps, "cine", spacing=first.spacing_mm[:2], slice_step_mm=stepMm
    )
    stretch = np.linalg.solve(first.index_to_lps, sweep.index_to_lps)
    return replace(
        first,
        pixels=sweep.pixels,
        index_to_lps=sweep.index_to_lps,
        kind="volume",
        notes=tuple(note for note in first.notes if note.remedy != Remedy.SLICE_STEP),
        regions=tuple(replace(view, index_to_lps=view.index_to_lps @ stretch) for view in first.regions),
        step_stated=True,
    )


def setScaleFromLine(case: SceneCase, endsIjk: Array, lengthMm: float) -> None:
    """Scale the image, keeping its proportions, so that the line has that length."""
    if len(endsIjk) != 2 or np.linalg.norm(endsIjk[1] - endsIjk[0]) < _SHORTEST_LINE_PIXELS:
        raise Refusal(
            "short-line", _("The line is too short to give a scale"), _("draw one along most of the ruler")
        )
    if not lengthMm > 0:
        raise Refusal("no-length", _("The line's true length is missing"), _("type it in mm"))
    ends = transform(scans.indexToOwn(case.volume), endsIjk)
    steps = scans.stepsMm(case.volume)[: 2 if scans.isFlat(case.volume) else 3]
    setScale(case, steps * lengthMm / np.linalg.norm(ends[1] - ends[0]))
    if not scans.isFlat(case.volume):
        note = _("One line set the scale, so the distance between slices is only as true as the proportions")
        scans.setScaleNotes(case, [Doubt("step-from-line", note, Remedy.SLICE_STEP)])


def setOrientation(case: SceneCase, code: str | None) -> None:
    """Take the patient's directions in which i, j and k run, such as "LPS"; None trusts the header again."""
    toOwn = scans.indexToOwn(case.volume)
    if code is None:
        case.patientAxes = None
    else:
        case.patientAxes = to_patient_of(code, toOwn, (0, 1, 2), scans.isFlat(case.volume)) @ axesOf(toOwn)


def assumedSides(case: SceneCase) -> Array:
    """The directions (2, 3), in the views' RAS, in which the probe and the base are now taken to lie."""
    record = Record.of(case.node("segmentation"))
    patientAxes = case.patientAxes or (record.patientAxes if record else None)
    lps = np.eye(3) if patientAxes is None else patientAxes @ _worldAxes(case).T
    return lps[1:] @ FLIP[:3, :3]


def _worldAxes(case: SceneCase) -> Array:
    return axesOf(FLIP @ Placement.of(case.volume).localToWorld @ gridOf(case.volume))


def orientationCode(case: SceneCase, probeRAS: Sequence[float], baseRAS: Sequence[float]) -> str:
    """The code under which the probe, and the gland's base, lie in those directions of the views.

    Left cannot be told from right in the image, so the axes keep their handedness.
    """
    axes = _worldAxes(case)
    flat = scans.isFlat(case.volume)
    posterior, superior = (_nearestAxis(axes.T @ FLIP[:3, :3] @ ras) for ras in (probeRAS, baseRAS))
    if flat:
        superior = np.array([0, 0, np.sign(np.linalg.det(axes))])
    if posterior @ superior:
        raise Refusal(
            "bad-orientation",
            _("The probe lies beside the gland, across its long axis"),
            _("choose another side"),
        )
    left = np.cross(posterior, superior) * np.sign(np.linalg.det(axes))
    patient = np.array([left, posterior, superior])
    return "".join(("LPS" if column.sum() > 0 else "RAI")[abs(column).argmax()] for column in patient.T)


def _nearestAxis(direction: Array) -> Array:
    return unit(direction * (np.arange(3) == abs(direction).argmax()))
