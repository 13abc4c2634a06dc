"""One-click prostate segmentation in transrectal ultrasound.

Names are imported on first use, so that Slicer's start and ``prostate-seg --help`` do not pay for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "Doubt": "doubts",
    "Follower": "pipeline.follow",
    "Refusal": "doubts",
    "Result": "result",
    "Scan": "scan",
    "combine_views": "pipeline.views",
    "from_outline": "api",
    "read_scan": "io.read",
    "scan_from_array": "io.intake",
    "segment": "api",
    "segment_split_screen": "api",
    "track": "api",
    "write_result": "io.write",
}
__all__ = [
    "Doubt",
    "Follower",
    "Refusal",
    "Result",
    "Scan",
    "combine_views",
    "from_outline",
    "read_scan",
    "scan_from_array",
    "segment",
    "segment_split_screen",
    "track",
    "write_result",
]

if TYPE_CHECKING:
    from .api import from_outline, segment, segment_split_screen, track
    from .doubts import Doubt, Refusal
    from .io.intake import scan_from_array
    from .io.read import read_scan
    from .io.write import write_result
    from .pipeline.follow import Follower
    from .pipeline.views import combine_views
    from .result import Result
    from .scan import Scan


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
