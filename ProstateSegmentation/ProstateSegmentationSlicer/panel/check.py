"""Leading the user to the place where one click would narrow the range most."""

import numpy as np
from slicer.i18n import tr as _

from ProstateSegmentationLib.arrays import Array, transform
from ProstateSegmentationLib.doubts import Remedy

from .. import drawing, scans
from ..geometry import ijkToWorld
from ..points import Points, pointsNode, readPoints, writePoints
from . import views
from .section import PanelSection


class CheckSection(PanelSection):
    """A check lasts as long as its ring, which any change of the outline takes away."""

    def setup(self) -> None:
        self.onClick(self.ui.checkButton, self._toggle)
        self.onClick(self.ui.rightButton, self._confirm)
        self.offer(Remedy.CHECK, _("Check the outline"), self._begin)

    def outlineChanged(self) -> None:
        self.case.remove("check")

    def update(self) -> None:
        ui, current = self.ui, None if self.panel.pictures.pair else self.panel.current
        ui.checkFrame.visible = (
            bool(current and current.boxed.unsure is not None) and not self.panel.following
        )
        if not current or current.boxed.unsure is None:
            return
        worthIt, checking = current.boxed.next_check_lps is not None, bool(self.case.node("check"))
        ui.checkButton.enabled, ui.checkButton.checked, ui.rightButton.enabled = worthIt, checking, checking
        if checking:
            ui.checkLabel.text = _("Click the true boundary at the ring, or say that it is right.")
        elif not worthIt:
            ui.checkLabel.text = _("Checking more would hardly narrow the range.")
        elif current.boxed.unsure.any():
            ui.checkLabel.text = _("The outline is purple where it is unsure.")
        else:
            ui.checkLabel.text = _("A check would narrow the range.")

    def _placeIjk(self) -> Array | None:
        current = None if self.panel.pictures.pair else self.panel.current
        placeLps = current.boxed.next_check_lps if current else None
        toIjk = np.linalg.inv(scans.indexToOwn(self.case.volume))
        return None if placeLps is None else transform(toIjk, placeLps)

    def _toggle(self) -> None:
        if self.case.node("check"):
            self._end()
        else:
            self._begin()

    def _begin(self) -> None:
        """With no place worth a check, the user may still click wherever the outline is wrong."""
        if (placeIjk := self._placeIjk()) is not None:
            drawing.drawRing(self.case, placeIjk)
            views.sliceThrough(ijkToWorld(self.case.volume, [placeIjk])[0])
        views.startPlacing(pointsNode(self.case, "boundary"), several=placeIjk is None)

    def _confirm(self) -> None:
        self._end()
        if (placeIjk := self._placeIjk()) is not None:
            writePoints(self.case, readPoints(self.case).joined(Points.of((), placeIjk)))

    def _end(self) -> None:
        self.panel.stopPlacing()
        self.case.remove("check")
