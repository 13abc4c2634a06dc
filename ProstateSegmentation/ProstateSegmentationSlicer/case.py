"""Everything that belongs to one volume, kept in the scene so that it is saved with it."""

import json
from dataclasses import asdict, dataclass
from itertools import chain, count
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .geometry import Node

FORMAT_VERSION = 2
_MARK = "ProstateSegmentation.CaseFormat"
CLICKED_ROLES = ("center", "boundary", "ruler")
CALIPER_ROLES = ("width", "height", "length")
DRAWN_ROLES = ("surface", "contour", "unsure", *CALIPER_ROLES)
RESULT_ROLES = ("segmentation", "check", *DRAWN_ROLES)
_BESIDE_SOURCE = ("segmentation", "surface", "contour", "ruler")


@dataclass(frozen=True)
class Options:
    """How to segment, as ``ProstateSegmentationLib.segment`` takes it."""

    method: str | None = None
    model: str | None = None
    preset: str | None = None
    stack: bool = False
    plane: str | None = None


class _Stored:
    """An attribute kept as JSON in a parameter of the case's node."""

    def __init__(self, default: Any = None) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, case: "SceneCase", owner: type) -> Any:
        return case.stored(self.name, self.default)

    def __set__(self, case: "SceneCase", value: Any) -> None:
        case.store(self.name, value)


class SceneCase:
    """One volume's points, choices and results. Nothing is shared between cases."""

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
    drawnFor = _Stored()  # which mask, at which scale, the outline and calipers show
    tabulatedFor = _Stored()  # the same for the table
    furtherRoles = _Stored({})  # those that sections have added, and whether the user places their points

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
            raise Refusal("not-an-image", _("That is not an image in the scene"), _("choose or load a scan"))
        if volume.GetImageData() and any(volume.GetImageData().GetExtent()[::2]):
            volume.ShiftImageDataExtentToZeroStart()  # as a crop by a VTK filter leaves it; nothing moves
        cases = cls.all()
        for case in cases:
            case._upgrade()
        for case in cases:
            if case.volume is volume:
                if int(case.state.GetAttribute(_MARK)) > FORMAT_VERSION:
                    cause = _("A newer release saved this scene")
                    raise Refusal("newer-scene", cause, _("update ProstateSegmentation"))
                return case
        state = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", "ProstateSegmentationCase")
        state.SetAttribute(_MARK, str(FORMAT_VERSION))
        state.SetNodeReferenceID("volume", volume.GetID())
        return cls(state)

    def _upgrade(self) -> None:
        """In format 1 every case's lines had the same names, so a saved scene may hold another patient's."""
        if self.state.GetAttribute(_MARK) == "1":
            self.remove(*CALIPER_ROLES)
            self.drawnFor = None
            self.state.SetAttribute(_MARK, str(FORMAT_VERSION))

    def stored(self, name: str, default: Any = None) -> Any:
        """What ``store`` was given, as JSON gives it back."""
        text = self.state.GetParameter(name)
        return json.loads(text) if text else default

    def store(self, name: str, value: Any) -> None:
        """Keep it with the node. What belongs to one patient goes to ``attachment.setScanValue``."""
        self.state.SetParameter(name, json.dumps(value, default=np.ndarray.tolist))

    @property
    def volume(self) -> Node:
        return self.node("volume")

    @property
    def options(self) -> Options:
        return Options(**(self.chosen or {}))

    @options.setter
    def options(self, options: Options) -> None:
        self.chosen = asdict(options)

    @property
    def request(self) -> list[Any]:
        """All that a fit depends on, besides the image and the points."""
        return [self.chosen, self.patientAxes, self.statedSteps]

    @property
    def clickedRoles(self) -> list[str]:
        return [*CLICKED_ROLES, *(role for role, clicked in self.furtherRoles.items() if clicked)]

    @property
    def resultRoles(self) -> list[str]:
        return [*RESULT_ROLES, *(role for role, clicked in self.furtherRoles.items() if not clicked)]

    def node(self, role: str) -> Node:
        """The node in that role; None if there never was one, or the user has deleted it."""
        return self.state.GetNodeReference(role)

    def nodes(self, *roles: str) -> list[Node]:
        return [node for node in map(self.node, roles) if node]

    def add(self, role: str, className: str, name: str, clicked: bool = False) -> Node:
        """A new node in that role, under the volume's transform and next to it in the hierarchy.

        One that can be displayed moves and is hidden with the case. ``clicked``: the user places its points.
        """
        selection = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLSelectionNode")
        placing = selection and slicer.mrmlScene.GetNodeByID(selection.GetActivePlaceNodeID() or "")
        node = slicer.mrmlScene.AddNewNodeByClass(className, uniqueName(name))
        if placing:  # Slicer would give the user's next click to any new markups
            selection.SetReferenceActivePlaceNodeClassName(placing.GetClassName())
            selection.SetReferenceActivePlaceNodeID(placing.GetID())
        if node.IsA("vtkMRMLDisplayableNode"):
            node.CreateDefaultDisplayNodes()
            node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
            if role not in (*CLICKED_ROLES, *RESULT_ROLES):
                self.furtherRoles = {**self.furtherRoles, role: clicked}
        self.file(node, besideSource=role in _BESIDE_SOURCE)
        self.state.SetNodeReferenceID(role, node.GetID())
        return node

    def remove(self, *roles: str) -> None:
        for node in self.nodes(*roles):
            slicer.mrmlScene.RemoveNode(node)

    def named(self, what: str) -> str:
        """A node name that tells which volume it belongs to."""
        source = self.volume.GetName()
        if self.volume.GetAttribute("Sequences.BaseName"):  # a player adds the moment: "Sweep [time=2s]"
            source = source.partition(" [")[0]
        return uniqueName(f"{source} {what}")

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


def uniqueName(name: str) -> str:
    """Slicer saves each node to a file of its name, less any punctuation, and a disk may ignore case."""

    def asFile(text: str) -> str:
        return "".join(letter for letter in text.casefold() if letter.isascii() and letter.isalnum())

    taken = {asFile(node.GetName() or "") for node in slicer.util.getNodesByClass("vtkMRMLStorableNode")}
    names = chain([name], (f"{name} {number}" for number in count(2)))
    return next(each for each in names if asFile(each) not in taken)
