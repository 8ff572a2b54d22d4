"""The costmap's kernels equal their NumPy twins."""

import costmap_twins as twins
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_follower import _loops as follower_loops

randoms = st.integers(0, 2**31).map(np.random.default_rng)


def a_map(draw, layers):
    free = draw.uniform(0.9, 9, (31, 31)).astype(np.float32)
    things = draw.uniform(0, 2, (layers, 31, 31, 3)) * (draw.random((layers, 31, 31, 1)) < 0.04)
    return free, things.astype(np.float32)


@given(randoms)
def test_trace(draw):
    free, (things,) = a_map(draw, 1)
    things[::2] = 1.2, 0, 0  # drops from an earlier frame
    tops = draw.choice([np.nan, 0, 0.2, 0.7], 9).astype(np.float32)
    rays = draw.uniform(-5, 36, (9, 2)), tops, np.full(9, 0.8, np.float32), draw.uniform(1, 20, 9)
    arguments = *draw.uniform(5, 25, 2), *rays, draw.uniform(0, 31, (2, 2)), 6.0, 1.0, 11.0, 1.5
    expected = twins.trace(*arguments, free.copy(), things.copy())
    follower_loops.trace(*arguments, free, things)
    assert_array_equal(free, expected[0])
    assert_array_equal(things, expected[1])


@given(randoms)
def test_runs(draw):
    headings, out = draw.uniform(-3, 3, 5), np.empty((3, 5))
    arguments = *draw.uniform(5, 25, 2), headings, 1.5, 2.5, 1.0, 12.0, 1.0, 1.3, *a_map(draw, 2)
    people = draw.uniform(0, 31, (2, 2))
    view = *draw.uniform(-1, 2, 2), draw.uniform(0.1, 1)
    follower_loops.runs(*arguments, people, *view, np.empty((5, 2)), *out)
    assert_allclose(out, twins.runs(*arguments, people, view), atol=1e-9)
