"""The file that Slicer loads at start. It imports nothing heavy until the module is used.

It and ``selftest`` must run on Python 3.9, so that an older Slicer can say which version is needed.
"""

import sys
from pathlib import Path
from typing import Any

import qt
import slicer
from ProstateSegmentationSlicer import selftest
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Installed, the library lies beside this file; in a checkout, one folder up.
_FOLDER = Path(__file__).resolve().parent
if not (_FOLDER / "ProstateSegmentationLib").is_dir() and str(_FOLDER.parent) not in sys.path:
    sys.path.append(str(_FOLDER.parent))

_OLDEST_SLICER = (5, 12)  # earlier ones lack highdicom, and their pydicom misreads valid files


def _versionFault() -> str:
    """Empty in a Slicer that is new enough."""
    running = (slicer.app.majorVersion, slicer.app.minorVersion)
    text = _(
        "Prostate Segmentation needs 3D Slicer {}.{} or later, and this is {}.{}. "
        "Get the current release from download.slicer.org."
    )
    return text.format(*_OLDEST_SLICER, *running) if running < _OLDEST_SLICER else ""


class ProstateSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Prostate Segmentation")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = ["Markups", "Segmentations", "Sequences", "Tables"]
        parent.contributors = ["The ProstateSegmentation contributors"]
        parent.helpText = _(
            "Segments and measures the prostate in transrectal ultrasound. Load a scan and click the centre "
            "of the gland. Where the outline is wrong, click on the true boundary. "
            "Research software, not a medical device."
        )
        parent.acknowledgementText = _(
            "The 3D method follows Zhan and Shen (2004), and the 2D method Ghose et al. (2011)."
        )


class ProstateSegmentationWidget(ScriptedLoadableModuleWidget):
    panel: Any = None

    def setup(self) -> None:
        super().setup()
        if fault := _versionFault():
            label = qt.QLabel(fault)
            label.wordWrap = True
            self.layout.addWidget(label)
            self.layout.addStretch(1)
            return
        from ProstateSegmentationSlicer.panel.sections import buildPanel

        self.panel = buildPanel(Path(self.resourcePath("UI")))
        self.layout.addWidget(self.panel.form)
        self.ui, self.logic = self.panel.ui, self.panel.logic
        if self.parent.isVisible():  # after Reload, Slicer does not enter the new widget
            self.enter()

    def enter(self) -> None:
        if self.panel:
            self.panel.enter()

    def exit(self) -> None:
        if self.panel:
            self.panel.exit()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.cleanup()


class ProstateSegmentationTest(ScriptedLoadableModuleTest):
    """Both methods on simulated scans: nothing is downloaded."""

    def setUp(self) -> None:
        self.assertFalse(_versionFault(), _versionFault())
        slicer.mrmlScene.Clear()

    def test_one_click_segments_a_volume(self) -> None:
        self.delayDisplay("Segmenting a simulated volume")
        selftest.checkVolume(self)

    def test_one_click_segments_a_frame(self) -> None:
        self.delayDisplay("Segmenting a simulated frame")
        selftest.checkFrame(self)


def __getattr__(name: str) -> Any:
    if name != "ProstateSegmentationLogic":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if fault := _versionFault():
        raise ImportError(fault)
    from ProstateSegmentationSlicer.logic import ProstateSegmentationLogic

    return ProstateSegmentationLogic
