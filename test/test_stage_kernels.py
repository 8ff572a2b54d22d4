"""The kernels of the stereo and follower stages equal their twins. They have one build."""

import random

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.rows import APPEARANCE
from c4_follower import _loops as follower_loops
from c4_follower.reid import descriptor as likeness
from c4_follower.tracking.particles import OUTLIER_FLOOR, ParticleFilter
from c4_stereo import _loops as stereo_loops
from c4_stereo.appearance import describe

randoms = st.integers(0, 2**31).map(np.random.default_rng)


@given(randoms, st.integers(0, 500))
def test_polar_sums(draw, count):
    points = draw.uniform((-0.5, -4, -0.6), (5, 4, 1.2), (count, 3)).T.astype(np.float32, order="C")
    arguments = points, np.abs(points[0]), 0.01, 0.8, 0.15, 0.25, 0.5, 4e-4
    out = *np.zeros((3, 11, 7), np.float32), np.zeros(11, np.float32)
    stereo_loops.polar_sums(*arguments, *out)
    for ours, twin in zip(out, twins.polar_sums(*arguments, (11, 7)), strict=True):
        assert_allclose(ours, twin, atol=1e-6)


@given(randoms, st.booleans())
def test_describe(draw, colour):
    image = draw.integers(0, 256, (17, 46, 3), np.uint8)[:, ::2, slice(None) if colour else 0]
    arguments = (
        image,
        draw.integers(17 * 23, size=150),
        draw.uniform(0, 1.8, 150),
        draw.integers(3, size=150),
    )
    assert_allclose(
        describe(*arguments, np.ones(3))[:, :-1], twins.describe(*arguments, 3), atol=1e-4
    )


@given(randoms)
def test_appearance_distances(draw):
    looks = draw.normal(0, 0.3, (7, 2 * APPEARANCE)).astype(np.float32)[:, ::2]
    looks[(draw.random((7, 7)) < 0.35).repeat(4, axis=1)[:, :APPEARANCE]] = np.nan
    expected = [[twins.appearance_distance(a, b) for b in looks[3:]] for a in looks[:3]]
    assert_allclose(likeness.distances(looks[:3], looks[3:]), expected, rtol=1e-3)


@given(randoms, st.integers(1, 301))
def test_predict(draw, count):
    particles, noise = (
        draw.standard_normal((4, count), np.float32),
        draw.standard_normal(2000, np.float32),
    )
    expected, summary = twins.predict(particles, noise[7:], 0.2, 1.3, 0.1), np.empty(7)
    follower_loops.predict(particles, noise, 7, 0.2, 1.3, 0.1, summary)
    assert_allclose(particles, expected, atol=1e-5)
    assert_allclose(
        summary, [*expected.mean(1), *np.cov(expected[:2], bias=True).flat[[0, 1, 3]]], atol=1e-5
    )


@given(st.integers(0, 10**6), st.integers(1, 301))
def test_update_resamples_as_filterpy_does(monkeypatch, seed, count):
    resampling = pytest.importorskip("filterpy.monte_carlo.resampling")
    chance = random.Random(seed)
    ours = ParticleFilter((0, 0, 0.3, 0.1, 0.2), chance, count)
    before, twin_chance = ours.particles.astype(float), random.Random()
    twin_chance.setstate(chance.getstate())
    monkeypatch.setattr(resampling, "random", twin_chance.random)
    errors = before[:2].T - (0.2, -0.1)
    weights = np.exp(-(errors @ np.linalg.inv([[0.1, 0.02], [0.02, 0.05]]) * errors).sum(1) / 2)
    weights += OUTLIER_FLOOR
    ours.update((0.2, -0.1, 0.1, 0.02, 0.05))
    assert_array_equal(
        ours.particles, before[:, resampling.systematic_resample(weights / weights.sum())]
    )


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
