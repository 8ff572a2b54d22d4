"""A particle filter for one person's position and velocity on the ground."""

import math
import random
from typing import NamedTuple

import numpy as np

from c4_core.pose import Point
from c4_follower import _loops  # type: ignore[attr-defined]

PARTICLES = 256
STATE_SIZE = 4  # x, y, vx and vy
INITIAL_SPEED_SIGMA = 1.0  # m/s, of someone who has just been seen
POSITION_NOISE = 0.1  # m per root second: the measured point moves about on the body
# This share of the peak is added to each likelihood, so that one wild measurement changes little.
OUTLIER_LIKELIHOOD = 1e-4
# Drawing fresh normal numbers would cost more than the filter, so each step takes a random slice.
_NORMALS = np.random.default_rng(0).standard_normal(32 * _loops.MAX_PARTICLES, np.float32)


class Covariance(NamedTuple):
    """The covariance of a position on the ground, in square metres."""

    xx: float
    xy: float
    yy: float


class Estimate(NamedTuple):
    """A filter's mean position and velocity, and the covariance of that position."""

    x: float
    y: float
    vx: float
    vy: float
    xx: float
    xy: float
    yy: float


class ParticleFilter:
    """A bootstrap filter with constant velocity and white-noise acceleration.

    `particles` has rows of x, y, vx and vy. Every update resamples, so their weights are equal.
    """

    estimate: Estimate

    def __init__(
        self, position: Point, covariance: Covariance, rng: random.Random, count: int = PARTICLES
    ) -> None:
        """Starts from one measurement."""
        self._rng = rng
        self._count = min(count, _loops.MAX_PARTICLES)
        start = self._random_start()
        normals = _NORMALS[start : start + STATE_SIZE * self._count].reshape(STATE_SIZE, -1)
        # The covariance's Cholesky factor turns standard normals into errors of position.
        xx, xy, yy = covariance
        x_errors = math.sqrt(xx) * normals[0]
        y_errors = xy / math.sqrt(xx) * normals[0] + math.sqrt(yy - xy * xy / xx) * normals[1]
        x, y = position
        velocities = INITIAL_SPEED_SIGMA * normals[2:]
        self.particles = np.array([x + x_errors, y + y_errors, *velocities], np.float32)
        self._spare = np.empty_like(self.particles)
        self.predict(0.0, 0.0)  # which gives the first estimate

    def predict(self, elapsed_s: float, process_noise: float) -> None:
        """Moves the particles on. `process_noise` is how far velocity drifts in a second (m/s)."""
        moments = _loops.predict_particles(
            self.particles, _NORMALS, self._random_start(), elapsed_s, process_noise, POSITION_NOISE
        )
        self.estimate = Estimate._make(moments)

    def update(self, position: Point, covariance: Covariance) -> None:
        """Weighs the particles by a measurement, and resamples them."""
        offset = self._rng.random()
        moments = _loops.resample_particles(
            self.particles, *position, *covariance, OUTLIER_LIKELIHOOD, offset, self._spare
        )
        self.particles, self._spare = self._spare, self.particles
        self.estimate = Estimate._make(moments)

    def _random_start(self) -> int:
        """Where in `_NORMALS` to take the next slice."""
        return int(self._rng.random() * (len(_NORMALS) - STATE_SIZE * self._count))
