"""A track: what is known of one person over time."""

import math
import random

from c4_core.arrays import Array
from c4_follower.tracking.measurements import Measurement
from c4_follower.tracking.particles import ParticleFilter

WEAK_SCORE = 0.3  # a detection under this keeps a track, but is no evidence of a person
# Two measurements show real movement once they are this far apart, plus so many range sigmas.
MOVEMENT_M, MOVEMENT_SIGMAS = 0.5, 2


class Track:
    """One person's filter, appearance and history. It is tentative until it is confirmed."""

    id: int  # only a confirmed track has one

    def __init__(
        self, measurement: Measurement, descriptor: Array, stamp: float, rng: random.Random
    ) -> None:
        """Starts from one detection."""
        self.filter = ParticleFilter(measurement.position, measurement.covariance, rng)
        self.first = self.last = measurement
        self.descriptor = descriptor  # as last seen
        self.mean_descriptor = descriptor  # a running mean, over frames with no overlap
        self.last_seen = stamp  # by the detector or by depth
        self.last_verified = stamp  # when there was last a reason to take it for a person
        self.frames_since_seen = 0
        self.evidence = measurement.score - WEAK_SCORE
        self.confirmed = False
        self.has_walked = False
        self.overlapped = False

    @property
    def visible(self) -> bool:
        """Whether it has a measurement in the current frame."""
        return self.frames_since_seen == 0

    def confirm(self, track_id: int) -> None:
        self.id, self.confirmed = track_id, True

    def correct(self, measurement: Measurement, descriptor: Array, stamp: float) -> None:
        """Takes in this frame's measurement."""
        self.filter.update(measurement.position, measurement.covariance)
        self.last, self.descriptor = measurement, descriptor
        self.last_seen, self.frames_since_seen = stamp, 0
        if measurement.detected:
            self.last_verified = stamp
            self.evidence += max(measurement.score - WEAK_SCORE, 0)
        if not self.has_walked:
            moved_m = math.dist(measurement.position, self.first.position)
            self.has_walked = moved_m > noise_radius_m(self.first)


def noise_radius_m(measurement: Measurement) -> float:
    """How far from this measurement another may lie although the person has not moved."""
    return MOVEMENT_M + MOVEMENT_SIGMAS * measurement.range_sigma_m
