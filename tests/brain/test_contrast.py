from functools import cache

import numpy as np
import pytest
from heads import nifti, phantom, scan
from scipy import ndimage

import grisea
from grisea.brain.contrast import as_they_look, misnamed_warnings
from grisea.brain.fitting import start_head
from grisea.brain.head import assemble

TRUE = ["t1", "t2", "flair"]


@cache
def fit():
    return start_head(assemble({name: scan(name) for name in TRUE})).fit


@pytest.mark.parametrize(
    "given", [TRUE, ["t2", "t1", "flair"], ["flair", "t2", "t1"], ["t1", "flair", "t2"]]
)
def test_scans_are_named_as_they_look(given):
    names = as_they_look(fit(), given)
    assert names == TRUE
    assert len(misnamed_warnings(given, names)) == (0 if given == TRUE else 2)


def test_a_t2_given_as_t1_does_not_widen_the_lesions():
    depth = ndimage.distance_transform_edt(phantom().labels.data == 2)
    spot = ndimage.gaussian_filter(np.float32(depth > depth.max() - 1.5), 1.5)
    t2, flair = (nifti(scan(n).data * (1 + 0.7 * spot / spot.max())) for n in ("t2", "flair"))
    named, misnamed = (grisea.segment_tissue(**{n: t2}, flair=flair) for n in ("t2", "t1"))
    assert misnamed.volumes["lesion"] == named.volumes["lesion"] > 0
