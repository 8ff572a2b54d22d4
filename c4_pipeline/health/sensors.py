"""Gathers the checks of every sensor, and reports the fault of the highest priority."""

from typing import NamedTuple

import numpy as np

from c4_core.command import Command
from c4_follower.navigation.safety import SafetySettings
from c4_follower.states import Reason
from c4_pipeline.clocks import SensorClock, Timeline
from c4_pipeline.health.camera_check import CameraCheck, RequestedChecks
from c4_pipeline.health.frame_interval import FrameInterval
from c4_pipeline.health.freeze import FreezeMonitor
from c4_pipeline.health.stuck_odometry import StuckOdometryMonitor
from c4_pipeline.robot_state import Laser, RobotState

# Odometry or a laser has ceased when it has been silent for this many of its periods, but for no
# less and no more than these times.
SILENT_PERIODS, SHORTEST_TIMEOUT_S, LONGEST_TIMEOUT_S = 3.0, 0.5, 1.5
# Scans tolerate more delay than odometry, since each is placed where it was taken.
ODOMETRY_LATE_S, SCAN_LATE_S = 0.5, 2.0
JUMP_FAULT_S = 1.0
ODOMETRY_PERIODS = 1.5  # a movement shows within so many, which allows for jitter


class Fault(NamedTuple):
    reason: Reason
    message: str


class SensorHealth:
    """Watches the camera, and the odometry and each laser from their first messages on."""

    def __init__(
        self,
        safety: SafetySettings,
        timeline: Timeline,
        camera_clock: SensorClock,
        robot_state: RobotState,
    ) -> None:
        self._safety, self._timeline, self._camera_clock, self._robot_state = (
            safety,
            timeline,
            camera_clock,
            robot_state,
        )
        self._image, self._depth = FreezeMonitor(), FreezeMonitor()
        self.stuck_odometry = StuckOdometryMonitor(safety)
        self._last_jump_s = robot_state.odometry.jumped_at_s

    @property
    def camera_frozen(self) -> bool:
        return self._image.frozen or self._depth.frozen

    @property
    def requested_checks(self) -> RequestedChecks:
        """What the camera check should measure in the next frame."""
        noise = self._image.learning_noise or self._depth.learning_noise
        return RequestedChecks(noise, self.stuck_odometry.wants_view_motion)

    def update(
        self, check: CameraCheck, seconds: float, command: Command, closed_loop: bool
    ) -> None:
        """Compare a frame's findings and any new scan with the last `seconds` of `command`."""
        odometry, pan = self._robot_state.odometry, self._robot_state.pan.newest
        newest, lag_s = odometry.history.newest, 0.0
        if newest:
            lag_s = odometry.clock.delay_s + ODOMETRY_PERIODS * odometry.update_period_s
        interval = FrameInterval(
            seconds,
            command,
            closed_loop,
            newest.pose if newest else None,
            lag_s,
            pan.pose.yaw if pan else 0.0,
        )

        jumped, self._last_jump_s = odometry.jumped_at_s > self._last_jump_s, odometry.jumped_at_s
        delay_s = self._camera_clock.delay_s
        self.stuck_odometry.update(check.view_motion, interval, delay_s, jumped)
        stopped_dead = self.stuck_odometry.stopped_dead
        self._image.update(check.image, interval, delay_s, stopped_dead)
        self._depth.update(check.depth, interval, delay_s, stopped_dead)
        for laser in self._robot_state.lasers.values():
            new_ranges = None if laser.used else np.asarray(laser.scan.ranges)
            laser.freeze.update(new_ranges, interval, laser.clock.delay_s + laser.clock.period_s)

    def fault(self) -> Fault | None:
        fault = self._camera_fault() or self._odometry_fault()
        for laser in self._robot_state.lasers.values():
            fault = fault or _laser_fault(laser)
        return fault

    def _camera_fault(self) -> Fault | None:
        if self._image.frozen:
            return Fault(Reason.IMAGE_FROZEN, "the image is frozen: its driver repeats a frame")
        if self._depth.frozen:
            return Fault(Reason.DEPTH_FROZEN, "the depth is frozen: its driver repeats a frame")
        if (growth_s := self._camera_clock.delay_growth_s) > self._safety.input_timeout:
            return Fault(
                Reason.FRAMES_LATE, f"frames are late: their delay grew by {growth_s:.1f} s"
            )
        return None

    def _odometry_fault(self) -> Fault | None:
        odometry = self._robot_state.odometry
        if not odometry.clock.started:
            return None
        if _has_ceased(odometry.clock):
            return Fault(Reason.ODOMETRY_TIMEOUT, "odometry has stopped arriving")
        if self._timeline.time_s - odometry.jumped_at_s < JUMP_FAULT_S:
            return Fault(Reason.ODOMETRY_JUMP, "odometry jumped further than the robot can move")
        if (growth_s := odometry.clock.delay_growth_s) > ODOMETRY_LATE_S:
            return Fault(
                Reason.ODOMETRY_LATE, f"odometry is late: its delay grew by {growth_s:.1f} s"
            )
        if self.stuck_odometry.stuck:
            return Fault(
                Reason.ODOMETRY_STUCK,
                "odometry is stuck while the images show the base driving: "
                "fix it, and then disable and enable",
            )
        return None


def _laser_fault(laser: Laser) -> Fault | None:
    name = f"the scan from {laser.scan.frame_id}" if laser.scan.frame_id else "the scan"
    if _has_ceased(laser.clock):
        return Fault(Reason.SCAN_TIMEOUT, f"{name} has stopped arriving")
    if (growth_s := laser.clock.delay_growth_s) > SCAN_LATE_S:
        return Fault(Reason.SCAN_LATE, f"{name} is late: its delay grew by {growth_s:.1f} s")
    if laser.freeze.frozen:
        return Fault(Reason.SCAN_FROZEN, f"{name} is frozen: its driver repeats it")
    return None


def _has_ceased(clock: SensorClock) -> bool:
    silence_s = clock.silence_s
    if silence_s <= SHORTEST_TIMEOUT_S:
        return False
    if not clock.period_s:  # there has been only one message
        return silence_s > LONGEST_TIMEOUT_S
    return silence_s > min(SILENT_PERIODS * clock.period_s, LONGEST_TIMEOUT_S)
