"""The choice between the bundled model and a site's own."""

from dataclasses import replace
from pathlib import Path

import qt
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal
from ProstateSegmentationLib.io.model_file import read_card

from .section import PanelSection, remember, setting
from .words import Notice


class ModelSection(PanelSection):
    def setup(self) -> None:
        self._described: tuple[str | None] | None = None
        self.onClick(self.ui.chooseModelButton, self._askForFile)
        self.onClick(self.ui.bundledModelButton, lambda: self.use(self.method(), None))
        self.onClick(self.ui.paperCheck, self._onPreset)

    def method(self) -> str:
        """That of the chosen image, or with none the 3D one."""
        return (self.panel.image.options().method if self.panel.case else None) or "deformable"

    def use(self, method: str, path: str | None) -> None:
        """For every later image, and for this one if it has that method."""
        remember(f"model/{method}", path)
        if self.panel.case and self.method() == method:
            self.case.options = replace(self.panel.image.options(), model=path)
            self.panel.gland.refitIfStarted()
        else:
            name = _("3D") if method == "deformable" else _("2D")
            text = _("That model will be used whenever you segment in {name}.").format(name=name)
            self.panel.notice = Notice(text, calm=True)

    def update(self) -> None:
        options = self.panel.image.options() if self.panel.case else None
        path = options.model if options else setting("model/deformable")
        self.ui.bundledModelButton.enabled = path is not None
        self.ui.paperCheck.enabled = options is not None
        self.ui.paperCheck.checked = options is not None and options.preset == "paper"
        if self._described != (path,):
            self._described = (path,)
            self.ui.modelLabel.text = _description(path)
            self.ui.modelsSection.text = _("Model file: your own") if path else _("Model file: bundled")

    def _askForFile(self) -> None:
        filters = f"{_('Models')} (*.npz)"
        path = qt.QFileDialog.getOpenFileName(self.panel.form, _("Use a model file"), "", filters)
        if path:
            self.use(read_card(path)[0], path)

    def _onPreset(self) -> None:
        preset = "paper" if self.ui.paperCheck.checked else None
        self.case.options = replace(self.panel.image.options(), preset=preset)
        self.panel.gland.refitIfStarted()


def _description(path: str | None) -> str:
    if path is None:
        return _("The bundled model has seen simulated scans only.")
    try:
        card = read_card(path)[1]
    except Refusal:
        return _("{path} is missing or damaged.").format(path=path)
    return _("{name} ({file}), trained on {cases}.").format(
        name=card.name, file=Path(path).name, cases=card.trained_on
    )
