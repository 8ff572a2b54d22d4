"""Scores a run against the simulator's truth."""

import math
from dataclasses import dataclass, field

import numpy as np

from c4_core.arrays import Array
from c4_sim.world import World

END_WITHIN_M = 3.0
WALKING_SPEED = 0.3  # m/s
SAME_PERSON_M = 0.5


@dataclass
class Score:
    """One run's score. It succeeds if it ends near the target, with no contact or wrong person."""

    robot_radius: float
    follow_distance: float
    max_speed: float
    frame_period_s: float
    contacts: int = 0
    wrong_person_s: float = 0.0
    on_target: bool = False
    _touching: bool = False
    _distance_errors: list[float] = field(default_factory=list)

    def add(self, world: World, believed: Array) -> None:
        """Score one frame. `believed` has a row, in the base frame, if the robot has a target."""
        touching = world.touches(self.robot_radius)
        if touching and not self._touching:
            self.contacts += 1
        self._touching, self.on_target = touching, False
        if WALKING_SPEED < world.walkers[0].speed < self.max_speed:
            self._distance_errors.append(abs(world.distance - self.follow_distance))
        for position in world.robot.pose.apply(believed):
            gaps = [math.dist(walker.position, position) for walker in world.walkers]
            # A range error does not make it someone else, and nor does passing close by them.
            if np.argmin(gaps) != 0 and gaps[0] > SAME_PERSON_M > min(gaps):
                self.wrong_person_s += self.frame_period_s
            self.on_target = gaps[0] <= SAME_PERSON_M and world.distance <= END_WITHIN_M

    @property
    def record(self) -> dict[str, bool | float]:
        """The run's entry in the JSON of `c4 sim`."""
        errors = self._distance_errors
        return {
            "success": self.on_target and not self.contacts and not self.wrong_person_s,
            "contacts": self.contacts,
            "wrong_person_s": round(self.wrong_person_s, 2),
            "distance_error_m": round(sum(errors) / max(len(errors), 1), 3),
        }
