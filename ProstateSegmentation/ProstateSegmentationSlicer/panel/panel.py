"""The panel's frame: the chosen image, the notice, and the events that keep the sections up to date.

Events only ask for a look at the scene, which a timer takes once they have passed. So no handler runs inside
one of Slicer's own, a burst of events costs one look, and nothing depends on their order.
"""

import logging
from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .. import measurements, scans
from ..attachment import isStale
from ..case import CLICKED_ROLES, RESULT_ROLES, SceneCase
from ..geometry import Node
from ..logic import ProstateSegmentationLogic
from . import views
from .calibration import CalibrationSection
from .cine import CineSection
from .gland import GlandSection
from .image import ImageSection
from .jobs import Jobs
from .models import ModelSection
from .results import ResultSection
from .training import TrainingSection
from .words import Notice, noticeOf, refusalNotice

_AFTER_EDIT_MS = 150  # a surface is made again when the brush rests, not at every stroke
# Translucent, to suit Slicer's light and dark themes alike.
_NOTICE_STYLE = "#noticeFrame {{ background: rgba({rgb}, 50); border: 1px solid rgb({rgb}); }}"
_CALM, _WARNING = "70, 140, 220", "235, 155, 0"

_Observation = tuple[Node, int | str, Callable[..., None]]


class Panel:
    def __init__(self, form: Any) -> None:
        self.form, self.ui = form, slicer.util.childWidgetVariables(form)
        self.logic = ProstateSegmentationLogic()
        self.case: SceneCase | None = None
        self.measured: measurements.Measurements | None = None
        self.notice: Notice | None = None
        self.entered = False
        self._tags: dict[_Observation, int] = {}
        self._resultChanged = True
        self._acquisition: int | None = None
        self._shownRemedy: str | None = None
        self._timer = qt.QTimer()
        self.jobs = Jobs(self.ui, self.guarded)
        self.image, self.gland = ImageSection(self), GlandSection(self)
        self.cine, self.calibration = CineSection(self), CalibrationSection(self)
        self.models, self.training = ModelSection(self), TrainingSection(self)
        self.results = ResultSection(self)
        self.sections = (
            self.image,
            self.gland,
            self.results,
            self.cine,
            self.calibration,
            self.models,
            self.training,
        )
        self.remedies: dict[str | None, tuple[str, Callable[[], None]]] = {
            "spacing": (_("Set the scale"), self.calibration.askForScale),
            "orientation": (_("Set the orientation"), self.calibration.askForOrientation),
            "click": (_("Click the centre"), self.gland.placeCenter),
            "reload": (_("Load the file again"), self.image.reload),
            "refit": (_("Fit again, and keep a copy of my edits"), self.gland.refitOverEdits),
        }
        self._timer.connect("timeout()", self._look)
        self.connect(self.ui.remedyButton, "clicked()", lambda: self.remedies[self._shownRemedy][1]())
        self.connect(self.ui.cancelButton, "clicked()", self._cancel)
        self._observe(self._wanted())
        self.lookSoon()

    def enter(self) -> None:
        self.entered = True
        self._look()
        if self.case:
            self.guarded(self.gland.invite)()

    def exit(self) -> None:
        """The panel goes on watching, so that the measurements follow edits in Segment Editor."""
        self.entered = False
        self.stopPlacing()

    def cleanup(self) -> None:
        self.ui.volumeSelector.setMRMLScene(None)
        self._observe([])
        self._timer.stop()
        self.jobs.stop()
        self.training.cancel()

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
            self.notice = refusalNotice(refusal)
        except Exception:
            logging.exception("ProstateSegmentation failed")
            self.notice = Notice(
                _("Something went wrong in this module: please report what Slicer's error log says.")
            )

    def select(self, volume: Node) -> None:
        """Make that image's case the only one that the panel and the views show."""
        if volume is (self.case.volume if self.case else None) and bool(volume) == bool(self.case):
            return
        self._leaveCase()
        self.case = SceneCase.of(volume) if volume else None
        self.logic.getParameterNode().SetNodeReferenceID("volume", volume.GetID() if volume else None)
        for case in SceneCase.all():
            if not volume or case.volume is not volume:
                case.hide(*CLICKED_ROLES, *RESULT_ROLES)
        for section in self.sections:
            section.caseChanged()

    def announce(self, news: list[str]) -> None:
        if news:
            self.notice = Notice("\n".join(news), calm=True)

    def dropNotice(self, remedy: str) -> None:
        """Where that remedy no longer applies."""
        if self.notice and self.notice.remedy == remedy:
            self.notice = None

    def stopPlacing(self) -> None:
        if self.case and any(map(views.isPlacing, self.case.nodes(*CLICKED_ROLES))):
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
        self.case = self.measured = self.notice = None
        self._resultChanged = True
        self._observe(self._wanted())

    def _cancel(self) -> None:
        self.jobs.cancel()
        self.cine.stopFollowing()
        self.notice = Notice(_("Cancelled. The result is as it was before."))

    def _onSceneClosing(self, *_event: Any) -> None:
        self._leaveCase()
        self.image.newScene = True
        for section in self.sections:
            section.caseChanged()

    def _onSceneImported(self, *_event: Any) -> None:
        self.image.newScene = True
        self.lookSoon()

    def _onImageChanged(self, *_event: Any) -> None:
        self._resultChanged = True
        self.lookSoon()

    def _look(self) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():  # its end asks again
            self._catchUp()
        self._timer.stop()  # what a look has changed itself needs no further one

    def _catchUp(self) -> None:
        self._try(self.image.keepUp)
        if self.case:
            for keepUp in (self._forgetTyping, self.gland.keepUp, self.cine.keepUp, self._measure):
                self._try(keepUp)
        self._observe(self._wanted())
        for section in self.sections:
            self._try(section.update)
        self._showNotice()

    def _forgetTyping(self) -> None:
        """Another scan in the same node may be another patient's."""
        if self.case and (acquisition := scans.acquisitionOf(self.case.volume)) != self._acquisition:
            self._acquisition = acquisition
            self.results.caseChanged()
            self.training.caseChanged()

    def _measure(self) -> None:
        """An outline is seen only beside its figures, and so never on another image."""
        if self._resultChanged and self.case:
            self.measured = None
            try:
                self.measured = measurements.measure(
                    self.case, lagging=self.cine.following and self.jobs.busy
                )
            finally:
                self._resultChanged = False
            self.case.hide(*RESULT_ROLES if not self.measured and isStale(self.case) else ())

    def _wanted(self) -> list[_Observation]:
        scene, interaction = slicer.mrmlScene, views.interaction()
        wanted: list[_Observation] = [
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
            for node in self.case.nodes(*CLICKED_ROLES):
                events = (node.PointModifiedEvent, node.PointPositionDefinedEvent, node.PointRemovedEvent)
                wanted += [(node, event, self.lookSoon) for event in events]
                wanted.append((node, node.PointStartInteractionEvent, self.gland.onDragStarted))
                wanted.append((node, node.PointEndInteractionEvent, self.gland.onDragEnded))
            for node in self.case.nodes("segmentation"):
                kind = slicer.vtkSegmentation
                edits = [kind.SourceRepresentationModified, kind.SegmentRemoved, kind.SegmentAdded]
                edits += ["ModifiedEvent", node.TransformModifiedEvent]
                wanted += [(node, event, self.resultChanged) for event in edits]
        return wanted

    def _observe(self, wanted: list[_Observation]) -> None:
        """Not with Slicer's mixin, which keeps every node that it has observed, and so old images, alive."""
        for observation in self._tags.keys() - wanted:
            observation[0].RemoveObserver(self._tags.pop(observation))
        for node, event, handler in set(wanted) - self._tags.keys():
            self._tags[node, event, handler] = node.AddObserver(event, handler)

    def _showNotice(self) -> None:
        """What the last action said, and the result's own warnings, which stay as long as it does."""
        standing = noticeOf(self.measured.warnings if self.measured else ())
        notices = [notice for notice in (self.notice, standing) if notice and notice.text]
        self._shownRemedy = next((notice.remedy for notice in notices if notice.remedy), None)
        self.ui.noticeLabel.text = "\n".join(notice.text for notice in notices)
        self.ui.noticeFrame.visible = bool(notices)
        style = _NOTICE_STYLE.format(rgb=_CALM if all(notice.calm for notice in notices) else _WARNING)
        if self.ui.noticeFrame.styleSheet != style:
            self.ui.noticeFrame.styleSheet = style
        self.ui.remedyButton.visible = bool(self.case) and self._shownRemedy in self.remedies
        if self._shownRemedy in self.remedies:
            self.ui.remedyButton.text = self.remedies[self._shownRemedy][0]
