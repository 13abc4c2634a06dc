"""What every trained model says of itself."""

from dataclasses import dataclass
from typing import ClassVar, Protocol


@dataclass(frozen=True)
class Card:
    """What a model is and what it has seen. It names no case and no patient."""

    name: str
    trained_on: str
    created: str
    library_version: str
    intended_use: str = "Research on transrectal ultrasound of the prostate. Not a medical device."


class Model(Protocol):
    """The root of a model's tree."""

    method: ClassVar[str]

    @property
    def card(self) -> Card: ...
