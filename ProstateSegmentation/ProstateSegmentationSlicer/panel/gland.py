"""Steps 2 and 3: the centre, the boundary points, and the fit that follows every change to them."""

from typing import Any

import slicer
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Remedy

from .. import edits, scans
from ..attachment import currentRecord, isStale, stickToVolume
from ..fit import Correction, SceneFit
from ..geometry import ijkToWorld
from ..labelmap import SEGMENT_ID
from ..outputs import Current
from ..points import Points, pointsNode, readPoints, recordedPoints, writePoints
from ..record import Record
from . import views
from .jobs import Task
from .models import optionsOf
from .panel import Observation
from .section import PanelSection
from .words import Notice, noticeOf


class GlandSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self.onClick(ui.centerButton, lambda: self._toggle("center"))
        self.onClick(ui.boundaryButton, lambda: self._toggle("boundary"))
        self.onClick(ui.findButton, self._find)
        self.onClick(ui.undoButton, self._undo)
        self.onClick(ui.clearButton, lambda: writePoints(self.case, Points.of(readPoints(self.case).center)))
        self.onClick(ui.editorButton, self._openEditor)
        for key in (Remedy.CLICK, "outside-image"):
            self.offer(key, _("Click the centre"), self.placeCenter)
        self.offer("edited", _("Fit again, and keep a copy of my edits"), self._refitOverEdits)
        self.caseChanged()

    def caseChanged(self) -> None:
        self.history: list[Points] = []
        self._lastFit: SceneFit | None = None
        self._job: Task | None = None
        self.panel.dragging = self._finding = False
        if self.panel.case:
            stickToVolume(self.case)
        self.adoptPoints()
        self._unfitted = bool(self.panel.case) and self._wasLeftUnfitted()

    def _wasLeftUnfitted(self) -> bool:
        """Whether the user turned away, or saved the scene, before a new point or choice had its fit."""
        case, record = self.case, currentRecord(self.case)
        if case.pointsFor != scans.imageFingerprint(case.volume) or not len(self._settled.center):
            return False
        if record is None or not self._settled.sameAs(recordedPoints(case)):
            return True
        return record.asked not in (None, case.request)

    def entered(self) -> None:
        if self.panel.case:
            self.invite()

    def jobCancelled(self) -> None:
        """The points and the choices go back to those of the result, which stays."""
        if self._job and (record := currentRecord(self.case)):
            writePoints(self.case, recordedPoints(self.case))
            self.case.chosen = record.asked[0] if record.asked else self.case.chosen
            self.adoptPoints()
        self._job = None

    def observations(self) -> list[Observation]:
        return [
            observation
            for node in (self.case.nodes("center", "boundary") if self.panel.case else ())
            for observation in (
                (node, node.PointStartInteractionEvent, self._onDragStarted),
                (node, node.PointEndInteractionEvent, self._onDragEnded),
            )
        ]

    def adoptPoints(self) -> None:
        """Take the points as they are, with no fit and no step to undo."""
        self._settled = self._tried = readPoints(self.case) if self.panel.case else Points.of()

    def _onDragStarted(self, *_event: Any) -> None:
        self.panel.dragging = True

    def _onDragEnded(self, *_event: Any) -> None:
        self.panel.dragging = False
        self.panel.resultChanged()
        self.panel.lookSoon()

    def invite(self) -> None:
        """An image without a result waits for its click, with no button to press first."""
        if self.panel.entered and not self._started() and not scans.lacksScale(self.case):
            self.placeCenter()

    def placeCenter(self) -> None:
        views.startPlacing(pointsNode(self.case, "center"))

    def keepUp(self) -> None:
        case = self.case
        stickToVolume(case)
        if not self.panel.dragging and (image := scans.imageFingerprint(case.volume)) != case.pointsFor:
            case.pointsFor = image
            self._changeImage()
        points = readPoints(case)
        writePoints(case, points)  # a new centre takes the place of the old one
        if not self.panel.dragging and not points.sameAs(self._settled):
            if len(self._settled.center):
                self.history.append(self._settled)
            self._settled = points
        if self.panel.jobs.busy and not (self._mayInterrupt() and not points.sameAs(self._tried)):
            return
        unfitted = self._unfitted or bool(self._job and self._job.cancelled)  # by another job, such as Save
        if points.sameAs(self._tried) and not unfitted:
            return
        self._tried, self._unfitted, self._job = points, False, None
        if not unfitted:
            self.panel.notice = None
        # A call from the console moves the points to its own result.
        if len(points.center) and (unfitted or not points.sameAs(recordedPoints(case))):
            self._followPoints(points)

    def _followPoints(self, points: Points) -> None:
        """Boundary points act on the outline as it now is. Only a new centre or choice asks for a new fit."""
        recorded, edited = recordedPoints(self.case), edits.isEdited(self.case.node("segmentation"))
        current = Current.of(self.case, hurried=True) if edited else None
        onlyBoundary = points.sameCenter(recorded) and not points.sameAs(recorded)
        given = current.given() if current and onlyBoundary else None
        if not (current and given and given.labelmap.mask.size):
            self.refit(overEdits=not edited)
            return
        if current.painted:  # the earlier points would pull the outline back from where it was painted
            points = Points(points.center, points.without(recorded).boundary)
            if self.panel.dragging:  # the markups would lose hold of the point if the others went now
                self._tried = recorded
                return
            self.history = [Points.of(points.center)] if len(points.boundary) else []
            writePoints(self.case, points)
            self.adoptPoints()
        self._start(Correction(current, given, points))

    def _changeImage(self) -> None:
        """The node holds another frame, or another patient. Only Follow carries the centre on to it."""
        own, following = recordedPoints(self.case), self.panel.following
        segmented, wasSegmented = bool(len(own.center)), self.panel.current is not None
        if following and not segmented:
            own = Points.of(self._settled.center)
        justPlaced = readPoints(self.case).without(self._settled)
        writePoints(self.case, own.joined(justPlaced))
        self._settled, self._tried, self.history, self._lastFit = own, own, [], None
        self.panel.dropNotice("edited")
        if wasSegmented and not segmented and not following:
            if views.isPlacing(self.case.node("boundary")):  # that click must not be taken for a centre
                views.stopPlacing()
            else:
                self.invite()
        elif segmented and not wasSegmented and views.isPlacing(self.case.node("center")):
            views.stopPlacing()

    def _mayInterrupt(self) -> bool:
        """New points wait for the fit under way, but not for a pause in a stream of volumes."""
        return self.panel.following and not self.panel.dragging

    def _started(self) -> bool:
        return bool(len(readPoints(self.case).center) or currentRecord(self.case))

    def refitIfStarted(self) -> None:
        """After a change of method, model, scale or orientation."""
        if self._started():
            self.refit()
        else:
            self.invite()

    def _refitOverEdits(self) -> None:
        self.refit(self._finding, overEdits=True)

    def refit(self, find: bool = False, overEdits: bool = False) -> None:
        case, self._finding = self.case, find
        if not overEdits and edits.isEdited(case.node("segmentation")) and not isStale(case):
            text = _("This outline was edited by hand or opened from a file, so it was not fitted again.")
            self.panel.notice = Notice(text, ("edited",))
            return
        points, options = readPoints(case), optionsOf(self.case)
        points = Points.of((), points.boundary) if find else points
        self._lastFit = SceneFit(case, points, options, detached=True, previous=self._lastFit)
        self.panel.cine.restart()
        self._start(self._lastFit)

    def _start(self, fit: SceneFit | Correction) -> None:
        self._job = self.panel.jobs.start(
            _("Segmenting"), lambda _progress: fit.run(), lambda result: self._show(fit, result)
        )

    def _show(self, fit: SceneFit | Correction, result: psl.Result) -> None:
        case, earlier = self.case, Record.of(self.case.node("segmentation"))
        self._job = None
        if fit.image != scans.imageFingerprint(case.volume):  # it has moved on meanwhile
            return
        if kept := fit.makeRoom():
            self.panel.notice = noticeOf(kept, calm=True)
        fit.show(result)
        center = recordedPoints(case).center
        if not len(fit.points.center) and len(result.surface.vertices):
            self._tried = Points.of(center, fit.points.boundary)
            writePoints(case, Points.of(center, readPoints(case).boundary))
        (ras,) = ijkToWorld(case.volume, center)
        # Not for a boundary point, which is placed on a slice of the user's choice.
        if earlier is None or not Points.of(earlier.centerIjk).sameCenter(Points.of(center)):
            views.sliceThrough(ras)
        if earlier is None:
            views.aimCameras(ras)

    def update(self) -> None:
        ui, case = self.ui, self.panel.case
        ui.centerButton.enabled = ui.findButton.enabled = bool(case)
        ui.correctGroup.enabled = bool(case) and self._started()
        ui.centerButton.checked = bool(case) and views.isPlacing(self.case.node("center"))
        ui.boundaryButton.checked = bool(case) and views.isPlacing(self.case.node("boundary"), True)
        ui.undoButton.enabled = bool(self.history)
        ui.clearButton.enabled = bool(len(self._settled.boundary))
        ui.editorButton.enabled = self.panel.current is not None
        ui.hintLabel.text = hint = self._hint()
        ui.hintLabel.visible = bool(hint)

    def _hint(self) -> str:
        if not self.panel.case:
            return _("Load a scan, or try a sample.")
        if self.panel.current is None and isStale(self.case) and not self.panel.following:
            return _("The image has changed. Click the centre of the prostate again, or turn on Follow.")
        return _("Click in the middle of the prostate, in any view.") if self.ui.centerButton.checked else ""

    def _toggle(self, role: str) -> None:
        if views.isPlacing(self.case.node(role), several=role == "boundary"):
            views.stopPlacing()
        else:
            views.startPlacing(pointsNode(self.case, role), several=role == "boundary")

    def _find(self) -> None:
        self.panel.stopPlacing()
        self.refit(find=True)

    def _undo(self) -> None:
        self._settled = self.history.pop()
        writePoints(self.case, self._settled)

    def _openEditor(self) -> None:
        self.panel.cine.stopFollowing()
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(self.case.node("segmentation"))
        editor.setSourceVolumeNode(self.case.volume)
        editor.setCurrentSegmentID(SEGMENT_ID)
