"""The base's odometry, with its jumps detected and taken out."""

import math

from c4_core.pose import Pose, wrapped
from c4_pipeline.clocks import SensorClock, Timeline
from c4_pipeline.history import PoseHistory, Reading

# A step between two readings is a jump if it is further than this from anything between standing
# still and going on as before. Each tolerance has a constant part, and one for each second.
JUMP_M, JUMP_M_PER_S = 0.12, 0.5
JUMP_ANGLE, JUMP_ANGLE_PER_S = 0.2, 3.0
MAX_ACCELERATION = 4.0  # m/s²
MAX_SPEED = 4.0  # m/s, allowed for until the speed is known
VELOCITY_WINDOW_S = 0.1
LONGEST_STEP_S = 0.7  # caps the time that the tolerances grow with, as the robot stops in a gap
AT_ORIGIN_M = 0.01  # a driver that comes back at its origin has been restarted


class Odometry:
    """Keeps a `history` of poses that never jump. Until the first jump, they are the driver's."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.history = PoseHistory()
        self.clock = SensorClock(timeline)
        self.jumped_at_s = -math.inf  # on the timeline
        self.smooth_from_odom = Pose()  # takes the driver's frame into that of `history`
        self._window_start: Reading | None = None
        self._velocity: Pose | None = None  # the twist in the base frame, as its step in a second
        self._has_new_reading = False

    def add(self, stamp: float, odom_from_base: Pose) -> None:
        """Record a reading. One that is not finite is ignored."""
        if not math.isfinite(stamp + odom_from_base.x + odom_from_base.y + odom_from_base.yaw):
            return
        if self.history.is_outdated(stamp):
            return
        pose, last = self.smooth_from_odom @ odom_from_base, self.history.newest
        if last:
            seconds = stamp - last.stamp
            restarted = seconds > LONGEST_STEP_S and _at_origin(odom_from_base)
            clamped_s = min(max(seconds, 0), LONGEST_STEP_S)
            if self._is_jump(last.pose, pose, 0.0 if restarted else clamped_s):
                pose = last.pose @ self._predicted_step(clamped_s)
                self.smooth_from_odom = pose @ odom_from_base.inverse()
                if seconds > 0:  # when a bag loops, its stamps go back too, and that is no fault
                    self.jumped_at_s = self._timeline.time_s
        self.history.add(stamp, pose)
        self._measure_velocity(Reading(stamp, pose))
        self._has_new_reading = True

    def note_arrivals(self) -> None:
        """Give the readings that were added since the last call the timeline's present time."""
        if self._has_new_reading and (newest := self.history.newest):
            self.clock.add(newest.stamp)
        self._has_new_reading = False

    def _is_jump(self, last: Pose, pose: Pose, seconds: float) -> bool:
        step, predicted = last.inverse() @ pose, self._predicted_step(seconds)
        error_m = math.hypot(_beyond(step.x, predicted.x), _beyond(step.y, predicted.y))
        speed_error = JUMP_M_PER_S if self._velocity else MAX_SPEED
        tolerance_m = JUMP_M + speed_error * seconds + MAX_ACCELERATION * seconds**2 / 2
        tolerance = JUMP_ANGLE + JUMP_ANGLE_PER_S * seconds
        return not (error_m <= tolerance_m and _beyond(step.yaw, predicted.yaw) <= tolerance)

    def _predicted_step(self, seconds: float) -> Pose:
        velocity = self._velocity or Pose()
        return Pose(velocity.x * seconds, velocity.y * seconds, wrapped(velocity.yaw * seconds))

    def _measure_velocity(self, reading: Reading) -> None:
        """Measure over a window, since the stamps of neighbouring readings can be bunched."""
        start = self._window_start or reading
        seconds = reading.stamp - start.stamp
        if seconds >= VELOCITY_WINDOW_S:
            step = start.pose.inverse() @ reading.pose
            self._velocity = Pose(step.x / seconds, step.y / seconds, step.yaw / seconds)
        if not 0 < seconds < VELOCITY_WINDOW_S:
            self._window_start = reading


def _beyond(value: float, predicted: float) -> float:
    """How far `value` lies outside the span from zero to `predicted`."""
    return max(min(predicted, 0) - value, value - max(predicted, 0), 0)


def _at_origin(pose: Pose) -> bool:
    return math.hypot(pose.x, pose.y) < AT_ORIGIN_M
