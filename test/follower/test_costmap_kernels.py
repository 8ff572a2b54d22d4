"""The costmap's kernels equal their NumPy twins."""

import costmap_twins as twins
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_follower import _loops

rngs = st.integers(0, 2**31).map(np.random.default_rng)


def random_layers(rng, count, marked_share):
    layers = rng.uniform(0, 2, (count, 5, 31, 31)) * (rng.random((count, 1, 31, 31)) < marked_share)
    layers[:, twins.FREE_UNTIL] = rng.uniform(0.9, 9, (count, 31, 31))
    return layers.astype(np.float32)


def check_twin(name, rng, *arguments):
    (layer,) = random_layers(rng, 1, 0.3)
    layer[twins.MARKED_UNTIL, ::2], layer[twins.MARK_HEIGHT, ::2] = 1.2, 0  # drops, seen once
    expected = layer.copy()
    getattr(twins, name)(*arguments, expected)
    getattr(_loops, name)(*arguments, layer)
    assert_array_equal(layer, expected)


def random_rays(rng):
    return rng.uniform(-5, 36, (9, 2)), rng.choice([np.nan, 0, 0.2, 0.7], 9).astype(np.float32)


def random_directions(rng):
    angles, directions = rng.uniform(-3, 3, 5), np.empty((5, 2))
    _loops.unit_vectors(angles, directions)
    assert_allclose(directions, np.c_[np.cos(angles), np.sin(angles)])
    return directions


@given(rngs)
def test_raytrace_depth(rng):
    sensor = np.full(9, 0.8, np.float32), rng.uniform(1, 20, 9)
    check_twin("raytrace_depth", rng, *rng.uniform(5, 25, 2), *random_rays(rng), *sensor, 11.0)


@given(rngs)
def test_raytrace_scan(rng):
    rays = random_rays(rng)[0], rng.integers(0, 2, 9, np.uint8)
    holds = 3.0, 8.0, 0.5, np.array([1.5, 0.5, -np.inf], np.float32)
    check_twin("raytrace_scan", rng, *rng.uniform(5, 25, 2), *rays, *holds, 11.0)


@given(rngs)
def test_mark_obstacles(rng):
    check_twin("mark_obstacles", rng, *random_rays(rng), rng.uniform(0, 31, (2, 2)), 6.0, 1.0, 1.5)


@given(rngs)
def test_distances_to_obstacles(rng):
    start, out = (*rng.uniform(5, 25, 2), random_directions(rng)), np.full((2, 5), 12.0)
    rest = 12.0, random_layers(rng, 2, 0.04), 1.3, rng.uniform(0, 31, (2, 2)), 1.0
    _loops.distances_to_obstacles(*start, 1.5, 2.5, *rest, *out)
    expected = [twins.distances_to_obstacles(*start, radius, *rest) for radius in (1.5, 2.5)]
    assert_allclose(out, expected, atol=1e-9)


@given(rngs)
def test_distances_to_unknown(rng):
    free_until, out = random_layers(rng, 1, 0)[0, twins.FREE_UNTIL], np.full(5, 12.0)
    arguments = *rng.uniform(5, 25, 2), random_directions(rng), 1.5, free_until, 1.0
    camera, half_view = rng.uniform(-1, 2, 2), rng.uniform(0.1, 1)
    _loops.distances_to_unknown(*arguments, *camera, half_view, out)
    assert_allclose(out, twins.distances_to_unknown(*arguments, camera, half_view, 12.0))
