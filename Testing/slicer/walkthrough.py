"""From loading to correction with a real mouse, for both methods, taking the manual's screenshots.

python -m Testing.slicer.walkthrough Resources
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from Testing.slicer_host import start
from Testing.slicer_host.display import virtual_display, xdotool


class Mouse:
    """Events go through the X server, Qt, VTK's interactor and Slicer's displayable managers."""

    def __init__(self, host):
        from PySide6 import QtCore

        self.host, self.panel, self.arrived = host, host.widget.panel, []
        arrived, kinds = self.arrived, QtCore.QEvent.Type

        class Listener(QtCore.QObject):
            def eventFilter(self, target, event):
                if event.type() in (
                    kinds.MouseMove,
                    kinds.MouseButtonPress,
                    kinds.MouseButtonRelease,
                    kinds.KeyRelease,
                ):
                    arrived.append(event.type())
                return False

        self.kinds, self.listener = kinds, Listener()
        host.qt_application.installEventFilter(self.listener)

    def _send(self, awaited, *command):
        self.arrived.clear()
        xdotool(*command)
        self.host.wait(lambda: awaited in self.arrived and self.panel.idle, seconds=60)

    def move(self, point):
        for nudge in (1, 0):  # a pointer that is already there would send nothing
            self._send(self.kinds.MouseMove, "mousemove", point.x() + nudge * 2, point.y() + nudge)

    def click(self, point):
        self.move(point)
        self._send(self.kinds.MouseButtonRelease, "click", 1)

    def drag(self, start, end):
        self.move(start)
        self._send(self.kinds.MouseButtonPress, "mousedown", 1)
        self.move(end)
        self._send(self.kinds.MouseButtonRelease, "mouseup", 1)

    def press(self, widget):
        from Testing.slicer_host.pythonqt import unwrap

        for _ in range(3):  # a layout takes a pass of the event loop for each level that has changed
            self.host.qt_application.processEvents()
        self.click(unwrap(widget).mapToGlobal(unwrap(widget).rect().center()))

    def key(self, name):
        self._send(self.kinds.KeyRelease, "key", name)


def walk(host, views, mouse, labelled, folder, picture):
    import slicer

    from ProstateSegmentationLib.evaluation.metrics import dice
    from Testing.slicer import scenes

    panel, ui, red = mouse.panel, mouse.panel.ui, views["Red"]
    host.file_answers.append(scenes.written(labelled, folder / "Simulated scan.nrrd"))
    mouse.press(ui.loadButton)
    volume, center = panel.case.volume, scenes.center(labelled)
    red.node.JumpSliceByOffsetting(*center)

    def mask():
        return scenes.mask_of(panel.case.node("segmentation"), volume).reshape(labelled.mask.shape)

    def distance_mm(ras):
        """From the segment's edge, in the clicked slice."""
        ijk = labelled.scan.ijk(ras * scenes.RAS)
        plane = mask().reshape(-1, *labelled.mask.shape[-2:])[round(ijk[2])]
        nearest = [np.linalg.norm(np.argwhere(side) - ijk[1::-1], axis=1).min() for side in (plane, ~plane)]
        return max(nearest) * labelled.scan.spacing_mm[0]

    mouse.click(red.on_screen(center))
    assert dice(mask(), labelled.mask) > 0.85
    fitted = ui.sizeLabel.text

    mouse.drag(red.on_screen(center), red.on_screen(center + np.array([2.5, 0, 0])))
    moved = slicer.util.arrayFromMarkupsControlPoints(panel.case.node("center"))
    assert np.allclose(moved - center, [2.5, 0, 0], atol=0.6), moved - center
    mouse.press(ui.undoButton)
    assert ui.sizeLabel.text == fitted

    plane = mask().reshape(-1, *labelled.mask.shape[-2:])
    k = round(labelled.scan.ijk(labelled.center_lps)[2])
    inside = labelled.scan.lps(np.insert(np.argwhere(plane[k])[:, ::-1], 2, k, axis=1)) * scenes.RAS
    edge = inside[(inside @ [1, 0.7, 0]).argmax()]
    beyond = edge + np.array([3.5, 2.5, 0])
    mouse.press(ui.boundaryButton)
    assert distance_mm(beyond) > 2
    mouse.click(red.on_screen(beyond))
    assert distance_mm(beyond) < 1.3
    mouse.press(ui.boundaryButton)
    mouse.drag(red.on_screen(beyond), red.on_screen(edge))
    assert distance_mm(edge) < 1.3 and distance_mm(beyond) > 2

    if ui.psaRow.visible:
        mouse.press(ui.psaEdit)
        for key in ("6", "period", "4"):
            mouse.key(key)
        assert panel.measured.psaDensity == 6.4 / panel.measured.volumeMl
    mouse.move(host.window.mapToGlobal(host.window.rect().bottomLeft()) + type(red.pos())(20, -60))
    for view in views.values():
        view.repaint()
    host.wait(lambda: panel.idle)
    assert host.window.screen().grabWindow(host.window.winId()).save(str(picture))

    mouse.move(red.on_screen(edge))
    red.setFocus()
    mouse.key("Delete")
    assert ui.sizeLabel.text == fitted


def main(pictures):
    if os.environ.get("SLICER_HOST_PLATFORM") != "xcb":
        with virtual_display() as environment:
            command = [sys.executable, "-m", "Testing.slicer.walkthrough", pictures]
            return subprocess.run(command, env=environment, cwd=Path(__file__).parents[2]).returncode
    host = start()
    from ProstateSegmentationSlicer.logic import sample

    from Testing.slicer_host.views import show_window

    views = show_window(host)
    host.wait(host.window.windowHandle().isExposed)
    host.window.activateWindow()
    mouse = Mouse(host)
    with tempfile.TemporaryDirectory() as folder, host.core.complaints() as complaints:
        walk(host, views, mouse, sample("volume"), Path(folder), pictures / "panel-3d.png")
        for name in ("3D", "Green", "Yellow"):  # Slicer's "Red slice only" layout
            views.pop(name).hide()
        host.window.layout().addWidget(views["Red"], 0, 1, 2, 2)
        host.wait(lambda: views["Red"].height() == host.window.height())
        walk(host, views, mouse, sample("image"), Path(folder, "frame"), pictures / "panel-2d.png")
    assert not complaints, complaints
    host.close_panel()
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
