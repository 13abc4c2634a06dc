"""The figures, the PSA, the table of areas, and saving."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from ProstateSegmentationLib.io.raster import ending_of
from ProstateSegmentationLib.io.write import ENDINGS

from .. import saving
from ..attachment import psaOf
from ..measurements import Measurements
from .section import PanelSection, remember, setting
from .words import Notice, typedNumber


class ResultSection(PanelSection):
    def setup(self) -> None:
        self._table = None
        self.panel.connect(self.ui.psaEdit, "textEdited(QString)", self._onPsa)
        self.onClick(self.ui.exportButton, self._export)

    def applies(self, form: Any) -> bool:
        return self._table is not None

    def scanChanged(self) -> None:
        self.caseChanged()

    def caseChanged(self) -> None:
        psa = psaOf(self.case) if self.panel.case else None
        self.ui.psaEdit.text = "" if psa is None else f"{psa:g}"
        self._psa = psa

    def update(self) -> None:
        ui, measured = self.ui, self.panel.measured
        ui.resultFrame.visible = measured is not None
        table = self.case.node("table") if measured else None
        if table is not self._table:
            self._table = table
            ui.areasTable.setMRMLTableNode(table)
        if measured is None:
            return
        if psaOf(self.case) != self._psa:  # set from the console
            self.caseChanged()
        ui.sizeLabel.text, ui.detailsLabel.text = _size(measured), "\n".join(_details(measured))
        ui.psaRow.visible = measured.volumeMl is not None
        density = _("PSA density {value:.3f} ng/mL²")
        ui.densityLabel.text = (
            "" if measured.psaDensity is None else density.format(value=measured.psaDensity)
        )

    def _onPsa(self) -> None:
        self._psa = None
        try:
            self._psa = typedNumber(self.ui.psaEdit.text)
        finally:  # text that is no number must not leave the last density standing
            self.logic.setPsa(self.case.volume, self._psa)

    def _export(self) -> None:
        write = saving.writer(self.case)  # a stream goes on while the dialog is open
        kinds: dict[str, list[str]] = {}
        for ending, description in ENDINGS.items():
            kinds.setdefault(description, []).append(f"*{ending}")
        filters = ";;".join(f"{kind} ({' '.join(patterns)})" for kind, patterns in kinds.items())
        dialog = qt.QFileDialog(self.panel.form, _("Save the result"), setting("exportFolder") or "", filters)
        dialog.acceptMode = qt.QFileDialog.AcceptSave
        accepted = dialog.exec_()
        paths, kind = dialog.selectedFiles(), dialog.selectedNameFilter().rpartition(" (")[0]
        dialog.deleteLater()
        if not accepted:
            return
        path = Path(paths[0])
        if not ending_of(path, ENDINGS):
            path = path.with_name(path.name + kinds[kind][0][1:])
            if path.exists():  # the dialog asked only about the name as it was typed
                self.panel.notice = Notice(
                    _("{name} exists: choose it by its full name to replace it.").format(name=path.name)
                )
                return
        remember("exportFolder", path.parent)

        def saved(_nothing: None) -> None:
            self.panel.notice = Notice(_("Saved {path}").format(path=path), calm=True)

        self.panel.jobs.start(_("Saving"), lambda _progress: write(path), saved, writes=True)


def _size(measured: Measurements) -> str:
    if not (measured.volumeMl or measured.areaMm2):
        return _("No gland")
    if measured.volumeMl is not None:
        return _("{value:.1f} mL").format(value=measured.volumeMl)
    return _("{value:.0f} mm²").format(value=measured.areaMm2)


def _details(measured: Measurements) -> list[str]:
    lines, sizes = [], " × ".join(f"{mm:.1f}" for mm in measured.diametersMm or ())
    if measured.ellipsoidVolumeMl is not None:
        lines.append(_("Width × height × length: {sizes} mm").format(sizes=sizes))
        lines.append(_("By the ellipsoid formula: {value:.1f} mL").format(value=measured.ellipsoidVolumeMl))
    elif sizes:
        lines.append(_("Width × height: {sizes} mm, in one axial plane").format(sizes=sizes))
    if measured.edited:
        lines.append(_("Measured with your edits."))
    return lines
