"""Classical clustering of N x D arrays, with optional weights.

Every method takes `points` (N x D, or N values) and `weights` (how many times each point counts)
and returns a `Clustering`. Distances are Euclidean, so give the columns comparable scales first.
"""

from .boxes import mvq
from .fuzzy import fcm
from .gaussian import gmm
from .lloyd import kmeans
from .modes import meanshift
from .result import Clustering

__all__ = ["Clustering", "fcm", "gmm", "kmeans", "meanshift", "mvq"]
