"""The mean gland at the click, the image ignored: what any method must beat."""

from ..result import Result
from . import plane, volume
from .request import Request


def mean_gland(request: Request, method: str) -> Result:
    return plane.mean_gland(request) if method == "aam" else volume.mean_gland(request)
