import os
from contextlib import closing
from functools import partial

import pytest

from grisea.child import Child, WorkerDied, tell


def test_news_comes_before_the_value_and_a_call_that_is_left_costs_the_process():
    with closing(Child()) as child:
        assert list(child.run(partial(print, "no answer"))) == [None]
        assert list(child.run(partial(tell, "half"))) == ["half", None]
        first = next(child.run(os.getpid))
        with pytest.raises(ValueError, match="invalid literal"):
            next(child.run(partial(int, "x")))
        assert next(child.run(os.getpid)) == first
        with closing(child.run(partial(tell, "half"))) as left:
            next(left)
        assert next(child.run(os.getpid)) != first
    with pytest.raises(WorkerDied):
        child.start()
