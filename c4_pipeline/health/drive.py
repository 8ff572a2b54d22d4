"""What the robot was asked to do since the last frame, and what its odometry says that it did."""

from typing import NamedTuple

from c4_core.command import Command
from c4_follower.motion import Motion

MIN_SPEED, MIN_TURN_RATE = 0.02, 0.02  # a base may not move at all for less


class DriveInterval(NamedTuple):
    """The time from one frame to the next."""

    seconds: float
    command: Command  # in force during it
    obeyed: bool  # a base could have carried the command out: it is not so in a replay
    motion: Motion  # at its end

    @property
    def advancing(self) -> bool:
        return self.command.linear > MIN_SPEED

    @property
    def turning(self) -> bool:
        return abs(self.command.angular) > MIN_TURN_RATE

    @property
    def driving(self) -> bool:
        return self.advancing or self.turning
