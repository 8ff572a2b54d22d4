"""One person over time."""

import math
from dataclasses import dataclass

from c4_core.arrays import Array
from c4_follower.tracking.measurements import Measurement
from c4_follower.tracking.particles import ParticleFilter

WEAK_SCORE = 0.3  # a detection under this keeps a track, but is no evidence of a person


@dataclass(eq=False)
class Track:
    filter: ParticleFilter
    first: Measurement
    last: Measurement
    looks: Array  # as last seen
    memory: Array  # the running mean of its looks
    seen: float  # stamp of the last measurement of either kind
    detected: float
    id: int = 0  # given once it is confirmed
    evidence: float = 0.0
    walked: bool = False
    overlapped: bool = False

    def correct(self, measurement: Measurement, looks: Array, stamp: float) -> None:
        self.filter.update(measurement.place)
        self.last, self.looks, self.seen = measurement, looks, stamp
        if measurement.score:
            self.detected = stamp
            self.evidence += max(measurement.score - WEAK_SCORE, 0)
        moved = math.dist(measurement.place[:2], self.first.place[:2])
        self.walked |= moved > 0.5 + 2 * self.first.sigma
