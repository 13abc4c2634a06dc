"""What the library says when it will not go on."""

from typing import Literal

Remedy = Literal["spacing", "orientation", "click"]


class Refusal(Exception):
    """Input that cannot be used. The message is one line that names the cause and the remedy.

    ``remedy`` tells an interface which of its controls mends the input, where one does.
    """

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(" ".join(message.split()))
        self.remedy = remedy
