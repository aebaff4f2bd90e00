"""The default tumour method for one slice, in any plane."""

from .find import find_in_slice

__all__ = ["find_in_slice"]
