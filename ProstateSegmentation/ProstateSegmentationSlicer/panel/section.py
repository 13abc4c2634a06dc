"""What the panel's sections share."""

from typing import TYPE_CHECKING, Any

import slicer

from ..case import SceneCase

if TYPE_CHECKING:
    from .panel import Panel


class PanelSection:
    """A part of the panel. It connects its widgets in ``setup`` and fills them in ``update``."""

    def __init__(self, panel: "Panel") -> None:
        self.panel, self.ui, self.logic = panel, panel.ui, panel.logic
        self.setup()

    def setup(self) -> None:
        raise NotImplementedError

    def update(self) -> None:
        raise NotImplementedError

    def caseChanged(self) -> None:
        """Forget whatever belonged to the image before."""

    @property
    def case(self) -> SceneCase:
        """Controls that need a case are disabled without one."""
        assert self.panel.case
        return self.panel.case

    def onClick(self, button: Any, action: Any) -> None:
        self.panel.connect(button, "clicked()", action)


def setting(name: str) -> str | None:
    """A choice that lasts from one session to the next."""
    return slicer.app.userSettings().value(f"ProstateSegmentation/{name}") or None


def remember(name: str, value: object) -> None:
    slicer.app.userSettings().setValue(f"ProstateSegmentation/{name}", str(value or ""))
