"""The surface as binary STL."""

from pathlib import Path

import numpy as np

from ..arrays import unit
from ..doubts import Refusal
from ..result import Result
from ..scan import Scan

_HEADER = b"ProstateSegmentation output in mm. SPACE=LPS"  # Slicer reads the frame from the last word
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def write_stl(result: Result, scan: Scan, path: Path) -> None:
    """Outward-facing triangles in the file's LPS mm."""
    vertices, triangles = result.surface
    if not len(triangles):
        if scan.kind != "volume":
            remedy = f"a 2D {scan.kind} gives a contour, so write a labelmap"
        elif result.volume_ml is None:
            remedy = "one slice gives a contour, so add --stack or use --method deformable"
        else:
            remedy = "no gland was found, so click inside it"
        raise Refusal(f"There is no surface to write as STL: {remedy}.")
    corners = vertices[triangles]
    facets = np.zeros(len(corners), _FACET)
    facets["corners"] = corners
    facets["normal"] = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    path.write_bytes(_HEADER.ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())
