"""The application: ``slicer.app``, its modules and its window, and what a test needs to drive them."""

import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import slicer
from PySide6 import QtCore, QtWidgets

from . import pythonqt, scripted, widgets
from .core import Core
from .layout import LayoutManager


def _print_unless_size_hints(_kind, _context, message):
    if "propagateSizeHints" not in message:
        print(message, file=sys.stderr)


class MainWindow(QtWidgets.QWidget):
    def __init__(self, select_module):
        super().__init__(objectName="qSlicerMainWindow")
        self.moduleSelector = lambda: SimpleNamespace(selectModule=select_module)


class qSlicerScriptedLoadableModuleWidget:
    def __init__(self, widget):
        self.self = lambda: widget


class ScriptedModule:
    """The C++ object behind a scripted module. Like it, this takes no attribute that it does not have."""

    __slots__ = (
        "acknowledgementText", "categories", "contributors", "dependencies", "helpText", "name", "path",
        "title", "widgetRepresentation",
    )  # fmt: skip


class Host:
    """``scene``, ``module`` (the entry file), ``logic()``, and the panel through ``open_panel()``."""

    def __init__(self, module_file):
        self._scratch = tempfile.TemporaryDirectory(prefix="slicer-host-")
        self.folder = Path(self._scratch.name)
        platform = os.environ.get("SLICER_HOST_PLATFORM", "offscreen")
        if platform == "offscreen":  # it complains whenever a window's layout changes
            QtCore.qInstallMessageHandler(_print_unless_size_hints)
        self.qt_application = QtWidgets.QApplication(["Slicer", "-platform", platform, "-style", "fusion"])
        self.core = Core(self.folder)
        self.scene = self.core.scene
        self.settings = QtCore.QSettings(str(self.folder / "Slicer.ini"), QtCore.QSettings.IniFormat)
        self.file_answers = widgets.AnsweredFileDialog.answers
        self.dicom_files = {}
        self.editor = widgets.segment_editor()
        self.widget = self.selected_module = None
        self.window = MainWindow(self.select_module)
        self.layout = LayoutManager(self)
        self._install(platform)
        self.module = self.load_module(module_file)

    def _install(self, platform):
        dialog = widgets.AnsweredFileDialog if platform == "offscreen" else widgets.QFileDialog
        sys.modules["qt"] = pythonqt.qt_module(QUiLoader=widgets.QUiLoader, QFileDialog=dialog)
        for name, module in scripted.modules().items():
            sys.modules[module.__name__] = module
            setattr(slicer, name, module)
        slicer.mrmlScene = self.scene
        slicer.qSlicerScriptedLoadableModuleWidget = qSlicerScriptedLoadableModuleWidget
        slicer.dicomDatabase = SimpleNamespace(fileForInstance=lambda uid: str(self.dicom_files.get(uid, "")))
        slicer.modules = SimpleNamespace(
            **{
                name.lower(): SimpleNamespace(logic=lambda logic=logic: logic)
                for name, logic in self.core.logics.items()
            }
        )
        slicer.modules.sequences.showSequenceBrowser = lambda browser: browser.IsA(
            "vtkMRMLSequenceBrowserNode"
        )
        editor = qSlicerScriptedLoadableModuleWidget(SimpleNamespace(editor=self.editor))
        slicer.modules.segmenteditor = SimpleNamespace(widgetRepresentation=lambda: editor)
        manager = SimpleNamespace(module=lambda name: getattr(slicer.modules, name.lower(), None))
        slicer.app = SimpleNamespace(
            applicationLogic=lambda: self.core.application_logic,
            moduleManager=lambda: manager,
            topLevelWidgets=lambda: (pythonqt.wrap(self.window),),
            layoutManager=lambda: self.layout,
            startupEnvironment=lambda: pythonqt.wrap(QtCore.QProcessEnvironment.systemEnvironment()),
            userSettings=lambda: pythonqt.wrap(self.settings),
            processEvents=self.qt_application.processEvents,
            clipboard=lambda: pythonqt.wrap(self.qt_application.clipboard()),
            majorVersion=5,
            minorVersion=12,
            temporaryPath=str(self.folder),
        )

    def load_module(self, path):
        """As Slicer's module factory does it: the folder joins the path, and the file is run by location."""
        sys.path.append(str(path.parent))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.parent = parent = ScriptedModule()
        parent.name, parent.path = path.stem, str(path)
        parent.widgetRepresentation = lambda: qSlicerScriptedLoadableModuleWidget(self._widget())
        setattr(slicer.modules, path.stem.lower(), parent)
        getattr(module, path.stem)(parent)
        return module

    def logic(self):
        return self.module.ProstateSegmentationLogic()

    def _widget(self):
        if not self.widget:
            self.frame = QtWidgets.QWidget()
            QtWidgets.QVBoxLayout(self.frame).setContentsMargins(0, 0, 0, 0)
            self.widget = self.module.ProstateSegmentationWidget(pythonqt.wrap(self.frame))
            self.widget.setup()
        return self.widget

    def select_module(self, name):
        if name == self.selected_module:
            return
        if self.selected_module == self.parent.name:
            self.widget.exit()
        self.selected_module = name
        if name == self.parent.name:
            self._widget().enter()

    def open_panel(self):
        """Switch to the module, and give its widget."""
        self.select_module(self.parent.name)
        if not self.frame.parent():
            self.frame.show()
        return self.widget

    def close_panel(self):
        """Unload the widget, as quitting does."""
        self.select_module("Data")
        if self.widget:
            self.widget.cleanup()
            self.frame.close()
            self.widget = None

    def wait(self, condition, seconds=120):
        """Run the event loop until the condition holds."""
        end = time.monotonic() + seconds
        while True:
            self.qt_application.processEvents()
            if pythonqt.swallowed:
                raise pythonqt.swallowed.pop()
            if condition():
                return
            assert time.monotonic() < end, "timed out"
            time.sleep(0.005)

    def save_scene(self, path):
        assert self.scene.WriteToMRB(str(path))

    def load_scene(self, path, clear=True):
        assert self.scene.ReadFromMRB(str(path), clear)
