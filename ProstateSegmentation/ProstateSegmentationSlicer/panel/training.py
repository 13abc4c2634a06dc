"""The site's training set, and training on it."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal

from .. import saving
from ..training import Training
from .section import PanelSection, remember, setting

_POLL_MS = 300
_THIRDS = {"base": _("Base"), "mid-gland": _("Mid-gland"), "apex": _("Apex")}


class TrainingSection(PanelSection):
    running: Training | None = None

    def setup(self) -> None:
        ui = self.ui
        self._offer: tuple[str, str] | None = None  # method and path of the model just trained
        self._counted: tuple[Path, str] | None = None
        self._cases = 0
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self.panel.guarded(self._poll))
        self.onClick(ui.addCaseButton, self._addCase)
        self.onClick(ui.trainButton, lambda: self.train(self.folder, self.panel.models.method()))
        self.onClick(ui.cancelTrainingButton, self._onCancel)
        self.onClick(ui.trainingFolderButton, self._askForFolder)
        self.onClick(ui.useTrainedButton, self._useTrained)
        self.panel.connect(ui.trainingSection, "contentsCollapsed(bool)", self._recount)

    @property
    def folder(self) -> Path:
        """Not under Documents, which is often copied to a cloud: the set holds patients' images."""
        return Path(setting("trainingFolder") or Path.home() / "ProstateSegmentation training set")

    def caseChanged(self) -> None:
        self.ui.patientEdit.text = ""

    def scanChanged(self) -> None:
        self.caseChanged()

    def update(self) -> None:
        ui, running = self.ui, self.running is not None
        wanted = (self.folder, self.panel.models.method())
        if not ui.trainingSection.collapsed and wanted != self._counted:
            self._count(*wanted)
        ui.addCaseButton.enabled = self.panel.measured is not None and not running
        ui.trainButton.enabled = self._cases > 0 and not running
        ui.trainingFolderButton.enabled = not running
        ui.cancelTrainingButton.enabled = ui.trainingBar.visible = running
        ui.useTrainedButton.visible = self._offer is not None

    def cancel(self) -> None:
        self._timer.stop()
        if self.running:
            self.running.cancel()
        self.running = None

    def _recount(self) -> None:
        self._counted = None

    def _count(self, folder: Path, method: str) -> None:
        from ProstateSegmentationLib.cohort.training_set import count_cases

        self._counted, self._cases = (folder, method), 0
        try:
            self._cases, patients = count_cases(folder, method)
        except Refusal as refusal:
            self.ui.trainingSetLabel.text = str(refusal)
            return
        text = _("{name} model. Cases: {cases}. Patients: {patients}. Three already help.\n{folder}")
        name = _("3D") if method == "deformable" else _("2D")
        self.ui.trainingSetLabel.text = text.format(
            name=name, cases=self._cases, patients=patients, folder=folder
        )

    def _addCase(self) -> None:
        labelled, folder = saving.labelledScan(self.case), self.folder
        patient = self.ui.patientEdit.text.strip() or None
        self.panel.jobs.start(
            _("Adding the case"),
            lambda _p: saving.addLabelled(folder, labelled, patient),
            lambda _name: self._recount(),
            writes=True,
        )

    def train(self, folder: Path, method: str) -> None:
        """On any cohort. Its progress and its outcome are shown here."""
        self.running, self._offer = self.logic.train(folder, method, self.panel.models.preset()), None
        self.ui.trainingSection.collapsed = False
        self._timer.start(_POLL_MS)
        self._poll()

    def _poll(self) -> None:
        training = self.running
        assert training
        try:
            done = training.poll()
        except Exception:
            self.cancel()
            self.ui.trainingResultLabel.text = _("Training has stopped, and no model was made.")
            raise
        self.ui.trainingBar.value = round(100 * training.share)
        self.ui.trainingResultLabel.text = _report(done) if done else training.task
        if done:
            self.cancel()
            self._offer = training.method, done["model"]

    def _onCancel(self) -> None:
        self.cancel()
        self.ui.trainingResultLabel.text = _("Training was cancelled. The training set is as it was.")

    def _useTrained(self) -> None:
        assert self._offer
        offer, self._offer = self._offer, None
        self.panel.models.use(*offer)

    def _askForFolder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(
            self.panel.form, _("Training set"), str(self.folder)
        ):
            remember("trainingFolder", folder)


def _report(done: dict[str, Any]) -> str:
    lines = [_("Trained on {cases}.").format(cases=done["card"]["trained_on"])]
    if scores := done["dice"]:
        text = _(
            "Mean Dice, whole gland: new model {trained:.3f} (cross-validated), bundled model {bundled:.3f}."
        )
        lines.append(text.format(**scores))
    for third, scores in done["thirds"].items():
        lines.append(
            _("{third}: {trained:.3f}, bundled {bundled:.3f}.").format(third=_THIRDS[third], **scores)
        )
    return "\n".join([*lines, *done["notes"]])
