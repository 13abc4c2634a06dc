"""The scene and module logics, set up as the application sets them up."""

import re
from contextlib import contextmanager

import slicer
from vtkmodules.util.misc import calldata_type
from vtkmodules.util.vtkConstants import VTK_OBJECT
from vtkmodules.vtkCommonCore import vtkCollection, vtkOutputWindow, vtkStringOutputWindow

_LOGICS = {
    "Units": "vtkSlicerUnitsLogic",
    "Cameras": "vtkSlicerCamerasModuleLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Models": "vtkSlicerModelsLogic",
    "Transforms": "vtkSlicerTransformLogic",
    "Tables": "vtkSlicerTablesLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Markups": "vtkSlicerMarkupsLogic",
    "Sequences": "vtkSlicerSequencesLogic",
}


@calldata_type(VTK_OBJECT)
def _remove_hierarchy_item(scene, event, node):
    """In the application, the Subject Hierarchy module does this."""
    if not scene.IsClosing() and not node.IsA("vtkMRMLSubjectHierarchyNode"):
        tree = scene.GetSubjectHierarchyNode()
        if item := tree.GetItemByDataNode(node):
            tree.RemoveItem(item, False, False)


class Core:
    """``scene``, ``application_logic``, and ``logics`` by module name."""

    def __init__(self, folder):
        self.scene = scene = slicer.vtkMRMLScene()
        cache = slicer.vtkCacheManager()
        cache.SetRemoteCacheDirectory(str(folder / "cache"))
        files = slicer.vtkDataIOManager()
        files.SetCacheManager(cache)
        scene.SetDataIOManager(files)
        scene.SetCacheManager(cache)
        crosshair = slicer.vtkMRMLCrosshairNode()
        crosshair.SetCrosshairName("default")
        scene.AddNode(crosshair)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)

        self.application_logic = application = slicer.vtkSlicerApplicationLogic()
        application.SetMRMLScene(scene)
        application.SetTemporaryPath(str(folder))
        application.SetSliceLogics(vtkCollection())
        application.SetViewLogics(vtkCollection())
        colors = slicer.vtkMRMLColorLogic()
        colors.SetMRMLScene(scene)
        colors.AddDefaultColorNodes()
        application.SetColorLogic(colors)
        application.SetModuleLogic("Colors", colors)
        scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_hierarchy_item)

        self.logics = {}
        for name, kind in _LOGICS.items():
            logic = self.logics[name] = getattr(slicer, kind)()
            logic.SetMRMLApplicationLogic(application)
            application.SetModuleLogic(name, logic)
            logic.SetMRMLScene(scene)

    @contextmanager
    def complaints(self):
        """A list that, at the end, holds the errors and warnings that Slicer would have put in its log."""
        window, before, found = vtkStringOutputWindow(), vtkOutputWindow.GetInstance(), []
        vtkOutputWindow.SetInstance(window)
        try:
            yield found
        finally:
            vtkOutputWindow.SetInstance(before)
            found += [text for text in window.GetOutput().split("\n\n") if re.search("ERROR|Warning", text)]
