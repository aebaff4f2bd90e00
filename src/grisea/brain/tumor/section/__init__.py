"""The default tumour method for one slice, in any plane."""

from .find import brain_in_slice, find_in_slice

__all__ = ["brain_in_slice", "find_in_slice"]
