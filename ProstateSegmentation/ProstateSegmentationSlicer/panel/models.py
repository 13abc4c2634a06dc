"""The choices of method and plane, and between the bundled model and a site's own."""

from dataclasses import replace
from pathlib import Path

import qt
from slicer.i18n import tr as _

from ProstateSegmentationLib.doubts import Refusal, Remedy
from ProstateSegmentationLib.io.model_file import read_card

from .. import scans
from ..case import Options, SceneCase
from .methods import Method, methodsFor
from .section import PanelSection, remember, setting
from .words import Notice

_PLANES = (None, "axial", "sagittal")  # as the box lists them


def optionsOf(case: SceneCase) -> Options:
    """The case's own choices or, until it has any, those that suit it."""
    options, flat = case.options, scans.isFlat(case.volume)
    method = "aam" if flat else options.method or "deformable"
    if options.stack and not (flat or options.model or options.preset == "paper"):
        method = "deformable"  # the default stack, which scenes of format 1 call by the 2D method's name
    own = case.chosen and method == (options.method or method)
    model = options.model if own else setting(f"model/{method}")
    return Options(method, model, options.preset, options.stack and not flat, options.plane if flat else None)


class ModelSection(PanelSection):
    def setup(self) -> None:
        ui = self.ui
        self._methods: list[Method] = []
        self._described: tuple[str | None] | None = None
        self.panel.connect(ui.methodBox, "activated(int)", self._onMethod)
        self.panel.connect(ui.planeBox, "activated(int)", self._onPlane)
        self.onClick(ui.chooseModelButton, self._askForFile)
        self.onClick(ui.bundledModelButton, lambda: self.use(self.method(), None))
        self.offer(
            Remedy.MODEL, _("Choose a model file"), lambda: setattr(ui.modelsSection, "collapsed", False)
        )
        self.offer(Remedy.PRESET, _("Use the recommended Model"), lambda: self._choose(preset=None))
        self.offer(Remedy.METHOD_2D, _("Use the 2D Model"), lambda: self._take(Method("", "", "aam")))

    def _options(self) -> Options:
        """Those of the chosen image, or with none those that a volume would get."""
        if self.panel.case:
            return optionsOf(self.case)
        return Options("deformable", setting("model/deformable"))

    def method(self) -> str:
        return self._options().method or "deformable"

    def preset(self) -> str | None:
        return "paper" if self._options().preset == "paper" else None

    def use(self, method: str, path: str | None) -> None:
        """For every later image, and for this one if it has that method."""
        remember(f"model/{method}", path)
        if self.panel.case and self.method() == method:
            self._choose(model=path)
        else:
            name = _("3D") if method == "deformable" else _("2D")
            text = _("That model will be used whenever you segment in {name}.").format(name=name)
            self.panel.notice = Notice(text, calm=True)

    def update(self) -> None:
        ui, case, options = self.ui, self.panel.case, self._options()
        flat = bool(case and scans.isFlat(case.volume))
        if (methods := methodsFor(options, flat)) != self._methods:
            self._methods = methods
            ui.methodBox.clear()
            for method in methods:
                ui.methodBox.addItem(method.name)
        row = next(row for row, method in enumerate(methods) if method.isThatOf(options))
        ui.methodBox.enabled, ui.methodBox.currentIndex = bool(case), row
        ui.methodBox.toolTip = ui.methodLabel.text = methods[row].description
        ui.planeCaption.visible = ui.planeBox.visible = flat
        ui.planeBox.currentIndex = _PLANES.index(options.plane)
        ui.bundledModelButton.enabled = options.model is not None
        if self._described != (options.model,):
            self._described = (options.model,)
            ui.modelLabel.text = _description(options.model)
            ui.modelsSection.text = _("Model file: your own") if options.model else _("Model file: bundled")

    def _choose(self, **changes: str | bool | None) -> None:
        self.case.options = replace(self._options(), **changes)  # type: ignore[arg-type]
        self.panel.gland.refitIfStarted()

    def _take(self, chosen: Method) -> None:
        same = chosen.method == self.method()
        model = self._options().model if same else setting(f"model/{chosen.method}")
        self._choose(method=chosen.method, preset=chosen.preset, stack=chosen.stack, model=model)

    def _onMethod(self) -> None:
        self._take(self._methods[self.ui.methodBox.currentIndex])

    def _onPlane(self) -> None:
        self._choose(plane=_PLANES[self.ui.planeBox.currentIndex])

    def _askForFile(self) -> None:
        filters = f"{_('Models')} (*.npz)"
        path = qt.QFileDialog.getOpenFileName(self.panel.form, _("Use a model file"), "", filters)
        if path:
            self.use(read_card(path)[0], path)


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
