"""The base's odometry, with its jumps detected and taken out."""

import math
from collections import deque
from statistics import median

from c4_core.pose import Pose, wrapped
from c4_pipeline.clocks import SensorClock, Timeline
from c4_pipeline.history import PoseHistory, Reading

# A step between two readings is a jump if it is further than this from anything between standing
# still and going on as before. Each tolerance has a constant part, and one for each second.
JUMP_M, JUMP_M_PER_S = 0.12, 0.5
JUMP_ANGLE, JUMP_ANGLE_PER_S = 0.2, 1.5
MAX_ACCELERATION, MAX_TURN_ACCELERATION = 4.0, 8.0  # m/s² and rad/s²
MAX_SPEED = 4.0  # m/s and rad/s, allowed for until the speed is known
# A filter may spread a jump over many readings. So the step over a longer window is tested too,
# and for a while after a jump the constant tolerance is smaller.
WINDOW_S, SETTLING_S, SETTLING_M = 0.15, 0.5, 0.02
# The robot stops when odometry ceases. So the tolerances grow only for the first of these times,
# and the robot is taken to go on for no longer than the second.
LONGEST_TOLERANCE_S, LONGEST_DRIVE_S = 0.7, 2.0
AT_ORIGIN_M = 0.01  # a driver that comes back at its origin has been restarted
LONGEST_UPDATE_S = 0.6  # a longer time between two changes of the pose is a standstill


class Odometry:
    """Keeps a `history` of poses that never jump. Until the first jump, they are the driver's."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.history = PoseHistory()
        self.clock = SensorClock(timeline)
        self.jumped_at_s = -math.inf  # on the timeline
        self.smooth_from_odom = Pose()  # takes the driver's frame into that of `history`
        self._twist: Pose | None = None  # in the base frame, as the step of one second
        self._window_start: Reading | None = None
        self._last_change: Reading | None = None  # the first reading that gave the present pose
        self._update_periods: deque[float] = deque([0.0], maxlen=5)
        self._has_new_reading = False

    @property
    def update_period_s(self) -> float:
        """The usual time between new poses. A driver may send each of them several times."""
        return max(median(self._update_periods), self.clock.period_s)

    def add(self, stamp: float, odom_from_base: Pose) -> None:
        """Record a reading. One that is not finite is ignored."""
        if not math.isfinite(stamp + odom_from_base.x + odom_from_base.y + odom_from_base.yaw):
            return
        if self.history.is_outdated(stamp):
            return
        reading, last = Reading(stamp, self.smooth_from_odom @ odom_from_base), self.history.newest
        if last is None:
            self._window_start = self._last_change = reading
        elif reading.pose != last.pose:
            if pose := self._without_jump(last, reading, odom_from_base):
                reading = self._window_start = Reading(stamp, pose)
                self.smooth_from_odom = pose @ odom_from_base.inverse()
            self._note_change(reading)
        elif self._last_change and not 0 <= stamp - self._last_change.stamp < LONGEST_UPDATE_S:
            self._twist, self._window_start = Pose(), reading
        self.history.add(*reading)
        self._has_new_reading = True

    def note_arrivals(self) -> None:
        """Give the readings that were added since the last call the timeline's present time."""
        if self._has_new_reading and (newest := self.history.newest):
            self.clock.add(newest.stamp)
        self._has_new_reading = False

    def _without_jump(self, last: Reading, reading: Reading, raw: Pose) -> Pose | None:
        """If the reading is a jump, note that, and return the pose to take in its place."""
        assert self._window_start
        assert self._last_change
        seconds = reading.stamp - last.stamp
        if seconds < 0:  # a bag has looped or the clock was set, which is no fault
            return last.pose if self._is_jump(last.pose, reading.pose, WINDOW_S) else None

        restarted = seconds > LONGEST_TOLERANCE_S and math.hypot(raw.x, raw.y) < AT_ORIGIN_M
        # The stamps understate the time if readings were repeated, or dropped as outdated.
        held_s = min(reading.stamp - self._last_change.stamp, max(self._update_periods))
        seconds = max(seconds, held_s, self.clock.silence_s)
        start, now_s = self._window_start, self._timeline.time_s
        window_s = max(reading.stamp - start.stamp, seconds)
        if self._is_jump(last.pose, reading.pose, 0.0 if restarted else seconds):
            self.jumped_at_s = now_s
        elif self._is_jump(start.pose, reading.pose, window_s):
            self.jumped_at_s, last, seconds = now_s, start, window_s
        elif now_s > self.jumped_at_s + SETTLING_S or not self._is_jump(
            last.pose, reading.pose, seconds, SETTLING_M
        ):
            return None
        return last.pose @ self._predicted_step(min(seconds, LONGEST_TOLERANCE_S))

    def _is_jump(self, start: Pose, end: Pose, seconds: float, slack_m: float = JUMP_M) -> bool:
        step, predicted = start.inverse() @ end, self._predicted_step(min(seconds, LONGEST_DRIVE_S))
        error_m = math.hypot(_beyond(step.x, predicted.x), _beyond(step.y, predicted.y))
        seconds, unknown = min(seconds, LONGEST_TOLERANCE_S), 0.0 if self._twist else MAX_SPEED
        tolerance_m = slack_m + (JUMP_M_PER_S + unknown + MAX_ACCELERATION * seconds / 2) * seconds
        turn_rate = JUMP_ANGLE_PER_S + unknown + MAX_TURN_ACCELERATION * seconds / 2
        turn_error = _beyond(step.yaw, predicted.yaw)
        return not (error_m <= tolerance_m and turn_error <= JUMP_ANGLE + turn_rate * seconds)

    def _predicted_step(self, seconds: float) -> Pose:
        twist = self._twist or Pose()
        return Pose(twist.x * seconds, twist.y * seconds, wrapped(twist.yaw * seconds))

    def _note_change(self, reading: Reading) -> None:
        """Measure the update period and, once a window has passed, the twist over it."""
        start, last = self._window_start or reading, self._last_change or reading
        self._last_change = reading
        if 0 < reading.stamp - last.stamp < LONGEST_UPDATE_S:
            self._update_periods.append(reading.stamp - last.stamp)
        seconds = reading.stamp - start.stamp
        if seconds >= WINDOW_S:
            step = start.pose.inverse() @ reading.pose
            self._twist = Pose(step.x / seconds, step.y / seconds, step.yaw / seconds)
        if not 0 < seconds < WINDOW_S:
            self._window_start = reading


def _beyond(value: float, predicted: float) -> float:
    """How far `value` lies outside the span from zero to `predicted`."""
    return max(min(predicted, 0) - value, value - max(predicted, 0), 0)
