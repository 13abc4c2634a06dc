"""Do the users' jobs with a real mouse, on a private X display, in the test host or in an installed Slicer.

python -m Testing.slicer.walkthrough --slicer ~/Slicer-5.12.3-linux-amd64/Slicer
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from Testing.slicer_host import MODULE_FILE, start
from Testing.slicer_host.display import virtual_display

WALKS = ("self_test", "volume", "frame", "two_pictures", "brachytherapy", "review")
_ROOT = MODULE_FILE.parents[1]
_WINDOW = (0, 0, 1366, 900)
_LONGEST_S = 1800
# Logged when a scene closes, as the slice views' own selectors move on from one segmentation to the next.
_SLICERS_OWN = "Unable to find subject hierarchy item for segmentation node"


def run(walks, pictures, slicer_path=None):
    """The exit status of a process that has done those walks, and left its screenshots in ``pictures``."""
    inside = "in_slicer" if slicer_path else "in_host"
    code = (
        f"import sys; sys.path.insert(0, {str(_ROOT)!r}); from Testing.slicer import walkthrough; "
        f"walkthrough.{inside}({list(walks)!r}, {str(Path(pictures).absolute())!r})"
    )
    command = [sys.executable, "-c", code]
    if slicer_path:  # the user's settings are neither read nor changed
        command = [slicer_path, "--no-splash", "--disable-settings", "--ignore-slicerrc"]
        command += ["--additional-module-paths", MODULE_FILE.parent, "--python-code", code]
    with virtual_display() as environment:
        return subprocess.run(command, env=environment, timeout=_LONGEST_S).returncode


def in_host(names, pictures):
    from Testing.slicer_host.pythonqt import swallowed

    host, logged = start(), logging.Handler(logging.ERROR)
    logged.emit = lambda record: swallowed.append(logged.format(record))
    logging.getLogger().addHandler(logged)
    host.layout.show_window()
    with host.core.complaints() as complaints:
        passed = _walk(names, Path(pictures))
    host.close_panel()
    sys.exit(_status(passed, complaints + swallowed))


def in_slicer(names, pictures):
    import ctk
    import qt
    import slicer

    log, errors = slicer.app.errorLogModel(), []

    def logged(level):
        text = log.logEntryDescription(log.logEntryCount() - 1)
        if level >= ctk.ctkErrorLogLevel.Error and _SLICERS_OWN not in text:
            errors.append(text)

    def walk():
        status = 1
        try:
            assert log.connect("entryAdded(ctkErrorLogLevel::LogLevel)", logged)
            status = _status(_walk(names, Path(pictures)), errors[:])
        finally:
            slicer.util.exit(status)

    qt.QTimer.singleShot(0, walk)  # once Slicer has started


def _walk(names, pictures):
    import slicer

    from Testing.slicer import walks
    from Testing.slicer.mouse import Mouse

    window, passed = slicer.util.mainWindow(), True
    window.setGeometry(*_WINDOW)
    slicer.util.selectModule("ProstateSegmentation")
    pictures.mkdir(parents=True, exist_ok=True)
    for name in names:
        slicer.mrmlScene.Clear()
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        mouse = Mouse(pictures)
        mouse.tidy()
        with tempfile.TemporaryDirectory() as folder:
            try:
                mouse.activate(window)
                getattr(walks, name)(mouse, Path(folder))
                print(f"{name}: passed", flush=True)
            except Exception:
                print(f"{name}: FAILED\n{traceback.format_exc()}", flush=True)
                mouse.photograph(f"failed-{name}.png")
                passed = False
    return passed


def _status(passed, errors):
    for error in errors:
        print(f"In the error log: {error}", flush=True)
    return int(not passed or bool(errors))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("walks", nargs="*", metavar="WALK", help=f"of {', '.join(WALKS)}; by default all")
    parser.add_argument("--slicer", metavar="PATH", help="Slicer's launcher; without it, the test host")
    parser.add_argument("--pictures", metavar="FOLDER", help="keep the screenshots there")
    arguments = parser.parse_args()
    if unknown := set(arguments.walks) - set(WALKS):
        parser.error(f"there is no walk named {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        return run(arguments.walks or WALKS, arguments.pictures or scratch, arguments.slicer)


if __name__ == "__main__":
    sys.exit(main())
