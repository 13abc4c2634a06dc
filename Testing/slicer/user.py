"""The panel as its user meets it, without a display."""

import slicer
from PySide6 import QtCore, QtTest

from Testing.slicer_host.pythonqt import unwrap


class User:
    def __init__(self, host):
        self.host = host
        self.panel = host.open_panel().panel
        self.ui = self.panel.ui
        self.settle()

    def settle(self):
        self.host.wait(lambda: self.panel.idle)

    def press(self, name, answer=None, settle=True):
        """Press a button that can be seen and is enabled; ``answer`` is the path for its file dialog."""
        button = unwrap(getattr(self.ui, name))
        self._reach(button)
        if answer is not None:
            self.host.file_answers.append(answer)
        button.click()
        if settle:
            self.settle()

    def type(self, name, text):
        field = unwrap(getattr(self.ui, name))
        self._reach(field)
        field.selectAll()
        QtTest.QTest.keyClick(field, QtCore.Qt.Key_Delete)
        QtTest.QTest.keyClicks(field, text)
        self.settle()

    def pick(self, name, row):
        box = unwrap(getattr(self.ui, name))
        self._reach(box)
        box.setCurrentIndex(row)
        box.activated.emit(row)
        self.settle()

    def _reach(self, widget):
        parent = widget.parent()
        while parent:
            if parent.property("collapsed") and parent.isEnabled():
                parent.setProperty("collapsed", False)
                self.settle()
            parent = parent.parent()
        assert widget.isVisible() and widget.isEnabled(), f"{widget.objectName()} is out of reach"

    def choose(self, volume):
        self.ui.volumeSelector.setCurrentNode(volume)
        self.settle()
        return volume

    @property
    def volume(self):
        return self.ui.volumeSelector.currentNode()

    def node(self, role):
        return self.panel.case.node(role)

    def click(self, ras, settle=True):
        """What Slicer's markups widget does with a click in a view."""
        application = slicer.app.applicationLogic()
        interaction = application.GetInteractionNode()
        assert interaction.GetCurrentInteractionMode() == interaction.Place, "a click would place nothing"
        markups = slicer.mrmlScene.GetNodeByID(application.GetSelectionNode().GetActivePlaceNodeID())
        markups.AddControlPointWorld(*ras)
        complete = markups.GetNumberOfControlPoints() >= markups.GetRequiredNumberOfControlPoints()
        if complete and not interaction.GetPlaceModePersistence():
            interaction.SetCurrentInteractionMode(interaction.ViewTransform)
        if settle:
            self.settle()

    def reads(self, name):
        """A label's text; None if it cannot be seen."""
        label = getattr(self.ui, name)
        return label.text if label.visible else None

    @property
    def size(self):
        """The headline figure in mL or mm², unrounded."""
        if (text := self.reads("sizeLabel")) is None:
            return None
        measured = self.panel.measured
        exact = measured.areaMm2 if measured.volumeMl is None else measured.volumeMl
        assert abs(float(text.split()[0]) - exact) <= 0.5, f"{text!r} stands for {exact}"
        return exact
