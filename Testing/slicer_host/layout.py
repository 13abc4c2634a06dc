"""``slicer.app.layoutManager()``: which views there are, and where. It follows the scene's layout node."""

from contextlib import contextmanager
from types import SimpleNamespace

import slicer
from PySide6 import QtWidgets

from .pythonqt import wrap

_ORIENTATIONS = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}
_Layouts = slicer.vtkMRMLLayoutNode
_ROWS = {
    _Layouts.SlicerLayoutFourUpView: (("Red", "3D"), ("Green", "Yellow")),
    _Layouts.SlicerLayoutOneUpRedSliceView: (("Red",),),
    _Layouts.SlicerLayoutSideBySideView: (("Red", "Yellow"),),
}
_DOCK_WIDTH = 440


class LayoutManager:
    """It has no views until ``slices`` or ``show_window``, like a Slicer without a main window."""

    tableViewCount = plotViewCount = 0

    def __init__(self, host):
        self._host, self._logics, self._views = host, {}, {}
        self._node = host.scene.AddNode(_Layouts())
        for layout in _ROWS:
            self._node.AddLayoutDescription(layout, "<layout/>")
        self._node.SetViewArrangement(_Layouts.SlicerLayoutFourUpView)
        self._node.AddObserver("ModifiedEvent", self._arrange)

    @property
    def layout(self):
        return self._node.GetViewArrangement()

    @property
    def threeDViewCount(self):
        return int("3D" in self._views)

    def setLayout(self, layout):
        self._node.SetViewArrangement(layout)

    def sliceViewNames(self):
        return tuple(self._logics)

    def sliceWidget(self, name):
        if not (logic := self._logics.get(name)):
            return None
        return SimpleNamespace(
            sliceLogic=lambda: logic,
            mrmlSliceNode=logic.GetSliceNode,
            mrmlSliceCompositeNode=logic.GetSliceCompositeNode,
            sliceView=lambda: wrap(self._views[name]),
        )

    def threeDWidget(self, index):
        return SimpleNamespace(threeDView=lambda: wrap(self._views["3D"]))

    @contextmanager
    def slices(self):
        """Three slice views that draw nothing, and need no display."""
        self._add_slices()
        try:
            yield self
        finally:
            for logic in self._logics.values():
                nodes = logic.GetSliceNode(), logic.GetSliceCompositeNode()
                self._host.core.application_logic.GetSliceLogics().RemoveItem(logic)
                logic.SetMRMLScene(None)
                for node in nodes:
                    self._host.scene.RemoveNode(node)
            self._logics.clear()
            self.setLayout(_Layouts.SlicerLayoutFourUpView)

    def show_window(self):
        """Put the panel beside the views. Needs an X display."""
        from .views import SliceView, ThreeDView

        host = self._host
        self._add_slices()
        self._views = {name: SliceView(host, logic) for name, logic in self._logics.items()}
        self._views["3D"] = ThreeDView(host)
        dock = QtWidgets.QScrollArea(widgetResizable=True, objectName="PanelDockWidget")
        dock.setFixedWidth(_DOCK_WIDTH)
        host.open_panel()
        dock.setWidget(host.frame)
        row, self._grid = QtWidgets.QHBoxLayout(host.window), QtWidgets.QGridLayout()
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(dock)
        row.addLayout(self._grid)
        self._arrange()
        host.window.show()

    def _add_slices(self):
        application = self._host.core.application_logic
        for name, orientation in _ORIENTATIONS.items():
            logic = self._logics[name] = slicer.vtkMRMLSliceLogic()
            logic.SetMRMLApplicationLogic(application)
            logic.SetMRMLScene(self._host.scene)
            node = logic.AddSliceNode(name)
            node.SetDefaultOrientation(orientation)
            node.SetOrientation(orientation)
            application.GetSliceLogics().AddItem(logic)
        self._arrange()

    def _arrange(self, *_event):
        rows = _ROWS.get(self.layout, _ROWS[_Layouts.SlicerLayoutFourUpView])
        places = {name: (y, x) for y, row in enumerate(rows) for x, name in enumerate(row)}
        for name, logic in self._logics.items():
            if logic.GetSliceNode():  # there is none while the scene closes
                logic.GetSliceNode().SetMappedInLayout(name in places)
        for name, view in self._views.items():
            if name in places:
                self._grid.addWidget(view, *places[name])
            view.setVisible(name in places)
