"""Slicer's four-up window: real slice logics, displayable managers and interactor styles in Qt widgets."""

import numpy as np
import slicer
import vtkmodules.qt
from PySide6 import QtCore, QtWidgets
from vtkmodules.vtkInteractionStyle import vtkInteractorStyleUser
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkImageMapper, vtkRenderer

vtkmodules.qt.PyQtImpl = "PySide6"
from vtkmodules.qt.QVTKRenderWindowInteractor import QVTKRenderWindowInteractor  # noqa: E402

_SLICE_MANAGERS = ("Crosshair", "ModelSlice", "Markups")
_3D_MANAGERS = ("Camera", "View", "Model", "Markups")


class _View(QVTKRenderWindowInteractor):
    def manage(self, factory, names, renderer, node, style, host):
        factory.SetMRMLApplicationLogic(host.core.application_logic)
        for name in names:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.GetRenderWindow().SetMultiSamples(0)
        self.managers = factory.InstantiateDisplayableManagers(renderer)
        self.managers.SetMRMLDisplayableNode(node)
        self.managers.AddObserver("UpdateEvent", self.schedule)
        self.node, self.interaction = node, style
        self.SetInteractorStyle(vtkInteractorStyleUser())
        style.SetDisplayableManagers(self.managers)
        style.SetInteractor(self.GetRenderWindow().GetInteractor())
        self.Initialize()

    def schedule(self, *_):
        self.update()


class SliceView(_View):
    def __init__(self, host, name, orientation):
        super().__init__()
        self.logic = logic = slicer.vtkMRMLSliceLogic()
        logic.SetMRMLApplicationLogic(host.core.application_logic)
        logic.SetMRMLScene(host.scene)
        node = logic.AddSliceNode(name)
        node.SetDefaultOrientation(orientation)
        node.SetOrientation(orientation)
        node.SetMappedInLayout(True)
        host.core.application_logic.GetSliceLogics().AddItem(logic)
        renderer, self.mapper, self.actor = vtkRenderer(), vtkImageMapper(), vtkActor2D()
        self.GetRenderWindow().SetNumberOfLayers(2)
        self.GetRenderWindow().AddRenderer(renderer)
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        self.actor.SetMapper(self.mapper)
        renderer.AddViewProp(self.actor)  # before the managers' actors, or it would cover them
        renderer.GetActiveCamera().ParallelProjectionOn()
        names = [f"vtkMRML{name}DisplayableManager" for name in _SLICE_MANAGERS]
        names.append("vtkMRMLSegmentationsDisplayableManager2D")
        style = slicer.vtkMRMLSliceViewInteractorStyle()
        style.SetSliceLogic(logic)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        self.manage(factory, names, renderer, node, style, host)
        logic.AddObserver("ModifiedEvent", self.schedule)

    def resizeEvent(self, event):
        super().resizeEvent(event)
        self.logic.ResizeSliceNode(self.width(), self.height())

    def paintEvent(self, event):
        image = self.logic.GetImageDataConnection()
        self.mapper.SetInputConnection(image)
        self.actor.SetVisibility(image is not None)
        super().paintEvent(event)

    def on_screen(self, ras):
        """Where on the screen a position is shown."""
        xy_to_ras = slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS())
        x, y = (np.linalg.inv(xy_to_ras) @ [*ras, 1])[:2]
        assert 0 <= x < self.width() and 0 <= y < self.height(), "the position is not in view"
        return self.mapToGlobal(QtCore.QPoint(round(x), self.height() - 1 - round(y)))


class ThreeDView(_View):
    def __init__(self, host):
        super().__init__()
        self.logic = logic = slicer.vtkMRMLViewLogic()
        logic.SetMRMLApplicationLogic(host.core.application_logic)
        logic.SetMRMLScene(host.scene)
        node = logic.AddViewNode("1")
        node.SetBoxVisible(False)
        node.SetAxisLabelsVisible(False)
        renderer = vtkRenderer()
        self.GetRenderWindow().AddRenderer(renderer)
        names = [f"vtkMRML{name}DisplayableManager" for name in _3D_MANAGERS]
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        self.manage(factory, names, renderer, node, slicer.vtkMRMLThreeDViewInteractorStyle(), host)


def show_window(host):
    """Put the panel beside four views, and give the views by name. Needs an X display."""
    views = {
        "Red": SliceView(host, "Red", "Axial"),
        "3D": ThreeDView(host),
        "Green": SliceView(host, "Green", "Coronal"),
        "Yellow": SliceView(host, "Yellow", "Sagittal"),
    }
    grid = QtWidgets.QGridLayout(host.window)
    grid.setSpacing(2)
    grid.setContentsMargins(0, 0, 0, 0)
    scroll = QtWidgets.QScrollArea(widgetResizable=True)
    scroll.setFixedWidth(430)
    host.open_panel()
    scroll.setWidget(host.frame)
    grid.addWidget(scroll, 0, 0, 2, 1)
    for place, view in enumerate(views.values()):
        grid.addWidget(view, place // 2, 1 + place % 2)
    host.window.setGeometry(0, 0, 1320, 820)
    host.window.show()
    return views
