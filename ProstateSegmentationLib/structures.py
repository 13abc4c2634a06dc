"""The named structures that a result holds beside the gland."""

from dataclasses import dataclass

from .arrays import Array


@dataclass(frozen=True, eq=False)
class Structure:
    """mask: uint8, on the result's grid."""

    name: str
    mask: Array
