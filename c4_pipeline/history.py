"""A sensor's recent readings, which can be looked up at the time of a frame or a scan."""

from bisect import bisect_left
from collections import deque
from typing import NamedTuple

from c4_core.pose import Pose, wrapped
from c4_pipeline.clocks import MAX_AGE_S

KEPT_S, MAX_READINGS = 3.0, 4096
MAX_GAP_S = 0.3  # a reading further than this from a moment says nothing about it
MAX_EXTRAPOLATION = 1.0  # in intervals between readings


class Reading(NamedTuple):
    stamp: float
    pose: Pose


class PoseHistory:
    """Poses in the order of their stamps. A joint's angle is kept as a pose's yaw."""

    def __init__(self) -> None:
        self._readings: deque[Reading] = deque(maxlen=MAX_READINGS)
        self._has_new_reading = False
        self._first_frame_stamp = 0.0  # of the first frame since the newest reading came

    @property
    def newest(self) -> Reading | None:
        return self._readings[-1] if self._readings else None

    def is_outdated(self, stamp: float) -> bool:
        """Whether a reading is a duplicate, or was overtaken on its way."""
        return bool(self._readings) and 0 <= self._readings[-1].stamp - stamp < MAX_GAP_S

    def add(self, stamp: float, pose: Pose) -> None:
        if self.is_outdated(stamp):
            return
        if self._readings and stamp < self._readings[-1].stamp:
            self._readings.clear()  # the clock went back
        self._readings.append(Reading(stamp, pose))
        self._has_new_reading = True
        while self._readings[0].stamp < stamp - KEPT_S:
            self._readings.popleft()

    def for_frame(self, stamp: float) -> Pose | None:
        """The pose when a frame was taken.

        If the camera keeps another clock, it is the newest pose, for as long as new ones come.
        """
        if not self._readings:
            return None
        if self._has_new_reading:
            self._has_new_reading, self._first_frame_stamp = False, stamp
        newest = self._readings[-1]
        if -MAX_GAP_S <= newest.stamp - self._first_frame_stamp <= MAX_AGE_S:
            return self.at(stamp)
        return newest.pose if abs(stamp - self._first_frame_stamp) <= MAX_GAP_S else None

    def at(self, stamp: float) -> Pose | None:
        """The pose at a stamp of the sensor's own clock, if a reading is near enough to it."""
        readings = self._readings
        if not readings:
            return None
        index = min(bisect_left(readings, (stamp,)), len(readings) - 1)
        before, after = readings[max(index - 1, 0)], readings[index]
        nearest = before if abs(before.stamp - stamp) <= abs(after.stamp - stamp) else after
        if abs(nearest.stamp - stamp) > MAX_GAP_S:
            return None
        interval_s = after.stamp - before.stamp
        if not 0 < interval_s <= MAX_GAP_S:
            return nearest.pose
        # A frame often arrives before the reading for its moment, so the share may exceed 1.
        share = min((stamp - before.stamp) / interval_s, 1 + MAX_EXTRAPOLATION)
        a, b = before.pose, after.pose
        return Pose(
            a.x + share * (b.x - a.x),
            a.y + share * (b.y - a.y),
            a.yaw + share * wrapped(b.yaw - a.yaw),
        )
