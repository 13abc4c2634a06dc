"""What the module uses of ``slicer.ScriptedLoadableModule``, ``slicer.i18n`` and ``slicer.packaging``."""

import unittest
from importlib import metadata
from pathlib import Path
from types import ModuleType

import slicer
from packaging.requirements import Requirement


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent
        self.moduleName = type(self).__name__


class ScriptedLoadableModuleWidget:
    def __init__(self, parent=None):
        self.moduleName = type(self).__name__.removesuffix("Widget")
        self.parent = parent
        self.layout = parent.layout()

    def resourcePath(self, filename):
        return str(Path(slicer.util.modulePath(self.moduleName)).parent / "Resources" / filename)

    def setup(self):
        pass

    def cleanup(self):
        pass


class ScriptedLoadableModuleLogic:
    def __init__(self, parent=None):
        self.moduleName = type(self).__name__.removesuffix("Logic")

    def getParameterNode(self):
        node = slicer.mrmlScene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode")
        if not node:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self.moduleName)
            node.SetName(self.moduleName)
            node = slicer.mrmlScene.AddNode(node)
        node.SetAttribute("ModuleName", self.moduleName)
        return node


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message, requestedDelay=None, msec=None):
        slicer.app.processEvents()

    def runTest(self):
        """As the Self Tests module calls it: every callable with "test", in lower case, in its name."""
        for name in dir(self):
            if "test" in name and callable(getattr(self, name)):
                self.setUp()
                getattr(self, name)()
                self.tearDown()


class Packaging(ModuleType):
    """Installs nothing. Packages named in ``absent`` count as missing, and the user declines them."""

    def __init__(self):
        super().__init__("slicer.packaging")
        self.absent, self.asked = set(), []

    def pip_ensure(self, requirements, *, requester=None):
        names = [Requirement(requirement).name for requirement in requirements]
        if missing := [name for name in names if name in self.absent or not metadata.version(name)]:
            self.asked += missing
            raise RuntimeError("User declined package installation")


def modules():
    """The imitated submodules of ``slicer``, by name."""
    base = ModuleType("slicer.ScriptedLoadableModule")
    vars(base).update({name: kind for name, kind in globals().items() if name.startswith("Scripted")})
    i18n = ModuleType("slicer.i18n")
    i18n.translate = lambda context, text: text
    i18n.tr = lambda text: text
    return {"ScriptedLoadableModule": base, "i18n": i18n, "packaging": Packaging()}
