"""The robot's pose: as its sensors give it, and in the fixed frame of the costmap."""

from collections import deque
from typing import NamedTuple

from c4_core.pose import Pose

KEPT_POSES = 200  # three seconds at 60 Hz


class RobotPose(NamedTuple):
    """The robot's pose and pan angle when a frame was taken. Either sensor may be absent."""

    odom_from_base: Pose | None = None
    pan: float | None = None


class Odometer:
    """Keeps the robot's pose in the fixed frame, which is `odom` apart from a constant offset.

    Through a gap in the odometry it dead-reckons, and afterwards it catches up with the odometry.
    """

    def __init__(self) -> None:
        self.pose = Pose()
        self._fixed_from_odom: Pose | None = None  # known from the first reading on
        self._time_s = 0.0
        self._history: deque[tuple[float, Pose]] = deque(maxlen=KEPT_POSES)

    def advance(
        self, odom_from_base: Pose | None, seconds: float, dead_reckoned: Pose | None = None
    ) -> Pose:
        """Move on by `seconds`: to the odometry's pose, or else by the `dead_reckoned` step."""
        if odom_from_base and self._fixed_from_odom:
            self.pose = self._fixed_from_odom @ odom_from_base
        else:
            if dead_reckoned:
                self.pose = self.pose @ dead_reckoned
            if odom_from_base:
                self._fixed_from_odom = self.pose @ odom_from_base.inverse()
        self._time_s += seconds
        self._history.append((self._time_s, self.pose))
        return self.pose

    def pose_then(self, odom_from_base: Pose | None, seconds_ago: float) -> Pose:
        """The pose at another time: from the odometry's reading for it, or else from memory."""
        if odom_from_base and self._fixed_from_odom:
            return self._fixed_from_odom @ odom_from_base
        then_s = self._time_s - seconds_ago
        return min(self._history, key=lambda entry: abs(entry[0] - then_s))[1]
