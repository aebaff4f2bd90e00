"""Choosing a method by name, and refusing the options that are not its own."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import partial
from inspect import signature
from typing import Any, ClassVar, Self

from grisea.errors import InputError

MODEL = "model"  # the default method of every job
SWITCH = {"": True}.__getitem__  # reads an option that has no value


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that are None or switched off."""
    return {name: v for name, v in options.items() if v is not None and v is not False}


def check_choice(option: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise InputError(f"{_flag(option)} takes one of {', '.join(names)}, not {name!r}.")


def check_options(method: str, options: Mapping[str, Any], own: Collection[str]) -> None:
    for name in given(options):
        if name not in own:
            raise InputError(
                f"{_flag(name)} does not apply to the method {method}. "
                "Leave it out, or choose another method."
            )


@dataclass(frozen=True)
class Choice:
    """A method by name. Its other fields are options, and one that is not its own is refused."""

    name: str = MODEL
    OWN: ClassVar[Mapping[str, Collection[str]]]  # each method's options
    TYPED: ClassVar[Mapping[str, Callable[[str], Any]]]  # how each is read from text
    EXAMPLE: ClassVar[str]

    def __post_init__(self) -> None:
        check_choice("method", self.name, self.OWN)
        check_options(self.name, self.options, self.OWN[self.name])

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a name with options joined to it, as in "kmeans+per-slice+strip=bet"."""
        name, *items = text.strip().split("+")
        options = {}
        for item in items:
            key, _, value = item.replace("-", "_").partition("=")
            try:
                options[key] = cls.TYPED[key](value)
            except (KeyError, ValueError):
                raise InputError(
                    f"Cannot read {item!r} in {text!r}. Write a method as in {cls.EXAMPLE}."
                ) from None
        return cls(name, **options)

    @property
    def options(self) -> dict[str, Any]:
        return given({each.name: getattr(self, each.name) for each in fields(self)[1:]})


def bound(method: str, function: Callable[..., Any], options: Mapping[str, Any]) -> partial[Any]:
    """The function with the given options, each of which must be a parameter of it."""
    check_options(method, options, signature(function).parameters)
    return partial(function, **given(options))


def _flag(option: str) -> str:
    return ("--" if option[1:] else "-") + option.replace("_", "-")
