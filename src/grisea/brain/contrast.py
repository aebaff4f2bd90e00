"""Which sequence each scan looks like, whatever it was given as.

Intensities are read where the warped atlas expects each tissue, since a mixture's sources can
stray in a sick brain.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from grisea.brain.atlas import VENTRICLE_FLOOR, Tissue
from grisea.brain.classify import CSF, GM, KINDS, OUT, WM
from grisea.errors import Notice
from grisea.image import Array
from grisea.model.fit import Fit

T1S = ("t1", "t1c")
TITLES = {"t1": "T1", "t1c": "contrast T1", "t2": "T2", "pd": "PD", "flair": "FLAIR"}
MIN_POINTS = 20
WHITE_OVER_GRAY = (0.6, 1.8)  # in any sequence
# Where CSF is expected, as shares of the brighter tissue: a quarter is above the first on a T2,
# and a tenth is below the second on a T1 or a FLAIR, whose bright quarter stays under the third.
BRIGHT_FLUID, DARK_FLUID, NO_FLUID = 1.15, 0.82, 1.06
# White matter can outshine cortex on a FLAIR too, but there the ventricles' lining outshines both.
# That "glow" is 0.02 to 0.4 on a FLAIR and -0.5 to 0.05 on a T1. So it takes this much to rename
# one scan, and this difference to exchange two.
PLAIN_GLOW, SWAPPED_GLOW = 0.14, 0.05


@dataclass(frozen=True)
class Look:
    fluid: tuple[float, float]  # its dark tenth and its bright quarter
    glow: float

    @classmethod
    def of(cls, values: Array, zones: Array) -> "Look | None":
        """None if too little of a tissue is seen, or if fluid lies in white matter's place."""
        gray, white, fluid, lining = (values[zone & ~np.isnan(values)] for zone in zones)
        if min(len(gray), len(white), len(fluid)) < MIN_POINTS:
            return None
        gray, white = np.median(gray) + 1e-6, np.median(white)
        if not WHITE_OVER_GRAY[0] < white / gray < WHITE_OVER_GRAY[1]:
            return None
        tissue = max(gray, white)
        rim = np.percentile(lining, 90) / tissue if len(lining) >= MIN_POINTS else 1
        dark, bright = np.percentile(fluid, [10, 75]) / tissue
        return cls((dark, bright), max(rim, 1) - white / gray)

    def name(self, given: str) -> str:
        dark, bright = self.fluid[0] < DARK_FLUID, self.fluid[1] > BRIGHT_FLUID
        if bright:
            return "t2" if given in (*T1S, "flair") else given
        if not dark:
            return "pd" if given == "flair" else given
        if self.fluid[1] > NO_FLUID:
            return given
        if given == "t2":
            return "flair" if self.glow > 0 else "t1"
        if given in T1S:
            return "flair" if self.glow > PLAIN_GLOW else given
        return "t1" if self.glow < -PLAIN_GLOW else given


def expected_kinds(fit: Fit) -> Array:
    """CSF, GM, WM and the outside x N: their chances by the warped atlas alone."""
    kinds = KINDS @ fit.priors
    return kinds / kinds.sum(0)


def as_they_look(fit: Fit, given: Iterable[str]) -> list[str]:
    """A name for each channel: the given one, unless the scan is plainly another sequence."""
    given, kinds = list(given), expected_kinds(fit)
    fluid = (kinds[CSF] > 0.25) & (kinds[OUT] < 0.2)
    ventricle = fit.priors[Tissue.VENTRICLE]
    white = (kinds[WM] > 0.85) & (ventricle < VENTRICLE_FLOOR / 2)  # beyond a huge one's reach
    zones = np.array([kinds[GM] > 0.6, white, fluid, ventricle > 0.08])
    looks = [Look.of(values, zones) for values in fit.corrected]
    names = [look.name(name) if look else name for name, look in zip(given, looks, strict=True)]
    glows = {
        given[c]: look.glow for c, look in enumerate(looks) if look and names[c] in (*T1S, "flair")
    }
    if "flair" in glows and (rivals := [name for name in T1S if name in glows]):
        rival = max(rivals, key=glows.__getitem__)
        if glows[rival] > max(glows["flair"] + SWAPPED_GLOW, 0):
            names[given.index("flair")], names[given.index(rival)] = rival, "flair"
    return names


def misnamed_warnings(given: Iterable[str], names: Iterable[str]) -> list[Notice]:
    message = "The scan given as {} has the contrast of a {}, and was read so. Is it one?"
    return [
        Notice("unexpected-contrast", message.format(one, TITLES[other]))
        for one, other in zip(given, names, strict=True)
        if one != other
    ]
