"""Judging a run against the rig's truth."""

import math
from dataclasses import dataclass, field

import numpy as np

from c4_pipeline.pipeline import Result
from c4_sim.world import World

RATE_HZ = 15
END_WITHIN_M = 3.0
WALKING = 0.3  # m/s
SAME_PERSON_M = 0.5


@dataclass
class Score:
    radius: float
    follow_distance: float
    max_speed: float
    contacts: int = 0
    wrong_person_s: float = 0.0
    on_target: bool = False
    _touching: bool = False
    _errors: list[float] = field(default_factory=list)

    def add(self, world: World, result: Result) -> None:
        touching = world.touches(self.radius)
        self.contacts += touching and not self._touching
        self._touching, self.on_target = touching, False
        if WALKING < world.walkers[0].speed < self.max_speed:
            self._errors.append(abs(world.distance - self.follow_distance))
        for position in result.tracks["position"][result.tracks["id"] == result.target]:
            believed = world.robot.pose.apply(position)
            gaps = [math.dist(walker.position, believed) for walker in world.walkers]
            # A range error does not make it someone else, nor does passing close by them.
            wrong = np.argmin(gaps) != 0 and gaps[0] > SAME_PERSON_M > min(gaps)
            self.wrong_person_s += bool(wrong) / RATE_HZ
            self.on_target = gaps[0] <= SAME_PERSON_M and world.distance <= END_WITHIN_M

    @property
    def record(self) -> dict[str, bool | float]:
        return {
            "success": self.on_target and not self.contacts and not self.wrong_person_s,
            "contacts": self.contacts,
            "wrong_person_s": round(self.wrong_person_s, 2),
            "distance_error_m": round(sum(self._errors) / max(len(self._errors), 1), 3),
        }
