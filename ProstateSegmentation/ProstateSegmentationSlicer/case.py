"""Everything that belongs to one volume, kept in the scene so that it is saved with it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .geometry import Node

FORMAT_VERSION = 1
_MARK = "ProstateSegmentation.CaseFormat"
CLICKED_ROLES = ("center", "boundary", "ruler")
CALIPER_ROLES = ("width", "height", "length")
DRAWN_ROLES = ("surface", "contour", *CALIPER_ROLES)
RESULT_ROLES = ("segmentation", *DRAWN_ROLES)
_BESIDE_SOURCE = ("segmentation", "surface", "contour", "ruler")


@dataclass(frozen=True)
class Options:
    """How to segment, as ``ProstateSegmentationLib.segment`` takes it."""

    method: str | None = None
    model: str | None = None
    preset: str | None = None
    stack: bool = False


class _Stored:
    """An attribute kept as JSON in a parameter of the case's node."""

    def __init__(self, default: Any = None) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, case: "SceneCase", owner: type) -> Any:
        text = case.state.GetParameter(self.name)
        return json.loads(text) if text else self.default

    def __set__(self, case: "SceneCase", value: Any) -> None:
        case.state.SetParameter(self.name, json.dumps(value, default=np.ndarray.tolist))


class SceneCase:
    """One volume's points, choices and results. Nothing is shared between cases."""

    psa = _Stored()  # the acquisition for which it was given, and ng/mL
    pointsFor = _Stored()  # the fingerprint of the image that the points lie on
    chosen = _Stored()  # the fields of Options
    checked = _Stored(False)  # whether what follows has been taken from the source file
    sources = _Stored(())
    sourced = _Stored()  # the acquisition that those files hold
    fileAxes = _Stored()
    notes = _Stored(())
    regions = _Stored(())  # columns, rows, and the matrix from the view's indices to the grid's
    patientAxes = _Stored()  # the patient's directions of i, j and k, as columns, where they are settled
    unscaled = _Stored()  # why the scale is unknown, and the steps that stand in for it
    statedSteps = _Stored()  # the scale that the user set
    replaced = _Stored()  # the grid that it replaced, by which grid, and the pixels' time then
    misread = _Stored()  # why the node is not what its file holds
    hidden = _Stored(())  # the roles that this module has hidden
    attached = _Stored()  # the volume's grid when the case's nodes were last laid on it
    drawnFor = _Stored()  # which mask, at which scale, the outline, calipers and table show

    def __init__(self, state: Node) -> None:
        self.state = state

    @classmethod
    def all(cls) -> list["SceneCase"]:
        nodes = slicer.util.getNodesByClass("vtkMRMLScriptedModuleNode")
        return [cls(node) for node in nodes if node.GetAttribute(_MARK)]

    @classmethod
    def of(cls, volume: Node) -> "SceneCase":
        """The volume's case, made on first use."""
        isImage = isinstance(volume, slicer.vtkMRMLScalarVolumeNode) and volume.GetScene()
        if not isImage or volume.IsA("vtkMRMLLabelMapVolumeNode"):
            raise Refusal(_("That is not an image in the scene: choose or load an ultrasound volume."))
        if volume.GetImageData() and any(volume.GetImageData().GetExtent()[::2]):
            volume.ShiftImageDataExtentToZeroStart()  # as a crop by a VTK filter leaves it; nothing moves
        for case in cls.all():
            if case.volume is volume:
                if int(case.state.GetAttribute(_MARK)) > FORMAT_VERSION:
                    raise Refusal(_("A newer release saved this scene: update ProstateSegmentation."))
                return case
        state = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", "ProstateSegmentationCase")
        state.SetAttribute(_MARK, str(FORMAT_VERSION))
        state.SetNodeReferenceID("volume", volume.GetID())
        return cls(state)

    @property
    def volume(self) -> Node:
        return self.node("volume")

    @property
    def options(self) -> Options:
        return Options(**(self.chosen or {}))

    @options.setter
    def options(self, options: Options) -> None:
        self.chosen = asdict(options)

    def node(self, role: str) -> Node:
        """The node in that role; None if there never was one, or the user has deleted it."""
        return self.state.GetNodeReference(role)

    def nodes(self, *roles: str) -> list[Node]:
        return [node for node in map(self.node, roles) if node]

    def add(self, role: str, className: str, name: str) -> Node:
        """A new node in that role, under the volume's transform and next to it in the hierarchy."""
        selection = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLSelectionNode")
        placing = selection and slicer.mrmlScene.GetNodeByID(selection.GetActivePlaceNodeID() or "")
        node = slicer.mrmlScene.AddNewNodeByClass(className, name)
        if placing:  # Slicer would give the user's next click to any new markups
            selection.SetReferenceActivePlaceNodeClassName(placing.GetClassName())
            selection.SetReferenceActivePlaceNodeID(placing.GetID())
        if node.IsA("vtkMRMLDisplayableNode"):
            node.CreateDefaultDisplayNodes()
            node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
        self.file(node, besideSource=role in _BESIDE_SOURCE)
        self.state.SetNodeReferenceID(role, node.GetID())
        return node

    def remove(self, *roles: str) -> None:
        for node in self.nodes(*roles):
            slicer.mrmlScene.RemoveNode(node)

    def named(self, what: str) -> str:
        """A node name that tells which volume it belongs to."""
        source = self.volume.GetAttribute("Sequences.BaseName") or self.volume.GetName()
        return slicer.mrmlScene.GenerateUniqueName(f"{source} {what}")

    def file(self, node: Node, besideSource: bool) -> None:
        """Results go beside the source; points, lines and the table into one folder there."""
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()

        def item(of: Node) -> int:
            return tree.GetItemByDataNode(of) or tree.CreateItem(tree.GetSceneItemID(), of)

        parent = tree.GetItemParent(item(self.volume))
        if not besideSource:
            filed = self.nodes("center", "boundary", *CALIPER_ROLES, "table")
            name = _("points and measurements")
            parent = (
                tree.GetItemParent(item(filed[0]))
                if filed
                else tree.CreateFolderItem(parent, self.named(name))
            )
        tree.SetItemParent(item(node), parent)

    def hide(self, *roles: str) -> None:
        """Hide these roles, and show the others that were hidden here. The user's own hiding stays."""
        for role in set(roles) ^ set(self.hidden):
            if node := self.node(role):
                node.SetDisplayVisibility(role not in roles)
        self.hidden = roles
