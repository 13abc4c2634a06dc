"""Opening a gland's outline that is in a file or already in the scene."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.doubts import Remedy

from .. import outlines, source
from ..case import SceneCase, uniqueName
from ..geometry import Node
from .section import PanelSection, remember, setting

if TYPE_CHECKING:
    from ProstateSegmentationLib.cohort.record import BatchRecord


class OutlineSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._asked: Node | Path | None = None  # the outline that was last asked for
        ui.outlineSelector.setMRMLScene(slicer.mrmlScene)
        ui.outlineSelector.connect("currentNodeChanged(vtkMRMLNode*)", self.panel.lookSoon)
        self.onClick(ui.outlineFileButton, self._askForFile)
        self.onClick(ui.outlineNodeButton, lambda: self.open(ui.outlineSelector.currentNode()))
        self.onClick(ui.outlineOfferButton, lambda: self.open(outlines.unopened(self.case.volume)))
        self.panel.connect(ui.glandEdit, "returnPressed()", self._openAgain)
        self.offer(Remedy.GLAND, _("Name the gland"), self._askForGland)

    def cancel(self) -> None:
        self.ui.outlineSelector.setMRMLScene(None)

    def caseChanged(self) -> None:
        self._asked, self.ui.glandEdit.text = None, ""

    def applies(self, form: Any) -> bool:
        return form.name != "outlineOffer" or self._offered() is not None

    def update(self) -> None:
        ui, case = self.ui, self.panel.case
        node = ui.outlineSelector.currentNode()
        ui.outlineNodeButton.enabled = bool(case and node and node is not case.node("segmentation"))
        if offered := self._offered():
            ui.outlineOfferLabel.text = _('The scene holds an outline, "{name}".').format(
                name=offered.GetName()
            )

    def takes(self, path: str | Path, scan: psl.Scan | None = None) -> bool:
        """Open a file that was chosen as a scan if, by its kind or once read, it is an outline."""
        from ProstateSegmentationLib.cohort.labels import is_label_file, is_mask

        outline = is_mask(scan.pixels) and scan.pixels.any() if scan else is_label_file(Path(path))
        if outline:
            self.open(Path(path))
        return bool(outline)

    def open(self, outline: Node | Path) -> None:
        """On the chosen image. A batch's result knows its own, and brings it along."""
        from ProstateSegmentationLib.cohort.record import record_behind

        if isinstance(outline, Path) and (record := record_behind(outline)):
            self.panel.jobs.start(
                _("Loading"),
                lambda _progress: record.reopen(outline.parent),
                lambda opened: self.showBatchCase(record, *opened),
            )
            return
        name = outline.name if isinstance(outline, Path) else outline.GetName()
        if not self.panel.case:
            cause = _("{name} is an outline, not a scan").format(name=name)
            raise psl.Refusal("not-a-scan", cause, _("load its scan first, and then this file"))
        self._asked = outline
        measure = outlines.opener(self.case, outline, self.ui.glandEdit.text)

        def show(result: psl.Result) -> None:
            self._show(self.case.volume, result)
            if not isinstance(outline, Path):
                outlines.putAway(outline)

        self.panel.jobs.start(_("Measuring the outline"), lambda _progress: measure(), show)

    def showBatchCase(self, record: "BatchRecord", scan: psl.Scan, result: psl.Result) -> Node:
        """Put a batch's scan into the scene as it read it, with its result, and choose it."""
        listing = record.listing
        assert listing.image
        stated = bool(listing.spacing_mm or listing.slice_step_mm)
        volume = source.addReading(source.Reading(listing.image, scan, stated=stated))
        volume.SetName("")  # or it would stand in the way of its own name
        volume.SetName(uniqueName(listing.name))
        self.logic.setPsa(volume, listing.psa_ng_ml)
        self._show(volume, result)
        return volume

    def _show(self, volume: Node, result: psl.Result) -> None:
        self.panel.stopPlacing()
        self.logic.showResult(volume, result)
        outlines.addStructures(SceneCase.of(volume), result)
        self.panel.image.choose(volume)

    def _offered(self) -> Node:
        return outlines.unopened(self.case.volume) if self.panel.case and not self.panel.current else None

    def _openAgain(self) -> None:
        if self._asked:
            self.open(self._asked)

    def _askForGland(self) -> None:
        self.ui.outlineSection.collapsed = False
        self.ui.glandEdit.setFocus()
        self._openAgain()

    def _askForFile(self) -> None:
        title, folder = _("Open an outline"), setting("folder") or ""
        if path := qt.QFileDialog.getOpenFileName(self.panel.form, title, folder, f"{_('All files')} (*)"):
            remember("folder", Path(path).parent)
            self.open(Path(path))
