"""Step 1: loading or choosing the image, and the method that suits it."""

from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Point
from ProstateSegmentationLib.doubts import Doubt, Refusal
from ProstateSegmentationLib.io.read import SCAN_ENDINGS

from .. import scans, source
from ..case import SceneCase
from ..geometry import Node, ijkToWorld
from ..logic import sample
from ..points import recordedPoints
from . import views
from .section import PanelSection, remember, setting


class ImageSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._shown: list[str] = []  # what the views showed when the panel last looked
        ui.volumeSelector.setMRMLScene(slicer.mrmlScene)
        # The selector also signals while a scene loads, and when its node is deleted.
        ui.volumeSelector.connect("currentNodeChanged(vtkMRMLNode*)", self.panel.lookSoon)
        self.onClick(ui.loadButton, self._askForFile)
        self.onClick(ui.loadFolderButton, self._askForFolder)
        self.onClick(ui.sampleButton, lambda: self.loadSample("volume"))
        self.offer("misread", _("Load the file again"), self.reload)

    def cancel(self) -> None:
        self.ui.volumeSelector.setMRMLScene(None)

    def followScene(self) -> None:
        case, chosen = self.panel.case, self.ui.volumeSelector.currentNode()
        for orphan in SceneCase.all():
            if not orphan.volume:
                orphan.hide(*orphan.resultRoles)
                orphan.remove(*orphan.clickedRoles)
                slicer.mrmlScene.RemoveNode(orphan.state)
        before = self._shown
        if self.panel.entered or self.panel.newScene:
            self._shown = views.shownVolumeIDs()
        inView = slicer.mrmlScene.GetNodeByID(self._shown[0]) if self._shown else None
        if self.panel.newScene:
            self.panel.newScene = False
            saved = self.logic.getParameterNode().GetNodeReference("volume")
            self.choose(
                saved if saved and (not inView or saved.GetID() in self._shown) else inView, show=False
            )
        elif case and not (case.state.GetScene() and case.volume):
            self.choose(None)  # and not the next patient, to whom the selector has moved
        elif chosen is not (case.volume if case else None):
            self.choose(chosen)
        elif inView and self._shown != before and not (chosen and chosen.GetID() in self._shown):
            # Slicer has put another image into the views. The last patient's figures must not stand by it.
            self.choose(inView, show=False)

    def choose(self, volume: Node, show: bool = True) -> None:
        self.ui.volumeSelector.setCurrentNode(volume)
        volume = self.ui.volumeSelector.currentNode()
        try:
            self.panel.select(volume)
        except Refusal:
            self.ui.volumeSelector.setCurrentNode(None)
            raise
        if not volume:
            return
        case = self.case
        if show:
            views.showVolume(volume)
            for ras in ijkToWorld(volume, recordedPoints(case).center):
                views.sliceThrough(ras)
                views.aimCameras(ras)
        path = None if case.checked else source.sourcePath(case)

        def ready(reading: source.Reading | Doubt | None = None) -> None:
            if not case.checked:
                source.compare(case, reading)
                if case.notes:
                    views.showVolume(volume)
            if volume.GetImageData():
                scans.scanOf(case)
            self.panel.gland.invite()

        if not path:
            ready()
        else:
            self.panel.jobs.start(
                _("Checking the image against its file"), lambda _p: source.readSource(path), ready
            )

    def load(self, path: source.Source, spacing: Point | None = None, cine: bool = False) -> None:
        """A file that turns out to hold an outline is opened as one."""
        outline, isFile = self.panel.outline, isinstance(path, str | Path)
        if isFile and outline.takes(path):
            return

        def show(reading: source.Reading) -> None:
            if not (isFile and outline.takes(path, reading.scan)):
                self.choose(source.addReading(reading))

        self.panel.jobs.start(_("Loading"), lambda _progress: source.read(path, spacing, cine), show)

    def reload(self, spacing: Point | None = None, cine: bool = False) -> None:
        if not (path := source.sourcePath(self.case)):
            cause = _("The image has no file, or it has been moved")
            raise Refusal("no-file", cause, _("find it with Load file"))
        self.load(path, spacing, cine)

    def loadSample(self, kind: str) -> None:
        self.panel.jobs.start(
            _("Simulating a scan"),
            lambda _progress: sample(kind).scan,
            lambda scan: self.choose(self.logic.addScan(scan, _("Simulated sample"))),
        )

    def update(self) -> None:
        """The selector keeps itself up to date."""

    def _askForFile(self) -> None:
        patterns = " ".join(f"*{ending}" for ending in SCAN_ENDINGS)
        filters = f"{_('All files')} (*);;{_('Scans')} ({patterns})"  # DICOM files often have no ending
        caption = _("Load a scan, or an axial and a sagittal picture")
        self._loadChosen(
            *qt.QFileDialog.getOpenFileNames(self.panel.form, caption, setting("folder") or "", filters)
        )

    def _askForFolder(self) -> None:
        caption = _("Load a DICOM series, or a folder of two pictures")
        self._loadChosen(
            qt.QFileDialog.getExistingDirectory(self.panel.form, caption, setting("folder") or "")
        )

    def _loadChosen(self, *chosen: str) -> None:
        if not (paths := [Path(path) for path in chosen if path]):
            return
        remember("folder", paths[0].parent)
        if self.panel.pictures.takeFiles(paths):
            return
        if len(paths) > 1:
            cause = _("{count} files were chosen").format(count=len(paths))
            raise Refusal("many-files", cause, _("choose one scan or two pictures, or press DICOM folder"))
        self.load(paths[0])
