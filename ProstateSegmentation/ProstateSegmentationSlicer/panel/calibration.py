"""The remedies for a wrong scale and wrong axes."""

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal, Remedy

from .. import calibration, scans, source
from ..points import placedPositions
from . import views
from .section import PanelSection
from .words import Notice, typedNumber

_SIDES_RAS = ((0, -1, 0), (0, 1, 0), (-1, 0, 0), (1, 0, 0), (0, 0, -1), (0, 0, 1))  # as the boxes list them


class CalibrationSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._fields = ui.spacingIEdit, ui.spacingJEdit, ui.spacingKEdit
        self._shownSteps: list[str] | None = None
        self._shownSides: list[int] | None = None
        self.onClick(ui.rulerButton, self._toggleRuler)
        self.onClick(ui.applyRulerButton, self._applyRuler)
        self.onClick(ui.applySpacingButton, self._applySpacing)
        self.onClick(ui.applyOrientationButton, self._applyOrientation)
        self.onClick(ui.resetOrientationButton, lambda: self._orient(None))
        self.offer(Remedy.SPACING, _("Set the scale"), self.askForScale)
        self.offer(Remedy.SLICE_STEP, _("Set the slice step"), self.askForStep)
        self.offer(Remedy.ORIENTATION, _("Set the orientation"), self.askForOrientation)
        self.offer("one-of-series", _("Load the whole series"), self._loadSeries)

    def caseChanged(self) -> None:
        self.ui.rulerEdit.text, self._shownSteps = "", None
        self._shownSides = None

    def update(self) -> None:
        ui, case = self.ui, self.panel.case
        ui.scaleSection.enabled = ui.orientationSection.enabled = bool(case)
        steps = ["", "", ""]
        if case:
            flat = scans.isFlat(case.volume)
            ui.rulerButton.checked = views.isPlacing(case.node("ruler"))
            ui.applyRulerButton.enabled = len(placedPositions(case.node("ruler"))) == 2
            ui.baseBox.enabled = not flat
            ui.resetOrientationButton.enabled = case.patientAxes is not None
            ui.spacingKEdit.enabled = not flat or scans.frameCount(case.volume) > 1
            sides = np.argmax(calibration.assumedSides(case) @ np.transpose(_SIDES_RAS), axis=1).tolist()
            if sides != self._shownSides:
                ui.probeBox.currentIndex, ui.baseBox.currentIndex = self._shownSides = sides
            # A stand-in must not pass for a suggestion.
            known = 2 * scans.lacksOnlyStep(case) if scans.lacksScale(case) else 2 if flat else 3
            steps[:known] = [f"{mm:.4g}" for mm in scans.stepsMm(case.volume)[:known]]
        if steps != self._shownSteps:  # or typing would be overwritten
            self._shownSteps = steps
            for field, text in zip(self._fields, steps, strict=True):
                field.text = text

    def askForScale(self) -> None:
        self.ui.scaleSection.collapsed = False
        self._drawRuler()

    def askForOrientation(self) -> None:
        self.ui.orientationSection.collapsed = False

    def askForStep(self) -> None:
        self.ui.scaleSection.collapsed = False
        self.ui.spacingKEdit.setFocus()
        text = _("Type the distance between the slices under Scale, and press Apply.")
        self.panel.notice = Notice(text, calm=True)

    def _loadSeries(self) -> None:
        self.panel.image.load(source.seriesOf(self.case))

    def _toggleRuler(self) -> None:
        if views.isPlacing(self.case.node("ruler")):
            views.stopPlacing()
        else:
            self._drawRuler()

    def _drawRuler(self) -> None:
        self.case.remove("ruler")
        ruler = self.case.add("ruler", "vtkMRMLMarkupsLineNode", _("Known length"))
        ruler.GetMeasurement("length").SetEnabled(False)  # until there is a scale, it would be a wrong one
        views.startPlacing(ruler)
        text = _(
            "Click both ends of a known distance, such as the depth ruler. Type its length, and press Apply."
        )
        self.panel.notice = Notice(text, calm=True)

    def _applyRuler(self) -> None:
        lengthMm = typedNumber(self.ui.rulerEdit.text)
        if not lengthMm:
            raise Refusal("no-length", _("The line's true length is missing"), _("type it in mm"))
        self.logic.setScaleFromLine(self.case.volume, self.case.node("ruler"), lengthMm)
        self._scaled()

    def _applySpacing(self) -> None:
        across, down, through = (typedNumber(field.text) for field in self._fields)
        if not across:
            raise Refusal("bad-spacing", _("The pixel size is missing"), _("type it in mm"))
        steps = [across, across if down is None else down]
        if through is None or not scans.isFlat(self.case.volume):
            self.logic.setScale(self.case.volume, steps if through is None else [*steps, through])
            self._scaled()
            return
        case = self.case
        if scans.lacksScale(case) or not np.allclose(steps, scans.stepsMm(case.volume)[:2], rtol=1e-3):
            self.logic.setScale(case.volume, steps)
        sweep = self.logic.addScan(calibration.sweepOf(case, through), case.named(_("slices")))
        self.ui.scaleSection.collapsed = True
        self.panel.image.choose(sweep)

    def _scaled(self) -> None:
        self.panel.stopPlacing()
        self.case.remove("ruler")
        self.ui.scaleSection.collapsed = True
        views.showVolume(self.case.volume)
        self.panel.gland.refitIfStarted()

    def _applyOrientation(self) -> None:
        sides = [_SIDES_RAS[box.currentIndex] for box in (self.ui.probeBox, self.ui.baseBox)]
        self._orient(calibration.orientationCode(self.case, *sides))

    def _orient(self, code: str | None) -> None:
        self.logic.setOrientation(self.case.volume, code)
        self.panel.gland.refitIfStarted()
