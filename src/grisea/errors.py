"""What grisea says when an input is unusable, or a result doubtful."""

from dataclasses import dataclass


class InputError(ValueError):
    """An input cannot be used. The message names the file, the cause and the remedy."""


@dataclass(frozen=True)
class Notice:
    """A named warning: the result stands, but deserves a look."""

    name: str
    message: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"
