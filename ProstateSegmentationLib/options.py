"""The choices that every interface offers. Free of heavy imports, for ``--help`` and Slicer's start."""

from .doubts import Refusal

METHODS = ("aam", "deformable")
PRESETS = ("default", "paper")
PLANES = ("axial", "sagittal")


def check_choices(method: str, preset: str, plane: str | None = None) -> None:
    """Refuse a method, preset or plane that does not exist."""
    choices = ("method", method, METHODS), ("preset", preset, PRESETS), ("plane", plane or "axial", PLANES)
    for what, chosen, known in choices:
        if chosen not in known:
            raise Refusal(f"unknown-{what}", f"There is no {what} {chosen!r}", f"choose {' or '.join(known)}")
