"""The margin and the urethra of a case, kept true to its gland and its points.

They have a segmentation node of their own, so that painting the gland or a rectum never erases them.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib import planning
from ProstateSegmentationLib.arrays import Array, transform
from ProstateSegmentationLib.doubts import Doubt
from ProstateSegmentationLib.structures import Structure, term_of

from .attachment import scanValue, setScanValue
from .case import SceneCase
from .geometry import Node, gridOf
from .labelmap import Labelmap, readLabelmap, writeLabelmap
from .outputs import Current
from .points import placedPositions, setPositions

PLAN_ROLE, POINTS_ROLE = "plan", "urethraPoints"
MARGIN_ID, URETHRA_ID = "PTV", "Urethra"
_POINT_COLOR = (1.0, 0.55, 0.1)  # the urethra's own blue is too like the centre's


@dataclass(frozen=True)
class Plan:
    """What the user has asked for, in mm. Without a posterior margin it is the same all round."""

    marginMm: float | None = None
    posteriorMm: float | None = None
    urethraMm: float = planning.URETHRA_MM

    @classmethod
    def of(cls, case: SceneCase) -> "Plan":
        return cls(**scanValue(case, "plan") or {})


def choose(case: SceneCase, **sizesMm: float | None) -> None:
    """Change those fields of the case's plan. ``update`` then follows them."""
    planning.check_sizes("margin or diameter", *(mm or 0 for mm in sizesMm.values()))
    _retireEarlier(case)
    setScanValue(case, "plan", asdict(Plan.of(case)) | sizesMm)


def setMargin(case: SceneCase, mm: float | None, posteriorMm: float | None = None) -> None:
    """None takes it away."""
    choose(case, marginMm=mm, posteriorMm=posteriorMm)
    update(case, Current.of(case))


def setUrethra(case: SceneCase, pointsIjk: Array, diameterMm: float = planning.URETHRA_MM) -> None:
    """No points take it away."""
    choose(case, urethraMm=diameterMm)
    setPositions(urethraPoints(case), transform(gridOf(case.volume), np.reshape(pointsIjk, (-1, 3))))
    update(case, Current.of(case))


def urethraPoints(case: SceneCase) -> Node:
    """The markups, made on first use."""
    choose(case)
    if node := case.node(POINTS_ROLE):
        return node
    node = case.add(POINTS_ROLE, "vtkMRMLMarkupsFiducialNode", case.named(_("urethra points")), clicked=True)
    node.GetDisplayNode().SetSelectedColor(_POINT_COLOR)
    node.GetDisplayNode().SetPointLabelsVisibility(False)
    node.GetDisplayNode().SetGlyphScale(2.2)
    return node


def update(case: SceneCase, current: Current | None) -> list[Doubt]:
    """Make again whichever of the two is out of date, and say where the user's edits of it went."""
    _retireEarlier(case)
    if not case.stored("plan") or not current:
        return []
    plan, toOwn = Plan.of(case), current.placement.localToOwn
    pointsLps = transform(toOwn, placedPositions(case.node(POINTS_ROLE)))
    labelmap = current.labelmap
    gland = [labelmap.fingerprint, *(toOwn @ labelmap.grid).ravel(), *np.ravel(current.record.patientAxes)]
    marginMm = [
        mm for mm in (plan.marginMm, plan.posteriorMm) if mm is not None and plan.marginMm is not None
    ]

    def margin() -> Structure | None:
        return planning.margin(current.whole(), *marginMm) if marginMm else None

    def urethra() -> Structure | None:
        return planning.urethra(current.whole(), pointsLps, plan.urethraMm) if len(pointsLps) else None

    notes: list[Doubt] = []
    try:
        notes += _remake(case, MARGIN_ID, [*gland, *marginMm], margin)
    finally:  # a refusal of the one must not leave the other out of date
        notes += _remake(case, URETHRA_ID, [*gland, plan.urethraMm, *pointsLps.ravel()], urethra)
    return notes


def _retireEarlier(case: SceneCase) -> None:
    """A stream reuses one node for every patient. The last one's plan stays in the scene, out of sight."""
    if case.stored("plan") and scanValue(case, "plan") is None:
        for role in (PLAN_ROLE, POINTS_ROLE):
            if node := case.node(role):
                node.SetName(case.named(_("plan (earlier)")))
                node.SetDisplayVisibility(False)
                case.state.SetNodeReferenceID(role, None)
        case.store("plan", None)


def _remake(
    case: SceneCase, segmentId: str, inputs: list[Any], make: Callable[[], Structure | None]
) -> list[Doubt]:
    """Unless the segment was made from those very numbers. If ``make`` refuses, there is none."""
    node, name = case.node(PLAN_ROLE), f"made{segmentId}"
    madeFrom, asMade = case.stored(name, ([], None))
    there = node and node.GetSegmentation().GetSegment(segmentId)
    same = len(inputs) == len(madeFrom) and np.allclose(inputs, madeFrom, rtol=0, atol=1e-3)
    if same and (there or asMade is None):
        return []
    notes = _keepEdits(node, segmentId, asMade)
    case.store(name, ([], None))
    structure, fingerprint = None, None
    try:
        structure = make()
    finally:
        if there and not structure:
            node.GetSegmentation().RemoveSegment(segmentId)
    if structure:
        labelmap = Labelmap.cut(structure.mask, gridOf(case.volume))
        writeLabelmap(_planNode(case), labelmap, segmentId, structure.term)
        fingerprint = labelmap.fingerprint
    case.store(name, (inputs, fingerprint))
    return notes


def _keepEdits(node: Node, segmentId: str, asMade: int | None) -> list[Doubt]:
    """A segment that the user has painted on is copied, under another name, before it is made again."""
    labelmap = readLabelmap(node, segmentId)
    if labelmap is None or labelmap.fingerprint == asMade or not labelmap.mask.size:
        return []
    name = _("{name} (edited)").format(name=segmentId)
    names = chain([name], (f"{name} {number}" for number in count(2)))
    keptId = next(each for each in names if not node.GetSegmentation().GetSegment(each))
    writeLabelmap(node, labelmap, keptId, term_of(segmentId))
    return [Doubt("kept", _('Your edited version is kept, and saved, as "{name}"').format(name=keptId))]


def _planNode(case: SceneCase) -> Node:
    node = case.node(PLAN_ROLE)
    if not node:
        node = case.add(PLAN_ROLE, "vtkMRMLSegmentationNode", case.named(_("plan")))
        node.GetDisplayNode().SetVisibility2DFill(False)  # the echoes inside must stay readable
        node.GetDisplayNode().SetSliceIntersectionThickness(2)
    node.SetReferenceImageGeometryParameterFromVolumeNode(case.volume)
    return node
