import threading
import time

import numpy as np
import pytest

from grisea.parallel import each, in_blocks, in_columns, together, using_threads


def test_blocks_cover_the_range_in_order():
    with using_threads(3):
        assert in_blocks(lambda start, stop: (start, stop), 7, 3) == [(0, 3), (3, 6), (6, 7)]


def test_one_thread_stays_on_the_callers():
    with using_threads(1):
        assert set(each(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_nested_work_does_not_deadlock():
    with using_threads(2):
        assert each(lambda n: sum(each(abs, range(n))), range(5)) == [0, 0, 1, 3, 6]


def test_a_failure_waits_for_the_rest():
    done = []

    def work(item):
        if item == 0:
            raise KeyError
        time.sleep(0.05)
        done.append(item)

    with using_threads(2), pytest.raises(KeyError):
        each(work, range(2))
    assert done == [1]


def test_the_first_failure_is_raised_whichever_comes_sooner():
    def late():
        time.sleep(0.05)
        raise KeyError

    with using_threads(2), pytest.raises(KeyError):
        together(late, lambda: [][0])


def test_the_first_call_gets_the_thread_that_the_second_leaves():
    both = threading.Barrier(2, timeout=30)
    with using_threads(2):
        arrivals, _ = together(lambda: each(lambda _: both.wait(), range(2)), int)
    assert sorted(arrivals) == [0, 1]


def test_columns_come_back_in_place():
    table = np.arange(100_000).reshape(2, -1)
    np.testing.assert_array_equal(in_columns(np.add, table, table[::-1]), table + table[::-1])
