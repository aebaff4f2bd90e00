"""Scores: a segmentation against a reference, an image against its original, a cohort's mean."""

from .agreement import Overlap, hausdorff95_mm, overlap, overlap_by_class
from .fidelity import mse, psnr
from .intervals import Interval, t_interval

__all__ = [
    "Interval",
    "Overlap",
    "hausdorff95_mm",
    "mse",
    "overlap",
    "overlap_by_class",
    "psnr",
    "t_interval",
]
