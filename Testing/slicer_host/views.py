"""Views: real slice logics, displayable managers and interactor styles in Qt widgets."""

import slicer
import vtkmodules.qt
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

    def forceRender(self):
        self.repaint()


class SliceView(_View):
    def __init__(self, host, logic):
        super().__init__()
        self.logic, node = logic, logic.GetSliceNode()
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
