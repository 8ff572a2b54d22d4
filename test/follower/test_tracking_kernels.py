"""The particle and descriptor kernels equal their NumPy twins."""

import random

import numpy as np
import pytest
import tracking_twins as twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.rows import APPEARANCE
from c4_follower import _loops
from c4_follower.reid.descriptor import distances
from c4_follower.tracking.particles import OUTLIER_LIKELIHOOD, Covariance, ParticleFilter

rngs = st.integers(0, 2**31).map(np.random.default_rng)


@given(rngs)
def test_descriptor_distances(rng):
    descriptors = rng.normal(0, 0.3, (7, 2 * APPEARANCE)).astype(np.float32)[:, ::2]
    descriptors[(rng.random((7, 7)) < 0.35).repeat(4, axis=1)[:, :APPEARANCE]] = np.nan
    first, second = descriptors[:3], descriptors[3:]
    expected = [[twins.descriptor_distance(a, b) for b in second] for a in first]
    assert_allclose(distances(first, second), expected, rtol=1e-3)


@given(rngs, st.integers(1, 301))
def test_predict_particles(rng, count):
    particles = rng.standard_normal((4, count), np.float32)
    normals = rng.standard_normal(2000, np.float32)
    expected = twins.predict_particles(particles, normals[7:], 0.2, 1.3, 0.1)
    moments = _loops.predict_particles(particles, normals, 7, 0.2, 1.3, 0.1)
    assert_allclose(particles, expected, atol=1e-5)
    (xx, xy), (_, yy) = np.cov(expected[:2], bias=True)
    assert_allclose(moments, [*expected.mean(axis=1), xx, xy, yy], atol=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 301))
def test_update_resamples_as_filterpy_does(monkeypatch, seed, count):
    resampling = pytest.importorskip("filterpy.monte_carlo.resampling")
    rng, twin_rng = random.Random(seed), random.Random()
    ours = ParticleFilter((0, 0), Covariance(0.3, 0.1, 0.2), rng, count)
    before = ours.particles.astype(float)
    twin_rng.setstate(rng.getstate())
    monkeypatch.setattr(resampling, "random", twin_rng.random)
    errors = before[:2].T - (0.2, -0.1)
    weights = np.exp(-(errors @ np.linalg.inv([[0.1, 0.02], [0.02, 0.05]]) * errors).sum(1) / 2)
    weights += OUTLIER_LIKELIHOOD
    ours.update((0.2, -0.1), Covariance(0.1, 0.02, 0.05))
    assert_array_equal(
        ours.particles, before[:, resampling.systematic_resample(weights / weights.sum())]
    )
