"""The robot's own pose and pan angle at the moment that a frame was taken."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass

from c4_core.pose import Pose, wrapped

KEPT_S = 3.0
FASTEST = 4.0  # m/s and rad/s
MAX_GAP_S = 0.3  # a reading further than this from the frame says nothing about it
MAX_LAG_S = 1.0  # a frame that seems older than this was stamped by another clock


@dataclass
class Motion:
    odom_from_base: Pose | None = None  # None without odometry
    pan: float | None = None  # None without a joint reading
    odom_frame: str = "odom"

    def __post_init__(self) -> None:
        pose = self.odom_from_base
        if pose and not math.isfinite(pose.x + pose.y + pose.yaw):
            self.odom_from_base = None
        if self.pan is not None and not math.isfinite(self.pan):
            self.pan = None


class _History:
    """Recent readings, each some lengths and then one angle."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, ...]] = deque(maxlen=4096)
        self._newest = math.nan, math.nan  # its stamp, and that of the first frame after it came

    def add(self, stamp: float, *values: float) -> None:
        if not all(map(math.isfinite, (stamp, *values))):
            return
        if self._readings and stamp <= self._readings[-1][0]:
            if stamp > self._readings[-1][0] - MAX_GAP_S:
                return  # a duplicate, or one that was overtaken
            self._readings.clear()  # the clock went back
        self._readings.append((stamp, *values))
        while self._readings[0][0] < stamp - KEPT_S:
            self._readings.popleft()

    def for_frame(self, stamp: float) -> list[float] | None:
        """If the camera keeps another clock, the newest reading, for as long as new ones come."""
        if not self._readings:
            return None
        newest, *values = self._readings[-1]
        if newest != self._newest[0]:
            self._newest = newest, stamp
        lag = newest - self._newest[1]
        if -MAX_GAP_S <= lag <= MAX_LAG_S:
            return self.at(stamp)
        fresh = abs(stamp - self._newest[1]) <= MAX_GAP_S
        return values if fresh else None

    def at(self, stamp: float) -> list[float] | None:
        if not self._readings:
            return None
        index = min(bisect_left(self._readings, (stamp,)), len(self._readings) - 1)
        before, after = self._readings[max(index - 1, 0)], self._readings[index]
        nearest = min(before, after, key=lambda reading: abs(reading[0] - stamp))
        if abs(nearest[0] - stamp) > MAX_GAP_S:
            return None
        if not 0 < after[0] - before[0] <= MAX_GAP_S:
            return list(nearest[1:])
        # A frame often arrives before the reading for its moment: carry on for one interval.
        share = min((stamp - before[0]) / (after[0] - before[0]), 2)
        lengths = [a + share * (b - a) for a, b in zip(before[1:-1], after[1:-1], strict=True)]
        return [*lengths, before[-1] + share * wrapped(after[-1] - before[-1])]


class MotionLog:
    def __init__(self) -> None:
        self._odometry, self._pan = _History(), _History()
        self.odom_frame = "odom"

    def add_pose(self, stamp: float, pose: Pose) -> None:
        self._odometry.add(stamp, pose.x, pose.y, pose.yaw)

    def add_pan(self, stamp: float, angle: float) -> None:
        self._pan.add(stamp, angle)

    def pan_then(self, stamp: float) -> float | None:
        """At a stamp of the robot's own clock."""
        pan = self._pan.at(stamp)
        return pan[0] if pan else None

    def at(self, stamp: float) -> Motion:
        """At a frame's stamp."""
        pose, pan = self._odometry.for_frame(stamp), self._pan.for_frame(stamp)
        return Motion(Pose(*pose) if pose else None, pan[0] if pan else None, self.odom_frame)


class Odometer:
    """The robot's pose in a frame that is `odom` but for a fixed offset, and that never jumps."""

    def __init__(self) -> None:
        self.pose = Pose()
        self._last: Pose | None = None

    def advance(
        self, odom_from_base: Pose | None, seconds: float, guess: Pose | None = None
    ) -> Pose:
        """Take odometry's step. Where it is missing or was reset, take `guess`, or stand still."""
        step = self._last.inverse() @ odom_from_base if self._last and odom_from_base else None
        if step and not max(math.hypot(step.x, step.y), abs(step.yaw)) <= FASTEST * seconds + 0.1:
            step = None
        self._last = odom_from_base
        if step := step or guess:
            self.pose = self.pose @ step
        return self.pose
