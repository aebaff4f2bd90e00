"""The line about which a slice is most nearly symmetric."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from grisea.filters.smooth import blur
from grisea.image import Array

STEP = 2  # the search looks at pixels this far apart
TILTS = np.radians(np.arange(-30, 31, 2.5))
DETAIL = (1.8, 8.0)  # symmetry is judged between these sizes in pixels, free of noise and shading
SYMMETRIC = 0.53  # most sagittal slices are less alike than this about any line, and others more
RADIUS = 100  # pixels around the head's center that take part
OFF_CENTER = 10  # pixels by which the line may miss the head's center


@dataclass(frozen=True, eq=False)
class Mirror:
    normal: Array
    point: Array  # in pixels
    likeness: float  # the correlation of the two sides

    def distances(self, shape: tuple[int, ...]) -> Array:
        x, y = np.ogrid[: shape[0], : shape[1]]
        return np.abs(x * self.normal[0] + y * self.normal[1] - self.point @ self.normal)

    def reflect(self, data: Array) -> Array:
        matrix = np.eye(2) - 2 * np.outer(self.normal, self.normal)
        offset = self.point - matrix @ self.point
        return ndimage.affine_transform(data, matrix, offset, order=0)


def find_mirror(data: Array, center: Array) -> Mirror | None:
    """A row convolved with itself peaks at twice the place about which it is symmetric."""
    coarse = blur(data[None], np.array([0, DETAIL[1], DETAIL[1]]))[0]
    detail = np.pad(ndimage.gaussian_filter(data, DETAIL[0], truncate=3) - coarse, 1)
    half = RADIUS // STEP
    across = STEP * np.arange(-half, half + 1, dtype=np.float32)
    along, (x, y) = across[:, None], (center + 1.5).tolist()  # past the padding, and rounded
    cos, sin = np.array([np.cos(TILTS), np.sin(TILTS)], np.float32)[..., None, None]
    rows = ((x + cos * across) - sin * along).astype(np.int32).clip(0, len(detail) - 1)
    columns = ((y + sin * across) + cos * along).astype(np.int32).clip(0, detail.shape[1] - 1)
    turned = detail.take(rows * detail.shape[1] + columns)
    length = fft.next_fast_len(4 * half + 2, real=True)
    matches = fft.irfft((fft.rfft(turned, length) ** 2).sum(1), length)
    reach = 2 * OFF_CENTER // STEP
    matches = matches[:, 2 * half - reach : 2 * half + reach + 1] / (turned**2).sum((1, 2))[:, None]
    if not matches.max() > SYMMETRIC:
        return None
    tilt, shift = np.unravel_index(matches.argmax(), matches.shape)
    normal = np.array([np.cos(TILTS[tilt]), np.sin(TILTS[tilt])])
    return Mirror(normal, center + normal * (shift - reach) * STEP / 2, float(matches.max()))
