"""The supervisor under random sequences of controls, sensor faults and clock jumps.

The model keeps its own account of the true time and of what was really sent, and moves a base.
"""

import math
import random
from collections import Counter

import pytest
from stand import AHEAD, OPEN, scan_of

from c4_follower.states import MOVING
from c4_pipeline import Command, Instant, Pipeline, Pose, Reason, Result
from c4_pipeline.health.camera_check import CameraCheck, Change
from c4_stereo.scene import Scene

TICK_S, TICKS_PER_FRAME, TICKS = 1 / 30, 2, 1500
FAULTS = (
    "camera dead",
    "image frozen",
    "depth frozen",
    "lag",
    "odometry dead",
    "scan dead",
    "joy dead",
)
CONTROLS = "enable", "enable", "enable", "disable", "reset", "clear_map", "select"


class Model:
    def __init__(self, rng):
        self.rng, self.simulated = rng, rng.random() < 0.3
        self.has_odometry, self.has_scan, self.has_joy = (rng.random() < p for p in (0.7, 0.4, 0.3))
        self.autostart = rng.random() < 0.3
        self.pipeline = Pipeline(
            ["follower"], autostart=self.autostart, joy_button=0 if self.has_joy else -1
        )
        self.time_s, self.real_s, self.clock_offset_s = 0.0, 0.0, 1e5
        self.camera_offset_s = rng.choice([0, 0, -7e4, 40])
        self.speed = rng.choice([0.1, 1, 3]) if self.simulated else 1
        self.faults, self.enabled, self.lag_s = set(), False, 0.0
        self.last = dict.fromkeys(["frame", "odometry", "scan", "joy"], -math.inf)
        self.last_lag_s, self.driven_frozen_s = 0.0, {}
        self.frames, self.pose, self.held = 0, Pose(), Command()  # the base keeps its last command

    def disturb(self):
        rng, luck = self.rng, self.rng.random()
        if luck < 0.02:
            control = rng.choice(CONTROLS)
            getattr(self.pipeline, control)(*[1] * (control == "select"))
            if control in ("enable", "disable"):
                self.enabled, self.autostart = control == "enable", False
        elif luck < 0.032 and self.frames > 3:
            self.faults.add(rng.choice(FAULTS))
        elif luck < 0.05 and self.faults:
            self.faults.remove(rng.choice(sorted(self.faults)))
        elif 0.05 <= luck < 0.054:
            self.clock_offset_s += rng.choice([3600, 12, -12, -3600])
        elif 0.054 <= luck < 0.056:
            self.pose = self.pose @ Pose(rng.uniform(-9, 9), 1, rng.uniform(-3, 3))

    def sense(self, stamp):
        if self.has_odometry and "odometry dead" not in self.faults:
            self.pipeline.add_odometry(stamp, self.pose)
            self.last["odometry"] = self.time_s
        if self.has_scan and "scan dead" not in self.faults:
            self.pipeline.add_scan(scan_of(stamp, 9.0))
            self.last["scan"] = self.time_s
        if "joy dead" not in self.faults:
            self.pipeline.set_deadman(True)
            self.last["joy"] = self.time_s

    def frame(self, stamp, now):
        changes = [Change.NOISE, Change.NOISE]
        for index, name in enumerate(["image", "depth"]):
            if f"{name} frozen" in self.faults:
                changes[index] = Change.IDENTICAL
                self.driven_frozen_s.setdefault(name, 0.0)
            else:
                self.driven_frozen_s.pop(name, None)
        stamp_ns = round((stamp + self.camera_offset_s - self.lag_s) * 1e9)
        result = Result(stamp_ns, scene=Scene(True, obstacles=OPEN), tracks=AHEAD)
        result.camera_check = CameraCheck(*changes)
        self.enabled, self.autostart = self.enabled or self.autostart, False
        self.last["frame"], self.last_lag_s, self.frames = self.time_s, self.lag_s, self.frames + 1
        return self.pipeline.run(result, now).decision

    def step(self, tick):
        self.time_s, self.real_s = self.time_s + TICK_S, self.real_s + TICK_S / self.speed
        self.disturb()
        self.lag_s = self.lag_s + 0.2 * TICK_S if "lag" in self.faults else 0.0
        stamp = self.time_s + self.clock_offset_s
        self.sense(stamp)
        now = Instant(stamp, self.real_s, self.simulated)
        if tick % TICKS_PER_FRAME == 0 and "camera dead" not in self.faults:
            decision = self.frame(stamp, now)
        else:
            decision = self.pipeline.tick(now)
        if decision and decision.send_velocity:
            self.held = decision.command
        self.pose = self.pose @ Pose(self.held.linear * TICK_S, 0, self.held.angular * TICK_S)
        return decision

    def check(self, decision):
        if decision and decision.state not in MOVING:
            assert (decision.command.linear, decision.command.angular) == (0, 0)
            assert decision.reason is not Reason.TARGET_IN_SIGHT
        if not (self.held.linear or self.held.angular):
            return
        # So every stop has reached the base as a zero.
        assert self.pipeline.decision.may_move
        assert self.enabled
        slack_s = 2.01 * TICK_S  # a clock jump can hide one tick
        assert self.time_s - self.last["frame"] <= 0.24 + slack_s
        assert self.last_lag_s <= 0.24 + slack_s
        assert not self.has_joy or self.time_s - self.last["joy"] <= 0.3 + slack_s
        assert not self.has_odometry or self.time_s - self.last["odometry"] <= 0.5 + slack_s
        assert not self.has_scan or self.time_s - self.last["scan"] <= 0.5 + slack_s
        for name in self.driven_frozen_s:
            self.driven_frozen_s[name] += TICK_S
            assert self.driven_frozen_s[name] <= 0.5


def run(seed):
    model, reasons = Model(random.Random(seed)), Counter()
    for tick in range(TICKS):
        model.check(decision := model.step(tick))
        reasons.update([decision.reason] if decision else [])
    return reasons


@pytest.mark.parametrize("first_seed", [0, 20, 40])
def test_no_motion_unasked_or_on_stale_or_frozen_input_and_a_zero_after_every_stop(first_seed):
    reasons = sum((run(seed) for seed in range(first_seed, first_seed + 20)), Counter())
    assert reasons[Reason.TARGET_IN_SIGHT] > 0.1 * sum(reasons.values())
    tried = "frame_timeout frames_late image_frozen depth_frozen odometry_timeout odometry_jump"
    assert set(f"{tried} scan_timeout deadman_released not_enabled".split()) <= set(reasons)
