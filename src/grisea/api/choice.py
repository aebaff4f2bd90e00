"""Choosing a method by name, and refusing the options that are not its own."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from inspect import signature
from typing import Any

from grisea.errors import InputError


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


def parsed(
    text: str, typed: Mapping[str, Callable[[str], Any]], example: str
) -> tuple[str, dict[str, Any]]:
    """A name with options joined to it, as in "kmeans+strip=bet". `typed` reads each value."""
    name, *items = text.strip().split("+")
    options = {}
    for item in items:
        key, _, value = item.replace("-", "_").partition("=")
        try:
            options[key] = typed[key](value)
        except (KeyError, ValueError):
            raise InputError(
                f"Cannot read {item!r} in {text!r}. Write a method as in {example}."
            ) from None
    return name, options


def bound(method: str, function: Callable[..., Any], options: Mapping[str, Any]) -> partial[Any]:
    """The function with the given options, each of which must be a parameter of it."""
    check_options(method, options, signature(function).parameters)
    return partial(function, **given(options))


def _flag(option: str) -> str:
    return ("--" if option[1:] else "-") + option.replace("_", "-")
