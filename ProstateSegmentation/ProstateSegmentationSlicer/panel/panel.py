"""The panel's frame: the chosen image, the notice, and the events that keep the sections up to date.

Events only ask for a look at the scene, which a timer takes once they have passed. So no handler runs inside
one of Slicer's own, a burst of events costs one look, and nothing depends on their order.
"""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .. import scans
from ..attachment import isStale
from ..case import SceneCase
from ..geometry import Node
from ..logic import ProstateSegmentationLogic
from ..measurements import Measurements
from ..outputs import Current
from . import views
from .forms import Forms, breakable
from .jobs import Jobs
from .words import Notice, noticeOf

_AFTER_EDIT_MS = 150  # a surface is made again when the brush rests, not at every stroke
# Translucent, to suit Slicer's light and dark themes alike.
_NOTICE_STYLE = "#noticeFrame {{ background: rgba({rgb}, 50); border: 1px solid rgb({rgb}); }}"
_CALM, _WARNING = "70, 140, 220", "235, 155, 0"

Observation = tuple[Node, int | str, Callable[..., None]]


class Panel:
    """Each section is an attribute, by the name under which it was added.

    "image" chooses the case, and "results" says what is doubted.
    """

    def __init__(self, form: Path) -> None:
        self._forms = Forms(form)
        self.form, self.ui = self._forms.main, self._forms.ui
        self.logic = ProstateSegmentationLogic()
        self.sections: dict[str, Any] = {}
        self.remedies: dict[str, tuple[str, Callable[[], None]]] = {}
        self.case: SceneCase | None = None
        self.companions: list[Node] = []  # further volumes, whose outlines stay in view beside the case's
        self.current: Current | None = None
        self.notice: Notice | None = None
        self.entered, self.newScene = False, True
        self.following = False  # whether each new frame of the node is being segmented
        self.dragging = False  # whether the user holds the centre or a boundary point
        self._tags: dict[Observation, int] = {}
        self._resultChanged = True
        self._acquisition: int | None = None
        self._outline: object = None
        self._shownRemedy = ""
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._look)
        self.jobs = Jobs(self.ui, self.guarded)
        self.connect(self.ui.remedyButton, "clicked()", lambda: self.remedies[self._shownRemedy][1]())
        self.connect(self.ui.cancelButton, "clicked()", self._cancel)
        self.ui.moreButton.connect("clicked()", self.lookSoon)
        self._observe(self._wanted())
        self.lookSoon()

    def add(self, name: str, kind: Any, files: Sequence[Path]) -> None:
        for file in files:
            self._forms.add(file, lambda form: self.sections[name].applies(form), self.lookSoon)
        self.sections[name] = kind(self)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("sections", ()):
            raise AttributeError(f"The panel has no section {name!r}")
        return self.sections[name]

    @property
    def measured(self) -> Measurements | None:
        return Measurements.of(self.current.boxed) if self.current else None

    def enter(self) -> None:
        self.entered = True
        self._look()
        self.guarded(lambda: self._tell("entered"))()

    def exit(self) -> None:
        """The panel goes on watching, so that the measurements follow edits in Segment Editor."""
        self.entered = False
        self.stopPlacing()

    def cleanup(self) -> None:
        self.stopPlacing()
        self._observe([])
        self._tell("cancel")
        self._timer.stop()
        self._forms.stop()
        self.jobs.stop()

    @property
    def idle(self) -> bool:
        """Whether the panel has caught up with the scene."""
        return not self.jobs.busy and not self._timer.isActive()

    def connect(self, widget: Any, signal: str, action: Callable[[], None]) -> None:
        """A user's action clears the last notice. PythonQt would let a wrong signature pass in silence."""

        def act() -> None:
            self.notice = None
            action()

        if not widget.connect(signal, self.guarded(act)):
            raise ValueError(f"{widget.objectName} has no signal {signal}")

    def guarded(self, action: Callable[[], None]) -> Callable[[], None]:
        """The action, followed by a look at the scene. What it raises becomes a notice."""

        def run() -> None:
            self._try(action)
            self.resultChanged()
            self.lookSoon()

        return run

    def _try(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Refusal as refusal:
            self.notice = noticeOf([refusal.doubt])
        except Exception:
            logging.exception("ProstateSegmentation failed")
            self.notice = Notice(
                _("Something went wrong in this module: please report what Slicer's error log says.")
            )

    def _tell(self, event: str) -> None:
        for section in self.sections.values():
            self._try(getattr(section, event))

    def select(self, volume: Node) -> None:
        """Make that image's case the one that the panel shows and, but for its companions, the views."""
        if volume is (self.case.volume if self.case else None) and bool(volume) == bool(self.case):
            return
        self._leaveCase()
        self.case = SceneCase.of(volume) if volume else None
        self.logic.getParameterNode().SetNodeReferenceID("volume", volume.GetID() if volume else None)
        if volume not in self.companions:
            self.companions = []
        for case in SceneCase.all():
            if not volume or case.volume not in (volume, *self.companions):
                case.hide(*case.clickedRoles, *case.resultRoles)
        self._tell("caseChanged")

    def dropNotice(self, key: str) -> None:
        """Where that code or remedy no longer applies."""
        if self.notice and key in self.notice.keys:
            self.notice = None

    def stopPlacing(self) -> None:
        if self.case and any(map(views.isPlacing, self.case.nodes(*self.case.clickedRoles))):
            views.stopPlacing()

    def lookSoon(self, *_event: Any) -> None:
        if not self._timer.isActive() or self._timer.interval:
            self._timer.start(0)

    def resultChanged(self, *_event: Any) -> None:
        self._resultChanged = True
        if not self._timer.isActive():
            self._timer.start(_AFTER_EDIT_MS)

    def _leaveCase(self) -> None:
        self.jobs.cancel()
        self.stopPlacing()
        self.case = self.current = self.notice = self._outline = None
        self._resultChanged = True
        self._observe(self._wanted())

    def _cancel(self) -> None:
        self.jobs.cancel()
        self._tell("jobCancelled")
        self.notice = Notice(_("Cancelled. The result is as it was before."))

    def _onSceneClosing(self, *_event: Any) -> None:
        self._leaveCase()
        self.newScene, self.companions = True, []
        self._tell("caseChanged")

    def _onSceneImported(self, *_event: Any) -> None:
        self.newScene = True
        self.lookSoon()

    def _onImageChanged(self, *_event: Any) -> None:
        self._resultChanged = True
        self.lookSoon()

    def _look(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():  # its end asks again
            self._catchUp()
        self._timer.stop()  # what a look has changed itself needs no further one

    def _catchUp(self) -> None:
        self._try(self.image.followScene)
        if self.case:
            self._try(self._watchScan)
            self._tell("keepUp")
            if self.jobs.due and self.dragging:  # its delivery brings another look
                return
            self._try(self._measure)
        self._observe(self._wanted())
        self._tell("update")
        self._showNotice()
        self._try(self._forms.update)

    def _watchScan(self) -> None:
        if self.case and (acquisition := scans.acquisitionOf(self.case.volume)) != self._acquisition:
            self._acquisition = acquisition
            self._tell("scanChanged")

    def _measure(self) -> None:
        """An outline is seen only beside its figures, and so never on another image."""
        if not (self._resultChanged and self.case):
            return
        self.current = None
        try:
            self.current = Current.of(self.case, self.following and self.jobs.busy, self.dragging)
        finally:
            self._resultChanged = False
        self.case.hide(*self.case.resultRoles if not self.current and isStale(self.case) else ())
        if (outline := self.current and self.current.key) != self._outline:
            self._outline = outline
            self._tell("outlineChanged")

    def _wanted(self) -> list[Observation]:
        scene, interaction = slicer.mrmlScene, views.interaction()
        wanted: list[Observation] = [
            (scene, scene.StartCloseEvent, self._onSceneClosing),
            (scene, scene.EndImportEvent, self._onSceneImported),
            (scene, scene.EndBatchProcessEvent, self.resultChanged),
            (scene, scene.NodeAddedEvent, self.resultChanged),
            (scene, scene.NodeRemovedEvent, self.resultChanged),
            (interaction, interaction.InteractionModeChangedEvent, self.lookSoon),
        ]
        wanted += [(node, "ModifiedEvent", self.lookSoon) for node in (views.selection(), *views.layers())]
        if self.case and (volume := self.case.volume):
            changes = ("ModifiedEvent", volume.ImageDataModifiedEvent, volume.TransformModifiedEvent)
            wanted += [(volume, event, self._onImageChanged) for event in changes]
            wanted.append((self.case.state, "ModifiedEvent", self.resultChanged))
            for node in self.case.nodes(*self.case.clickedRoles):
                events = (node.PointModifiedEvent, node.PointPositionDefinedEvent, node.PointRemovedEvent)
                wanted += [(node, event, self.lookSoon) for event in events]
            for node in self.case.nodes("segmentation"):
                kind = slicer.vtkSegmentation
                edits = [kind.SourceRepresentationModified, kind.SegmentRemoved, kind.SegmentAdded]
                edits += ["ModifiedEvent", node.TransformModifiedEvent]
                wanted += [(node, event, self.resultChanged) for event in edits]
        return wanted + [each for section in self.sections.values() for each in section.observations()]

    def _observe(self, wanted: list[Observation]) -> None:
        """Not with Slicer's mixin, which keeps every node that it has observed, and so old images, alive."""
        for observation in self._tags.keys() - wanted:
            observation[0].RemoveObserver(self._tags.pop(observation))
        for node, event, handler in set(wanted) - self._tags.keys():
            self._tags[node, event, handler] = node.AddObserver(event, handler)

    def _showNotice(self) -> None:
        """What the last action said, and the result's own warnings, which stay as long as it does."""
        standing = noticeOf(self.results.doubts())
        notices = [notice for notice in (self.notice, standing) if notice and notice.text]
        offered = [key for notice in notices for key in notice.keys if key in self.remedies]
        self.ui.noticeLabel.text = breakable("\n".join(notice.text for notice in notices))
        self.ui.noticeFrame.visible = bool(notices)
        style = _NOTICE_STYLE.format(rgb=_CALM if all(notice.calm for notice in notices) else _WARNING)
        if self.ui.noticeFrame.styleSheet != style:
            self.ui.noticeFrame.styleSheet = style
        self.ui.remedyButton.visible = bool(self.case and offered)
        if offered:
            self._shownRemedy = offered[0]
            self.ui.remedyButton.text = self.remedies[offered[0]][0]
