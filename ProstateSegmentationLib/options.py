"""The choices that every interface offers. Free of heavy imports, for ``--help`` and Slicer's start."""

from .doubts import Refusal

METHODS = ("aam", "deformable")
PRESETS = ("default", "paper")


def check_choices(method: str, preset: str) -> None:
    """Refuse a method or preset that does not exist."""
    for what, chosen, known in (("method", method, METHODS), ("preset", preset, PRESETS)):
        if chosen not in known:
            raise Refusal(f"There is no {what} {chosen!r}: choose {' or '.join(known)}.")
