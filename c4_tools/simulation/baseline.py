"""What C4 is measured against: the same detections, and steering at the nearest."""

import math
from dataclasses import replace

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import TRACK, Command, rows
from c4_detector import DEFAULT_THRESHOLD
from c4_follower.motion import Motion
from c4_follower.states import Decision, State
from c4_pipeline.pipeline import Pipeline, Result
from c4_stereo.frame import Frame

PATIENCE_S = 0.3  # it keeps its last command over a missed detection


class NearestFollower(Pipeline):
    _last = Result(0, decision=Decision(State.WAITING, "", Command(), None))

    def step(self, frame: Frame, motion: Motion, scan: Array | None = None) -> Result:
        scene = self.scenes.find(frame, True)
        found = self.people.find(frame, scene.hypotheses)
        found = found[found["score"] >= DEFAULT_THRESHOLD]
        if not len(found):
            if frame.stamp - self._last.stamp < PATIENCE_S:
                return replace(self._last, frame=frame, scene=scene, detections=found)
            return Result(
                frame.stamp_ns, frame, scene, decision=Decision(State.LOST, "", Command(), None)
            )
        nearest = found[np.hypot(*found["position"].T).argmin()]
        x, y = self.mount.base_from_camera(motion.pan).apply(nearest["position"]).tolist()
        limits = self.follower.control
        speed = float(
            np.clip(2.0 * (math.hypot(x, y) - limits.follow_distance), 0, limits.max_speed)
        )
        turn = float(np.clip(2.5 * math.atan2(y, x), -limits.max_turn_rate, limits.max_turn_rate))
        track = rows(TRACK, 1, id=1, box=nearest["box"], position=(x, y))
        decision = Decision(State.FOLLOWING, "", Command(speed, turn), 1)
        self._last = Result(frame.stamp_ns, frame, scene, found, motion, track, decision)
        return self._last
