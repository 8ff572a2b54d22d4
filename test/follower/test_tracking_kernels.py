"""The kernels of the stereo and follower stages equal their twins. They have one build."""

import random

import numpy as np
import pytest
import tracking_twins as twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.rows import APPEARANCE
from c4_follower import _loops as follower_loops
from c4_follower.reid import descriptor
from c4_follower.tracking.particles import OUTLIER_FLOOR, ParticleFilter

randoms = st.integers(0, 2**31).map(np.random.default_rng)


@given(randoms)
def test_appearance_distances(draw):
    looks = draw.normal(0, 0.3, (7, 2 * APPEARANCE)).astype(np.float32)[:, ::2]
    looks[(draw.random((7, 7)) < 0.35).repeat(4, axis=1)[:, :APPEARANCE]] = np.nan
    expected = [[twins.appearance_distance(a, b) for b in looks[3:]] for a in looks[:3]]
    assert_allclose(descriptor.distances(looks[:3], looks[3:]), expected, rtol=1e-3)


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
