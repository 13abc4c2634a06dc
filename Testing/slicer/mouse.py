"""A user at a real mouse and keyboard. It calls only what Slicer has, so it runs there and in the test host.

Events go through the X server, Qt, VTK's interactor and Slicer's displayable managers.
"""

import subprocess
import time

import numpy as np
import qt
import slicer

_PATIENCE_S = 120
_DIALOG_S = 20
_DOUBLE_CLICK_S = 0.5  # a little beyond Qt's own


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True, env=slicer.util.startupEnvironment())


def middle(widget):
    return widget.mapToGlobal(widget.rect.center())


class Mouse:
    """``actions`` counts what the user has had to do: each click, drag, typed text and answered dialog."""

    def __init__(self, pictures):
        self.pictures, self.actions = pictures, 0
        self.window = slicer.util.mainWindow()
        self.panel = slicer.util.getModuleWidget("ProstateSegmentation").panel
        self.ui = self.panel.ui
        self._pressed_at = 0.0

    def until(self, condition, seconds=_PATIENCE_S):
        end = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end, f"timed out; the panel says {self.reads(self.ui.noticeLabel)!r}"
            slicer.app.processEvents()
            time.sleep(0.005)

    def settle(self):
        for _ in range(4):  # a layout takes a pass of the event loop for each level that has changed
            qt.QApplication.sync()
            self.until(lambda: self.panel.idle)

    def activate(self, window):
        """Give it the keyboard, as a window manager would."""
        self.until(lambda: window.activateWindow() or window.isActiveWindow)

    def tidy(self):
        """Close the tools that an earlier walk has opened."""
        self.ui.moreButton.checked = False
        for widget in vars(self.ui).values():
            if hasattr(widget, "collapsed"):
                widget.collapsed = True
        self.settle()

    def reads(self, label):
        """None if it cannot be seen."""
        return label.text if label.visible else None

    def move(self, point):
        for nudge in (2, 1, 0):  # a pointer that is already there would send nothing
            xdotool("mousemove", point.x() + 2 * nudge, point.y() + nudge)
            qt.QApplication.sync()
        self.settle()

    def click(self, point):
        self.drag(point, None)

    def drag(self, start, end):
        self.actions += 1
        self.move(start)
        if end is not None:  # so soon after a click, Qt would take the press for a double click
            self.until(lambda: time.monotonic() > self._pressed_at + _DOUBLE_CLICK_S)
        xdotool("mousedown", 1)
        self.until(lambda: int(qt.QApplication.mouseButtons()))
        self._pressed_at = time.monotonic()
        if end is not None:
            self.move(end)
        xdotool("mouseup", 1)
        self.until(lambda: not int(qt.QApplication.mouseButtons()))
        self.settle()

    def press(self, widget, answer=None):
        """Click a control, after opening and scrolling to it. ``answer`` is typed into its dialog."""
        for _ in range(3):  # the Data Probe changes its height, and so the panel's, as the pointer moves
            self.reach(widget)
            self.move(middle(widget))
            if widget.underMouse():
                break
        assert widget.underMouse(), f"{widget.objectName} is covered"
        if answer is None:
            self.click(middle(widget))
            return
        self.actions += 1
        timer, typed_at = qt.QTimer(), []

        def fill():  # the dialog's own event loop runs this, while the click has not yet returned
            dialog = qt.QApplication.activeModalWidget()
            if dialog and typed_at and time.monotonic() > typed_at[0] + _DIALOG_S:
                typed_at.append(None)
                dialog.reject()
            elif dialog and not typed_at and dialog.isActiveWindow:
                typed_at.append(time.monotonic())
                xdotool("key", "ctrl+a", "type", answer)
                xdotool("key", "Return")
            elif dialog and not typed_at:
                dialog.activateWindow()

        timer.connect("timeout()", fill)
        timer.start(50)
        self.click(middle(widget))
        timer.stop()
        assert len(typed_at) == 1, f"{widget.objectName} opened no dialog that took {answer}"
        self.activate(self.window)

    def reach(self, widget):
        ancestors = [widget]
        while parent := ancestors[-1].parent():
            ancestors.append(parent)
        for section in reversed(ancestors):
            if getattr(section, "collapsed", False):
                self._scroll_to(section, ancestors)
                self.click(section.mapToGlobal(qt.QPoint(80, 10)))
        self._scroll_to(widget, ancestors)
        assert widget.visible and widget.enabled, f"{widget.objectName} is out of reach"

    def _scroll_to(self, widget, ancestors):
        self.settle()
        for area in ancestors:
            if area.inherits("QScrollArea"):
                area.ensureWidgetVisible(widget)
        self.settle()

    def type(self, field, text):
        self.press(field)
        xdotool("key", "ctrl+a", "type", text)
        self.until(lambda: field.text.startswith(text))
        self.settle()

    def key(self, name, effect):
        """Press a key, and wait for the ``effect`` to hold."""
        self.actions += 1
        xdotool("key", name)
        self.until(effect)
        self.settle()

    def at(self, ras, view="Red"):
        """Where on the screen that slice view shows a position."""
        widget = slicer.app.layoutManager().sliceWidget(view)
        shown, node = widget.sliceView(), widget.mrmlSliceNode()
        x, y = (np.linalg.inv(slicer.util.arrayFromVTKMatrix(node.GetXYToRAS())) @ [*ras, 1])[:2]
        assert shown.visible and 0 <= x < shown.width and 0 <= y < shown.height, "the position is not in view"
        return shown.mapToGlobal(qt.QPoint(round(x), shown.height - 1 - round(y)))

    def photograph(self, name):
        """The window as the screen shows it."""
        self.move(self.window.mapToGlobal(qt.QPoint(2, self.window.height - 2)))
        slicer.util.forceRenderAllViews()
        self.settle()
        assert qt.QApplication.screens()[0].grabWindow(self.window.winId()).save(str(self.pictures / name))
