"""The panel's widgets: the three steps, and the sections' own forms, which stay out of sight until wanted."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _


class Forms:
    """``ui`` has the widgets of all forms by name."""

    def __init__(self, file: Path) -> None:
        self.main = slicer.util.loadUI(str(file))
        self.ui = slicer.util.childWidgetVariables(self.main)
        self._added: list[tuple[Any, Callable[[Any], bool]]] = []

    def add(self, file: Path, applies: Callable[[Any], bool], changed: Callable[[], None]) -> None:
        """A form whose root is a collapsible button is one of the further tools. Any other joins step 1."""
        form = slicer.util.loadUI(str(file))
        named = {widget.name: widget for widget in slicer.util.findChildren(form) if widget.name}
        for name, widget in named.items():
            if name.startswith(("qt_", "_")) or not widget.isWidgetType():
                continue
            if hasattr(self.ui, name):
                raise ValueError(f"{file.name} names a second widget {name}")
            setattr(self.ui, name, widget)
        if _isTool(form):
            form.connect("contentsCollapsed(bool)", changed)
        (self.ui.moreSlot if _isTool(form) else self.ui.imageSlot).layout().addWidget(form)
        form.visible = False
        self._added.append((form, applies))

    def update(self) -> None:
        """A tool that is open stays in view, so a remedy can open one without bringing out the rest."""
        more, inFirstStep = self.ui.moreButton.checked, False
        self.ui.moreButton.text = _("Fewer tools") if more else _("More tools…")
        for form, applies in self._added:
            form.visible = shown = applies(form) and (not _isTool(form) or more or not form.collapsed)
            inFirstStep |= shown and not _isTool(form)
        self.ui.imageSlot.visible = inFirstStep


def _isTool(form: Any) -> bool:
    return hasattr(form, "collapsed")
