"""A closed STL surface as a mask on its scan's grid."""

import re
from pathlib import Path

from ..arrays import Array
from ..doubts import Refusal
from ..measure import volume_ml
from ..result import Surface
from ..scan import Scan

LEAST_IN_VIEW = 0.5  # a scan may clip a gland, but a label mostly outside it belongs to another scan
_SMALLEST_ML = 1.0  # the largest gland, in centimetres taken for millimetres, is a fifth of this
_TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1)}


def read_surface_label(path: Path, scan: Scan) -> Array:
    """A surface that does not state its frame is taken in whichever of LPS and RAS puts it in the image."""
    from ..shape.raster import rasterize

    if scan.kind != "volume":
        raise Refusal(
            "label-kind",
            f"The surface {path.name} cannot label a 2D {scan.kind}",
            "give a mask of the same size",
        )
    surface, enclosed_ml, stated = _read_stl(path)
    if enclosed_ml < _SMALLEST_ML:
        raise Refusal(
            "label-unit", f"The surface {path.name} encloses only {enclosed_ml:.2g} mL", "export it in mm"
        )
    masks = [
        rasterize(scan.ijk(surface.vertices * _TO_LPS[frame]), surface.triangles, scan.pixels.shape) > 0
        for frame in ([stated] if stated else _TO_LPS)
    ]
    masks = [mask for mask in masks if volume_ml(mask, scan.index_to_lps) > LEAST_IN_VIEW * enclosed_ml]
    if not masks:
        raise Refusal(
            "label-outside",
            f"The surface {path.name} lies mostly outside its image",
            "check the pair, and that it is in mm",
        )
    if len(masks) > 1:
        raise Refusal(
            "label-frame",
            f"The surface {path.name} fits its image both as LPS and as RAS",
            "save it again from Slicer, which states the frame, or give a labelmap",
        )
    return masks[0]


def _read_stl(path: Path) -> tuple[Surface, float, str | None]:
    """The surface, the volume in it, and the frame that its header states in Slicer's way."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkMassProperties
    from vtkmodules.vtkIOGeometry import vtkSTLReader

    reader = vtkSTLReader()
    reader.SetFileName(str(path))
    reader.Update()
    surface = reader.GetOutput()
    if surface.GetNumberOfPolys() < 4:
        raise Refusal("corrupt", f"The surface {path.name} is empty or damaged", "export it again")
    rims = vtkFeatureEdges()
    rims.SetInputData(surface)
    rims.ExtractAllEdgeTypesOff()
    rims.BoundaryEdgesOn()
    rims.Update()
    if rims.GetOutput().GetNumberOfLines():
        raise Refusal(
            "open-surface",
            f"The surface {path.name} has holes, so it has no inside",
            "close it, or give a labelmap",
        )
    mass = vtkMassProperties()
    mass.SetInputData(surface)
    with path.open("rb") as file:
        stated = re.search(rb"SPACE=(LPS|RAS)", file.read(200))
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    vertices = vtk_to_numpy(surface.GetPoints().GetData()).astype(float)
    return (
        Surface(vertices, triangles.copy()),
        mass.GetVolume() / 1000,
        stated[1].decode() if stated else None,
    )
