"""The panel's widgets: the three steps, and the sections' own forms, which stay out of sight until wanted."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

_LAID_OUT_MS = 50  # by then, a change has passed through every level of the layouts
_LONGEST_WORD = 40  # letters that fit on one line


class Forms:
    """``ui`` has the widgets of all forms by name."""

    def __init__(self, file: Path) -> None:
        self.main = _load(file)
        self.ui = slicer.util.childWidgetVariables(self.main)
        self._added: list[tuple[Any, Callable[[Any], bool]]] = []
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._holdHeight)

    def add(self, file: Path, applies: Callable[[Any], bool], changed: Callable[[], None]) -> None:
        """A form whose root is a collapsible button is one of the further tools. Any other joins step 1."""
        form = _load(file)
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
        self._timer.start(_LAID_OUT_MS)

    def stop(self) -> None:
        self._timer.stop()

    def _holdHeight(self) -> None:
        """Slicer's scroll area can miss that wrapped text has grown, and would then clip it."""
        self.main.minimumHeight = self.main.heightForWidth(self.main.width)


def _load(file: Path) -> Any:
    """Slicer widens its dock to whatever the widgets would like, so wrapped text asks for no width."""
    form = slicer.util.loadUI(str(file))
    for label in slicer.util.findChildren(form):
        if label.inherits("QLabel") and label.wordWrap:
            policy = qt.QSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
            policy.setHeightForWidth(True)
            label.setSizePolicy(policy)
    return form


def breakable(text: str) -> str:
    """With zero-width spaces in words, such as a file's name, that are too long for a line."""
    return re.sub(rf"[^\s/]{{{_LONGEST_WORD}}}(?=[^\s/])", "\\g<0>\u200b", text)


def _isTool(form: Any) -> bool:
    return hasattr(form, "collapsed")
