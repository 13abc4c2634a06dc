"""Brachytherapy: the margin, the urethra, and the structure set."""

from typing import Any

from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal
from ProstateSegmentationLib.planning import URETHRA_MM

from .. import planning, scans
from ..attachment import scanValue, setScanValue
from ..points import placedPositions
from . import views
from .section import PanelSection
from .words import WORDS, noticeOf, typedNumber


class PlanningSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._fields = {
            "marginMm": ui.marginEdit,
            "posteriorMm": ui.posteriorEdit,
            "urethraMm": ui.urethraEdit,
        }
        for field in self._fields.values():
            self.panel.connect(field, "textEdited(QString)", self._onSizes)
        for field in (ui.patientIdEdit, ui.patientNameEdit):
            self.panel.connect(field, "textEdited(QString)", self._onPatient)
        self.onClick(ui.urethraButton, self._togglePlacing)
        self.onClick(ui.clearUrethraButton, lambda: self._points.RemoveAllControlPoints())
        self.onClick(ui.rtstructButton, self._save)
        self.caseChanged()

    def applies(self, form: Any) -> bool:
        return not (self.panel.case and scans.isFlat(self.case.volume))

    def scanChanged(self) -> None:
        self.caseChanged()

    def caseChanged(self) -> None:
        self._problem = ""
        self._mistyped: Refusal | None = None
        self._showSizes()
        patient = scanValue(self.case, "patient") if self.panel.case else None
        self.ui.patientIdEdit.text, self.ui.patientNameEdit.text = patient or ("", "")

    def keepUp(self) -> None:
        self.outlineChanged()

    def outlineChanged(self) -> None:
        """What stands in the way is said here, in the section, for as long as it does."""
        self._problem = ""
        try:
            if notes := planning.update(self.case, self.panel.current):
                self.panel.notice = noticeOf(notes, calm=True)
        except Refusal as refusal:
            self._problem = refusal.doubt.worded(WORDS)

    def update(self) -> None:
        ui, current = self.ui, self.panel.current
        ui.planningFrame.enabled = whole = bool(current and current.boxed.volume_ml)
        if self._plan != self._shown:  # set from the console
            self._showSizes()
        placing = views.isPlacing(self._points, several=True)
        ui.urethraButton.text = _("Done") if placing else _("Click the urethra")
        ui.clearUrethraButton.enabled = bool(len(placedPositions(self._points)))
        if not whole:
            ui.planningLabel.text = _("Segment a volume first.")
        elif self._mistyped or self._problem:
            ui.planningLabel.text = str(self._mistyped or self._problem)
        else:
            ui.planningLabel.text = _("Click its middle on two or more slices.") if placing else ""
        ui.planningLabel.visible = bool(ui.planningLabel.text)

    @property
    def _plan(self) -> planning.Plan:
        return planning.Plan.of(self.case) if self.panel.case else planning.Plan()

    @property
    def _points(self) -> Any:
        return self.panel.case and self.case.node(planning.POINTS_ROLE)

    def _showSizes(self) -> None:
        self._shown = self._plan
        for name, field in self._fields.items():
            mm = getattr(self._shown, name)
            field.text = "" if mm is None else f"{mm:g}"

    def _onSizes(self) -> None:
        """Text that is no size leaves no margin standing, and stops this section's button."""
        self._mistyped = None
        try:
            sizes = {name: typedNumber(field.text) for name, field in self._fields.items()}
            planning.choose(self.case, **sizes | {"urethraMm": sizes["urethraMm"] or URETHRA_MM})
        except Refusal as refusal:
            self._mistyped = refusal
            planning.choose(self.case, marginMm=None)
        self._shown = self._plan

    def _onPatient(self) -> None:
        setScanValue(self.case, "patient", (self.ui.patientIdEdit.text, self.ui.patientNameEdit.text))

    def _togglePlacing(self) -> None:
        if views.isPlacing(self._points, several=True):
            views.stopPlacing()
        else:
            views.startPlacing(planning.urethraPoints(self.case), several=True)

    def _save(self) -> None:
        self.panel.stopPlacing()
        if self._mistyped:
            raise self._mistyped
        self.panel.results.save([".rtstruct.dcm"])
