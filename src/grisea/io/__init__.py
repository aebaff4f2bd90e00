"""The only code that knows a file format."""

import sys
from importlib import import_module


def _import_nibabel_alone() -> None:
    """nibabel imports pydicom, which doubles its start-up, for a header extension we never read."""
    sys.modules["pydicom"] = None  # type: ignore[assignment]
    try:
        import_module("nibabel")
    finally:
        del sys.modules["pydicom"]


# On the command line only: someone else's program may want that extension.
if "grisea.cli" in sys.modules and "pydicom" not in sys.modules:
    _import_nibabel_alone()
