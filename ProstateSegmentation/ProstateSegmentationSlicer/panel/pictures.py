"""A volume from two pictures: pairing them, finding both glands, and one set of figures for the two.

The panel works on one picture at a time. That is the one under the pointer and, away from the views, the one
that was last corrected or chosen. So every other section serves both pictures as it serves one.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Doubt, Refusal

from .. import pair, scans, source, stills
from ..attachment import currentRecord, scanValue, setScanValue
from ..case import SceneCase
from ..geometry import Node
from ..pair import Pair
from ..points import Points, placedPositions, pointsNode, readPoints
from . import sidebyside, views
from .models import optionsOf
from .panel import Observation
from .section import PanelSection, setting
from .words import Notice, noticeOf

_NO_SCALE_YET = Doubt(
    "one-scale",
    _("The other picture has no scale yet"),
    _("give it the same only if the scanner's depth and zoom were the same"),
)


class PicturesSection(PanelSection):
    """``gland`` is what the ``pair`` gives, and ``doubts`` are its own, or the reason why there is none."""

    def setup(self) -> None:
        ui = self.ui
        self.pair: Pair | None = None
        self.gland: psl.Result | None = None
        self.doubts: tuple[Doubt, ...] = ()
        self._views = sidebyside.SideBySide()
        self._home: Node = None  # the picture that the panel shows while the pointer is in neither view
        self._turning = False
        self._pointer: int | None = None
        self._points = Points.of()
        self._histories: dict[str, list[Points]] = {}
        self._typed: dict[str, Any] = {}
        self._combined: object = None
        ui.otherSelector.setMRMLScene(slicer.mrmlScene)
        ui.otherSelector.connect("currentNodeChanged(vtkMRMLNode*)", self.panel.lookSoon)
        self.onClick(ui.otherFileButton, self._askForOther)
        self.onClick(ui.splitButton, self._split)
        self.onClick(ui.takeFrameButton, self._takeFrame)
        self.onClick(ui.separateButton, self._separate)
        self.onClick(ui.sameScaleButton, self._shareScale)
        self.onClick(ui.ownScaleButton, lambda: self.panel.calibration.askForScale())

    def cancel(self) -> None:
        self.ui.otherSelector.setMRMLScene(None)

    def applies(self, form: Any) -> bool:
        return bool(self.panel.case) and scans.isFlat(self.case.volume)

    def takeFiles(self, paths: list[Path]) -> bool:
        """Load several files or a folder, which may be two pictures. A single file is not taken."""
        if len(paths) == 1 and not paths[0].is_dir():
            return False
        model = setting("model/aam")
        self.panel.jobs.start(_("Loading"), lambda _progress: stills.read(paths, model), self._addStills)
        return True

    def writer(self) -> Callable[..., list[Doubt]]:
        assert self.pair
        return self.pair.writer()

    def caseChanged(self) -> None:
        self.ui.otherSelector.setCurrentNode(None)
        if not self._turning:
            self._home, self._histories, self._typed = self.panel.case and self.case.volume, {}, {}
            self.pair, self.gland, self.doubts, self._combined = None, None, (), None
            self.panel.companions = []
            if not Pair.of(self.panel.case):
                self._views.leave()
        self._points = readPoints(self.case) if self.panel.case else Points.of()

    def observations(self) -> list[Observation]:
        if not (self.pair and self.panel.case and all(self.pair.volumes)):
            return []
        crosshair, kind = sidebyside.crosshair(), slicer.vtkSegmentation
        wanted: list[Observation] = [(crosshair, crosshair.CursorPositionModifiedEvent, self._onPointer)]
        wanted += [(view, "ModifiedEvent", self.panel.lookSoon) for view in sidebyside.sliceNodes()]
        for case in self.pair.cases:
            wanted.append((case.volume, "ModifiedEvent", self.panel.lookSoon))
            wanted.append((case.volume, case.volume.ImageDataModifiedEvent, self.panel.lookSoon))
            for node in case.nodes("segmentation"):
                edits = ("ModifiedEvent", kind.SourceRepresentationModified, kind.SegmentRemoved)
                wanted += [(node, event, self.panel.resultChanged) for event in edits]
        return wanted

    def keepUp(self) -> None:
        before, self.pair = self.pair, Pair.of(self.case)
        if not self.pair:
            self.gland, self.doubts, self._combined = None, (), None
            self._keepUpAlone(before)
            return
        self.panel.companions = self.pair.volumes
        for case in self.pair.cases:
            case.hide()
        try:
            if not self.panel.jobs.busy:
                self._find(self.pair)
                self._followPointer(self.pair)
        finally:
            self.pair = Pair.of(self.case) or self.pair  # the planes decide the order
            ours = {volume.GetID() for volume in self.pair.volumes}
            if self.panel.entered or ours.issuperset(views.shownVolumeIDs()):
                self._views.show(self.pair.cases)
            self._shareTyping(self.pair)
            self._combine(self.pair)

    def update(self) -> None:
        ui, case, joined = self.ui, self.panel.case, self.pair
        still = bool(case) and pair.isStill(self.case.volume)
        ui.otherRow.visible, ui.pairRow.visible = still and not joined, bool(joined)
        ui.scaleOfferRow.visible = bool(joined and len(joined.unscaled) == 1)
        ui.takeFrameButton.visible = bool(case) and not still
        if joined:
            planes = [_(pair.planeOf(each) or "not known yet") for each in joined.cases]
            ui.pairLabel.text = _("Left: {0}. Right: {1}.").format(*planes)
        elif case and not still:
            taken = scanValue(case, "firstFrame")
            ui.takeFrameButton.text = (
                _("Take this frame as one of two planes")
                if taken is None
                else _("Take this frame as the other plane to frame {number}").format(number=taken + 1)
            )

    def _keepUpAlone(self, before: Pair | None) -> None:
        case = self.case
        if before:  # the other picture is gone, or its node holds another image
            self.panel.companions = []
            self._views.leave()
            for other in before.cases:
                if other.state.GetScene() and other.volume is not case.volume:
                    other.hide(*other.clickedRoles, *other.resultRoles)
            views.showVolume(case.volume)
        if case.stored("confined"):
            sidebyside.confine(case, None)
        if self.panel.jobs.busy or not (case.checked and pair.isStill(case.volume)):
            return
        if other := self.ui.otherSelector.currentNode():
            self.ui.otherSelector.setCurrentNode(None)
            self._show(Pair.join(case.volume, other))
        elif len(case.regions) > 1 and not (scanValue(case, "sought") or currentRecord(case)):
            setScanValue(case, "sought", True)
            self._split(asked=False)

    def _show(self, joined: Pair) -> None:
        self._turnTo(joined.cases[0])
        self.caseChanged()
        self.panel.results.caseChanged()
        self.keepUp()
        if self.pair and not self.pair.unscaled:
            self._home = self.pair.volumes[0]

    def _find(self, joined: Pair) -> None:
        """Each gland is sought once, as soon as its picture has a scale."""
        for case in joined.cases:
            if scans.lacksScale(case) or scanValue(case, "sought"):
                continue
            setScanValue(case, "sought", True)
            if not (currentRecord(case) or len(readPoints(case).center)):
                self.panel.stopPlacing()
                options = optionsOf(case)
                try:
                    self.logic.segment(
                        case.volume, model=options.model, preset=options.preset, plane=options.plane
                    )
                except Refusal as refusal:  # the other picture is still sought
                    self.panel.notice = noticeOf([refusal.doubt])
                self.panel.gland.adoptPoints()
                self.panel.resultChanged()
                self._points = readPoints(self.case)

    def _onPointer(self, *_event: Any) -> None:
        if (pointer := sidebyside.underPointer()) != self._pointer:
            self._pointer = pointer
            self.panel.lookSoon()

    def _followPointer(self, joined: Pair) -> None:
        clicking = any(map(views.isPlacing, self.case.nodes("center", "boundary")))
        if not self.panel.entered or (len(placedPositions(self.case.node("ruler"))) and not clicking):
            return
        if not (points := readPoints(self.case)).sameAs(self._points):
            self._home, self._points = self.case.volume, points
        if joined.unscaled:  # nothing else can be done until each has a scale
            target = joined.unscaled[self._pointer or 0 if len(joined.unscaled) == 2 else 0]
        else:
            target = SceneCase.of(self._home) if self._pointer is None else joined.cases[self._pointer]
        if target.volume is not self.case.volume:
            self._carryOn(target)

    def _carryOn(self, target: SceneCase) -> None:
        """Turn to the other picture with whatever the user is doing: the next click is meant for it."""
        case, panel = self.case, self.panel
        placing = [role for role in ("center", "boundary", "ruler") if views.isPlacing(case.node(role))]
        several, notice = bool(views.interaction().GetPlaceModePersistence()), panel.notice
        self._histories[case.volume.GetID()] = panel.gland.history
        self._turnTo(target)
        panel.notice, panel.gland.history = notice, self._histories.get(target.volume.GetID(), [])
        if placing == ["ruler"]:
            case.remove("ruler")
            panel.calibration.askForScale()
        elif placing and not scans.lacksScale(target):
            views.startPlacing(pointsNode(target, placing[0]), several)

    def _turnTo(self, case: SceneCase) -> None:
        self._turning = True
        try:
            self.ui.volumeSelector.setCurrentNode(case.volume)
            self.panel.select(case.volume)
        finally:
            self._turning = False

    def _shareTyping(self, joined: Pair) -> None:
        """What was typed for one picture, here or from the console, holds for both."""
        for name in pair.TYPED:
            values = [scanValue(case, name) for case in joined.cases]
            changed = [value for value in values if value != self._typed.get(name)]
            if changed:
                self._typed[name] = changed[0]
                joined.setValue(name, changed[0])

    def _combine(self, joined: Pair) -> None:
        gland, self.gland = self.gland, None
        try:
            key = [current.key for current in joined.outlines()], self._typed.get("psa")
            self.gland = gland if gland and key == self._combined else joined.gland()
            self.doubts, self._combined = self.gland.doubts, key
        except Refusal as refusal:
            self.doubts = (_NO_SCALE_YET if len(joined.unscaled) == 1 else refusal.doubt,)

    def _addStills(self, found: tuple[list[source.Reading], int]) -> None:
        readings, among = found
        volumes = [source.addReading(reading) for reading in readings]
        if len(volumes) == 1:
            self.panel.image.choose(volumes[0])
            return
        self._show(Pair.join(*volumes))
        if among > 2:
            text = _("Of {count} pictures, {0} and {1} show the most of the gland. Load file takes any two.")
            self.panel.notice = Notice(text.format(*(each.name for each in readings), count=among), calm=True)

    def _askForOther(self) -> None:
        own = self.case.sources
        folder = str(Path(own[0]).parent) if own else setting("folder") or ""
        if not (path := qt.QFileDialog.getOpenFileName(self.panel.form, _("The other plane"), folder, "")):
            return

        def add(reading: source.Reading) -> None:
            volume = source.addReading(reading)
            self._show(Pair.join(self.case.volume, volume))

        self.panel.jobs.start(_("Loading"), lambda _progress: source.read(path), add)

    def _split(self, asked: bool = True) -> None:
        from ProstateSegmentationLib.pipeline.split_screen import split_screen

        scan, model = scans.scanOf(self.case), optionsOf(self.case).model

        def halves(_progress: object) -> list[psl.Scan]:
            try:
                return [half for half, _result in split_screen(scan, model)]
            except Refusal:
                if asked:
                    raise
                return []  # two views of one plane: a click chooses between them

        def show(found: list[psl.Scan]) -> None:
            if found:
                self._show(pair.ofSplitScreen(self.case, found))

        self.panel.jobs.start(_("Looking for both planes"), halves, show)

    def _takeFrame(self) -> None:
        case = self.case
        scans.checkUsable(case)
        first, shown = scanValue(case, "firstFrame"), scans.shownNumber(case.volume)
        setScanValue(case, "firstFrame", shown if first is None else None)
        if first is None:
            self.panel.notice = Notice(_("Now go to a frame of the other plane, and take that."), calm=True)
        elif first != shown:
            self._show(pair.ofFrames(case, (first, shown)))

    def _shareScale(self) -> None:
        if self.pair:
            self.panel.stopPlacing()
            self.case.remove("ruler")
            self.ui.scaleSection.collapsed = True
            self.pair.shareScale()

    def _separate(self) -> None:
        if self.pair:
            self.pair.separate()
