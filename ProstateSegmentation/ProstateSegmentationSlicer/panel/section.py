"""What the panel's sections share."""

from collections.abc import Callable
from typing import Any

import slicer

from ..case import SceneCase
from .panel import Observation, Panel


class PanelSection:
    """A part of the panel. It connects its widgets in ``setup`` and fills them in ``update``.

    The panel calls the other methods as things happen. What one of them raises becomes a notice.
    """

    def __init__(self, panel: Panel) -> None:
        self.panel, self.ui, self.logic = panel, panel.ui, panel.logic
        self.setup()

    def setup(self) -> None:
        raise NotImplementedError

    def update(self) -> None:
        """Last in each look at the scene, with or without a case. It changes widgets, and no node."""
        raise NotImplementedError

    def applies(self, form: Any) -> bool:
        """Whether that one of the section's forms is of any use just now. If not, it is hidden."""
        return True

    def caseChanged(self) -> None:
        """Another image, or none, has been chosen. Forget whatever belonged to the one before."""

    def scanChanged(self) -> None:
        """The same node now holds another acquisition, which may be another patient's."""

    def keepUp(self) -> None:
        """In each look at the scene while there is a case, before it is measured. It may change nodes."""

    def outlineChanged(self) -> None:
        """The case's outline was fitted, corrected, painted or lost. ``panel.current`` is it now, or None."""

    def observations(self) -> list[Observation]:
        """Further nodes to watch just now, each with an event and a handler such as ``panel.lookSoon``."""
        return []

    def entered(self) -> None:
        """The user has switched to the module."""

    def jobCancelled(self) -> None:
        """The user has pressed Cancel."""

    def cancel(self) -> None:
        """The module is being unloaded: stop whatever runs."""

    @property
    def case(self) -> SceneCase:
        """Controls that need a case are disabled without one."""
        assert self.panel.case
        return self.panel.case

    def onClick(self, button: Any, action: Callable[[], None]) -> None:
        self.panel.connect(button, "clicked()", action)

    def offer(self, key: str, text: str, action: Callable[[], None]) -> None:
        """The button that goes with any doubt or refusal of that code or, failing that, that ``Remedy``."""
        self.panel.remedies[key] = text, action


def setting(name: str) -> str | None:
    """A choice that lasts from one session to the next."""
    return slicer.app.userSettings().value(f"ProstateSegmentation/{name}") or None


def remember(name: str, value: object) -> None:
    slicer.app.userSettings().setValue(f"ProstateSegmentation/{name}", str(value or ""))
