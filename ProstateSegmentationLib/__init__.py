"""One-click prostate segmentation in transrectal ultrasound.

Names are imported on first use, so that Slicer's start and ``prostate-seg --help`` do not pay for numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Refusal": "messages",
    "Result": "result",
    "Scan": "scan",
    "read_scan": "io.read",
    "segment": "api",
    "track": "api",
}
__all__ = ["Refusal", "Result", "Scan", "read_scan", "segment", "track"]

if TYPE_CHECKING:
    from .api import segment, track
    from .io.read import read_scan
    from .messages import Refusal
    from .result import Result
    from .scan import Scan


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
