"""The baseline that C4 is measured against: the same detections, and steering at the nearest."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import TRACK, rows
from c4_detector import DEFAULT_THRESHOLD
from c4_follower.navigation.controller import ControlSettings
from c4_pipeline import Command, Decision, Pipeline, Reason, Result, State

DISTANCE_GAIN, TURN_GAIN = 2.0, 2.5
HOLD_S = 0.3  # it keeps its last command over missed detections


class NearestFollower(Pipeline):
    """Replaces each frame's decision with proportional control. It is for the simulator only."""

    _last_sighting: Result | None = None

    def _run_follower(self, result: Result) -> None:
        super()._run_follower(result)  # which keeps the watchdog fed
        people, last = result.detections, self._last_sighting
        people = people[people["score"] >= DEFAULT_THRESHOLD]
        if len(people):
            self._steer_at(people[np.hypot(*people["position"].T).argmin()], result)
            self._last_sighting = result
        elif last and result.stamp - last.stamp < HOLD_S:
            result.tracks, result.decision = last.tracks, last.decision
        else:
            result.tracks, result.decision = (
                rows(TRACK),
                Decision(State.LOST, Reason.TARGET_LOST, ""),
            )

    def _steer_at(self, person: Array, result: Result) -> None:
        x, y = self.mount.base_from_camera(result.robot_pose.pan).apply(person["position"]).tolist()
        limits = self.settings(ControlSettings)
        speed = DISTANCE_GAIN * (math.hypot(x, y) - limits.follow_distance)
        turn = TURN_GAIN * math.atan2(y, x)
        command = Command(
            min(max(speed, 0.0), limits.max_speed),
            min(max(turn, -limits.max_turn_rate), limits.max_turn_rate),
        )
        result.tracks = rows(TRACK, 1, id=1, box=person["box"], position=(x, y))
        result.decision = Decision(State.FOLLOWING, Reason.TARGET_IN_SIGHT, "", command, target=1)
