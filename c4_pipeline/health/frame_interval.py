"""What the robot was asked to do since the last frame, and what its odometry says that it did."""

from typing import NamedTuple

from c4_core.command import Command
from c4_follower.robot_pose import RobotPose

MIN_SPEED, MIN_TURN_RATE = 0.02, 0.02  # a base may not move at all for less
CLEAR_SPEED, CLEAR_TURN_RATE = 0.1, 0.1  # more than the odometry's noise and drift


class FrameInterval(NamedTuple):
    """The time from one frame to the next."""

    seconds: float
    command: Command  # in force during it
    closed_loop: bool  # the command could move the camera: a base subscribes, and it is no replay
    robot_pose: RobotPose  # at its end
    start_pose: RobotPose  # at its start

    @property
    def advancing(self) -> bool:
        return self.command.linear > MIN_SPEED

    @property
    def turning(self) -> bool:
        return abs(self.command.angular) > MIN_TURN_RATE

    @property
    def driving(self) -> bool:
        return self.advancing or self.turning

    @property
    def moving(self) -> bool:
        """Whether the odometry shows clear movement, whoever commanded it."""
        start, end = self.start_pose.odom_from_base, self.robot_pose.odom_from_base
        if not (start and end and self.seconds > 0):
            return False
        speed, turn_rate = start.distance_to(end) / self.seconds, start.angle_to(end) / self.seconds
        return speed > CLEAR_SPEED or turn_rate > CLEAR_TURN_RATE
