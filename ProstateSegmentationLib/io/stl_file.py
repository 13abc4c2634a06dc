"""The surface as binary STL."""

from pathlib import Path

import numpy as np

from ..arrays import unit
from ..doubts import Refusal, Remedy
from ..result import Result
from ..scan import Scan
from .earlier import PROGRAM

_HEADER = f"{PROGRAM} output in mm. SPACE=LPS".encode()  # Slicer reads the frame from the last word
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def write_stl(result: Result, scan: Scan, path: Path) -> None:
    """Outward-facing triangles in the file's LPS mm."""
    vertices, triangles = result.surface
    if not len(triangles):
        if scan.kind != "volume":
            why, remedy = f"a 2D {scan.kind} gives a contour", "write a labelmap"
        elif result.volume_ml is None:
            why, remedy = "one slice gives a contour", "segment the whole gland, in 3D or as a stack"
        else:
            why, remedy = "no gland was found", Remedy.CLICK
        raise Refusal("no-surface", f"There is no surface to write as STL, since {why}", remedy)
    corners = vertices[triangles]
    facets = np.zeros(len(corners), _FACET)
    facets["corners"] = corners
    facets["normal"] = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    path.write_bytes(_HEADER.ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())
