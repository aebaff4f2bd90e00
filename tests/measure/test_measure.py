import math
from dataclasses import astuple

import numpy as np
import pytest

from grisea import InputError
from grisea.measure import hausdorff95_mm, mse, overlap, overlap_by_class, psnr, t_interval


def test_overlap_worked_by_hand():
    scores = overlap([0, 0, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 0, 0, 0], voxel_mm=2)
    assert astuple(scores) == pytest.approx((6 / 11, 3 / 5, 3 / 6, 20, 5.9))


def test_finding_nothing_scores_zero_and_has_no_distance():
    scores = overlap([0, 0], [0, 1])
    assert astuple(scores) == pytest.approx((0, 0, math.nan, -100, math.nan), nan_ok=True)


def test_a_class_that_the_reference_lacks_is_left_out():
    result, reference = [1, 2, 7, 3], [2, 3, 3, 0]
    classes = {"GM": (1, 2), "WM": ([2, 7], 3), "CSF": (3, 1)}
    scores = overlap_by_class(result, reference, classes=classes)
    assert {name: score.dice for name, score in scores.items()} == {"GM": 1, "WM": 1}
    assert list(overlap_by_class(result, reference)) == [2, 3]


@pytest.mark.parametrize(("axis", "expected_mm"), [(0, 1), (1, 2), (2, 6)])
def test_hausdorff_is_in_millimeters(axis, expected_mm):
    cube = np.pad(np.ones((8, 8, 8), bool), 3)
    assert hausdorff95_mm(cube, np.roll(cube, 2, axis), (0.5, 1, 3)) == expected_mm


def test_hausdorff_ignores_a_speck_and_is_symmetric():
    cube = np.pad(np.ones((8, 8, 8), bool), 6)
    speckled = cube.copy()
    speckled[0, 0, 0] = True
    assert hausdorff95_mm(speckled, cube) == 0
    speckled[0] = True
    assert hausdorff95_mm(speckled, cube) == hausdorff95_mm(cube, speckled) > 6


def test_a_single_slice_is_scored_by_its_outline():
    large, small = np.pad(np.ones((60, 60)), 1), np.pad(np.ones((58, 60)), ((1, 3), (1, 1)))
    assert hausdorff95_mm(large[:, None], small[:, None], (1, 5, 1)) == 2


# Valdés Hernández, Wardlaw and Murphy (2010): Table 1's CSF column and Table 2's WM column.
KMEANS_CSF = [0.72, 0.71, 0.73, 0.72, 0.72, 0.73, 0.81, 0.73, 0.74, 0.78, 0.77, 0.7]
MVQ_WM = [None, None, None, 0.84, 0.89, 0.76, 0.75, 0.88, 0.89, 0.6, 0.84, 0.86]


@pytest.mark.parametrize(
    ("values", "expected"), [(KMEANS_CSF, (0.738, 0.029, 12)), (MVQ_WM, (0.812, 0.106, 9))]
)
def test_intervals_match_the_published_tables(values, expected):
    assert astuple(t_interval(values)) == pytest.approx(expected, abs=5e-4)


def test_intervals_of_few_values():
    assert t_interval([0, 2], 0.95).half_width == pytest.approx(12.706, abs=1e-3)
    assert astuple(t_interval([3])) == pytest.approx((3, math.nan, 1), nan_ok=True)
    assert t_interval([]).count == 0


def test_psnr_uses_the_true_peak_and_does_not_wrap_integers():
    original, processed = np.uint8([0, 200]), np.uint8([20, 180])
    assert mse(original, processed) == 400
    assert psnr(original, processed) == pytest.approx(20)
    assert psnr(original, processed, peak=2000) == pytest.approx(40)
    assert psnr(original, original) == math.inf


@pytest.mark.parametrize(
    "call",
    [
        lambda: overlap([1], [1, 1]),
        lambda: overlap([1], [0]),
        lambda: overlap([1], [1], (1, 1)),
        lambda: mse([1], [1, 1]),
        lambda: psnr([0], [1]),
        lambda: t_interval([1, 2], 99),
    ],
)
def test_bad_input(call):
    with pytest.raises(InputError):
        call()
