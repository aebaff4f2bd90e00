"""Libraries that are too large for the core install."""

from importlib import import_module
from typing import Any

from grisea.errors import InputError


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}. Install it with: pip install 'grisea[{extra}]'"
        ) from error
