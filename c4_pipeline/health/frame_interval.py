"""What the robot was asked to do since the last frame, and what its own sensors say that it did."""

from typing import NamedTuple

from c4_core.command import Command
from c4_core.pose import Pose

MIN_SPEED, MIN_TURN_RATE = 0.02, 0.02  # a base may not move at all for less


class FrameInterval(NamedTuple):
    """The time from one frame's arrival to the next's."""

    seconds: float
    command: Command  # in force during it
    closed_loop: bool  # the command could move the camera: a base subscribes, and it is no replay
    odometry: Pose | None  # the newest reading, if there is odometry
    odometry_lag_s: float  # how long a movement may take to show in that
    pan: float

    @property
    def advancing(self) -> bool:
        return self.command.linear > MIN_SPEED

    @property
    def turning(self) -> bool:
        return abs(self.command.angular) > MIN_TURN_RATE

    @property
    def driving(self) -> bool:
        return self.advancing or self.turning
