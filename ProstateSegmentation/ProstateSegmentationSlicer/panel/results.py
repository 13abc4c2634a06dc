"""The figures, what the user types beside them, the table of areas, copying and saving."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Doubt, Refusal
from ProstateSegmentationLib.io import wording
from ProstateSegmentationLib.io.outputs import ENDINGS, OFF_GRID_ENDINGS
from ProstateSegmentationLib.io.raster import ending_of
from ProstateSegmentationLib.result import Result

from .. import saving
from ..attachment import labelOf, psaOf
from .section import PanelSection, remember, setting
from .words import Notice, noticeOf, typedNumber


class ResultSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._table = None
        self.panel.connect(ui.psaEdit, "textEdited(QString)", self._onPsa)
        self.panel.connect(ui.labelEdit, "textEdited(QString)", self._onLabel)
        self.onClick(ui.copyButton, self._copy)
        self.onClick(ui.exportButton, self.save)

    def applies(self, form: Any) -> bool:
        return self._table is not None

    def caseChanged(self) -> None:
        self._psa = psa = psaOf(self.case) if self.panel.case else None
        self.ui.psaEdit.text = "" if psa is None else f"{psa:g}"
        self.ui.labelEdit.text = labelOf(self.case) if self.panel.case else ""

    def scanChanged(self) -> None:
        self.caseChanged()

    def update(self) -> None:
        ui, current = self.ui, self.panel.current
        ui.resultFrame.visible = ui.copyButton.enabled = ui.exportButton.enabled = current is not None
        table = self.case.node("table") if current else None
        if table is not self._table:
            self._table = table
            ui.areasTable.setMRMLTableNode(table)
        if current is None:
            return
        result = self._result()
        if (current.boxed.psa_ng_ml, labelOf(self.case)) != (self._psa, ui.labelEdit.text.strip()):
            self.caseChanged()  # set from the console
        ui.sizeLabel.text, ui.detailsLabel.text = sizeText(result), "\n".join(detailLines(result))
        ui.psaRow.visible = result.volume_ml is not None
        density = wording.density_text(result)
        ui.densityLabel.text = density and _("Density {density}").format(density=density)

    def _onPsa(self) -> None:
        self._psa = None
        try:
            self._psa = typedNumber(self.ui.psaEdit.text)
        finally:  # text that is no number must not leave the last density standing
            self.logic.setPsa(self.case.volume, self._psa)

    def _onLabel(self) -> None:
        self.logic.setLabel(self.case.volume, self.ui.labelEdit.text)

    def _result(self) -> Result:
        """The gland of two pictures, or else the case's own."""
        assert self.panel.current
        return self.panel.pictures.gland or self.panel.current.boxed

    def doubts(self) -> Iterable[Doubt]:
        if self.panel.pictures.pair:
            return self.panel.pictures.doubts
        return self.panel.current.boxed.doubts if self.panel.current else ()

    def _copy(self) -> None:
        """Put the lines for the patient's note on the clipboard, and show them."""
        text = "\n".join(wording.note_lines(self._result()))
        slicer.app.clipboard().setText(text)
        self.panel.notice = Notice(_("Copied:\n{text}").format(text=text), calm=True)

    def save(self, endings: Iterable[str] = ENDINGS) -> None:
        """Ask for a file with one of these endings. The result is taken first, since a stream goes on."""
        pictures = self.panel.pictures
        write = pictures.writer() if pictures.gland else saving.writer(self.case)
        if pictures.gland:
            endings = OFF_GRID_ENDINGS
        if not (path := self._askForPath(endings)):
            return

        def saved(notes: list[Doubt]) -> None:
            lines = _("Saved {path}").format(path=path), noticeOf(notes).text
            self.panel.notice = Notice("\n".join(lines).strip(), calm=not notes)

        self.panel.jobs.start(_("Saving"), lambda _progress: write(path), saved, writes=True)

    def _askForPath(self, endings: Iterable[str]) -> Path | None:
        kinds: dict[str, list[str]] = {}
        for ending in endings:
            kinds.setdefault(ENDINGS[ending], []).append(f"*{ending}")
        filters = ";;".join(f"{kind} ({' '.join(patterns)})" for kind, patterns in kinds.items())
        dialog = qt.QFileDialog(self.panel.form, _("Save the result"), setting("exportFolder") or "", filters)
        dialog.acceptMode = qt.QFileDialog.AcceptSave
        accepted = dialog.exec_()
        paths, kind = dialog.selectedFiles(), dialog.selectedNameFilter().rpartition(" (")[0]
        dialog.deleteLater()
        if not accepted:
            return None
        path = Path(paths[0])
        if not ending_of(path, ENDINGS):
            path = path.with_name(path.name + kinds[kind][0][1:])
            if path.exists():  # the dialog asked only about the name as it was typed
                cause = _("{name} exists").format(name=path.name)
                raise Refusal("exists", cause, _("choose it by its full name to replace it"))
        remember("exportFolder", path.parent)
        return path


def sizeText(result: Result) -> str:
    """The headline."""
    if result.volume_ml:
        return wording.volume_text(result)
    return wording.with_range(result.area_mm2, None, "mm²") if result.area_mm2 else _("No gland")


def detailLines(result: Result) -> list[str]:
    lines = []
    if result.diameters_mm:
        names = " × ".join(map(_, result.diameter_names)).capitalize()
        lines.append(f"{names}: {' × '.join(f'{mm:.1f}' for mm in result.diameters_mm)} mm")
    if result.ellipsoid_volume_ml is not None:
        lines.append(_("By the ellipsoid formula: {value:.0f} mL").format(value=result.ellipsoid_volume_ml))
    elif lines:
        lines.append(_("In one {plane} plane.").format(plane=result.plane))
    if result.edited:
        lines.append(_("Measured with your edits."))
    return lines
