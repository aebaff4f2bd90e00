"""Brain and spinal cord MRI segmentation in seconds, with no training data."""

import lazy_loader

__version__ = "0.3.0"

# The public names are in __init__.pyi. They load on first use, so `grisea --help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
