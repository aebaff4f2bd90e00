"""Lists and pairs that are typed as one word."""

from collections.abc import Callable
from typing import TypeVar

from grisea.errors import InputError

T = TypeVar("T")


def numbers(text: str, kind: Callable[[str], T], example: str, between: str = ",") -> list[T]:
    try:
        return [kind(word) for word in text.split(between)]
    except ValueError:
        raise InputError(f"Cannot read {text!r}. Write it as in {example}.") from None


def codes(text: str | None) -> dict[str, list[int]] | None:
    if text is None:
        return None
    pairs = (item.partition("=") for item in text.split(","))
    return {name: numbers(values, int, "CSF=1,GM=2,WM=3+8", "+") for name, _, values in pairs}


def starts(texts: list[str] | None) -> dict[str, list[float]] | None:
    pairs = (text.rpartition("=") for text in texts or ())
    example = "--starts t1=30,80,110"
    return {name.lower(): numbers(values, float, example) for name, _, values in pairs} or None
