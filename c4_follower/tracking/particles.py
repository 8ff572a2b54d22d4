"""A particle filter for one person's position and velocity on the ground."""

import math
import random
from collections.abc import Sequence

import numpy as np

from c4_follower import _loops  # type: ignore[attr-defined]

PARTICLES, MOST_PARTICLES = 256, 4096
SPEED_SIGMA = 1.0  # m/s, of someone who has just been seen
WANDER = 0.1  # m per root second: the measured point moves about on the body
OUTLIER_FLOOR = 1e-4  # of the peak likelihood, so that one wild measurement cannot empty the cloud
# Drawing fresh normal numbers would cost more than the filter, so each step takes a slice.
_NOISE = np.random.default_rng(0).standard_normal(32 * MOST_PARTICLES, np.float32)


class ParticleFilter:
    """Equally weighted columns of x, y, vx, vy, under white-noise acceleration.

    A measurement is x, y and the covariance's xx, xy, yy. `summary` is the four means, and the
    position's xx, xy, yy.
    """

    def __init__(
        self, measured: Sequence[float], chance: random.Random, count: int = PARTICLES
    ) -> None:
        self._chance, self._count = chance, min(count, MOST_PARTICLES)
        x, y, xx, xy, yy = measured
        a, b, vx, vy = _NOISE[self._slice() :][: 4 * self._count].reshape(4, -1)
        across = xy / math.sqrt(xx) * a + math.sqrt(yy - xy * xy / xx) * b
        columns = x + math.sqrt(xx) * a, y + across, SPEED_SIGMA * vx, SPEED_SIGMA * vy
        self.particles = np.array(columns, np.float32)
        self._spare, self.summary = np.empty_like(self.particles), np.empty(7)
        self.predict(0.0, 0.0)

    def predict(self, seconds: float, agility: float) -> None:
        """Move on. `agility` is how far velocity drifts in one second, in m/s."""
        _loops.predict(
            self.particles, _NOISE, self._slice(), seconds, agility, WANDER, self.summary
        )

    def update(self, measured: Sequence[float]) -> None:
        offset = self._chance.random()
        _loops.update(self.particles, *measured, OUTLIER_FLOOR, offset, self._spare, self.summary)
        self.particles, self._spare = self._spare, self.particles

    def _slice(self) -> int:
        return int(self._chance.random() * (len(_NOISE) - 4 * self._count))
