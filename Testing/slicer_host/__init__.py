"""A stand-in for the Slicer application, round Slicer's real C++ core (``slicer-core``).

The scene, nodes, logics, displayable managers and ``slicer.util`` are Slicer's own. The application
object, the scripted-module base classes, ``qt`` and three widgets are imitated here.

    from Testing.slicer_host import start
    host = start()
    segmentation, model, result = host.logic().segment(volume_node, center_ras)
"""

from functools import cache
from pathlib import Path

MODULE_FILE = Path(__file__).resolve().parents[2] / "ProstateSegmentation" / "ProstateSegmentation.py"


@cache
def start(module_file=MODULE_FILE):
    """The one host of this process, with the module. Only ``host.layout.show_window`` needs an X display."""
    from .application import Host

    return Host(Path(module_file))
