"""The controller: turns a heading, a speed and a look angle into limited commands."""

from dataclasses import dataclass, replace

from c4_core.command import Command
from c4_core.settings import Settings, setting
from c4_follower.mount import MountSettings

TURN_GAIN = 2.8  # rad/s for each radian of heading error
# Heading errors under these are ignored, so that the robot does not hunt.
DEADBAND_MOVING, DEADBAND_AT_REST = 0.01, 0.06
SMALLEST_ERROR = 0.005  # beyond the deadband
TURN_ON_THE_SPOT = 1.1  # the heading error at which forward speed has fallen to zero
PAN_LEAD_S = 0.12  # from a frame's exposure until the joint has moved


@dataclass
class ControlSettings(Settings):
    follow_distance: float = setting(
        1.5, "The distance to keep, from the base's origin to the person.", "m", (0.6, 6)
    )
    search_time: float = setting(8.0, "How long to look for a target who vanished.", "s", (0, 30))
    resume_time: float = setting(
        60.0, "How long a vanished target is still taken back without an enable.", "s", (0, 3600)
    )
    max_speed: float = setting(1.0, "The highest forward speed.", "m/s", (0, 2.5))
    max_acceleration: float = setting(
        1.0, "The limit on speeding up and on ordinary slowing down.", "m/s²", (0.1, 5)
    )
    max_turn_rate: float = setting(1.5, "The highest turn rate.", "rad/s", (0, 4))
    max_turn_acceleration: float = setting(
        4.0, "The limit on changes of the turn rate.", "rad/s²", (0.1, 20)
    )
    max_pan: float = setting(1.5, "The pan joint's travel to either side.", "rad", (0, 3.1))
    max_pan_rate: float = setting(2.0, "The pan joint's highest speed.", "rad/s", (0.1, 10))


def clamp_around(value: float, centre: float, limit: float) -> float:
    """Clamp `value` to within `limit` of `centre`."""
    return min(max(value, centre - limit), centre + limit)


class Controller:
    """Ramps the command from one frame to the next."""

    def __init__(self, settings: ControlSettings, mount: MountSettings) -> None:
        self.settings, self.mount = settings, mount
        self.command = Command()

    @property
    def standing(self) -> bool:
        """Whether the last command had no forward speed."""
        return self.command.linear <= 0

    def stop(self) -> None:
        """Stop at once, ignoring the acceleration limit. The pan joint stays where it is."""
        self.command = Command(pan=self.command.pan)

    def set_pan(self, angle: float) -> None:
        """Start the pan command from this angle, since the joint would jump to any other."""
        self.command = replace(self.command, pan=clamp_around(angle, 0, self.settings.max_pan))

    def drive(
        self, heading: float, speed: float, speed_limit: float, look_angle: float, seconds: float
    ) -> None:
        """Move the command on by `seconds`. Both angles are from the robot's own heading.

        `speed` is approached at the acceleration limit. `speed_limit` holds at once.
        """
        limits, last = self.settings, self.command
        speed = min(speed, limits.max_speed) * max(1 - (heading / TURN_ON_THE_SPOT) ** 2, 0)
        speed = clamp_around(speed, last.linear, limits.max_acceleration * seconds)

        deadband = DEADBAND_MOVING if speed > 0 else DEADBAND_AT_REST
        error = heading - clamp_around(heading, 0, deadband)
        turn = TURN_GAIN * error if abs(error) > SMALLEST_ERROR else 0.0
        turn = clamp_around(turn, last.angular, limits.max_turn_acceleration * seconds)
        turn = clamp_around(turn, 0, limits.max_turn_rate)

        pan = last.pan
        if self.mount.pan:
            # Aim at where the person will be once the chassis has turned under the camera.
            aim = clamp_around(
                look_angle - self.mount.camera_yaw - turn * PAN_LEAD_S, 0, limits.max_pan
            )
            pan = clamp_around(aim, last.pan, limits.max_pan_rate * seconds)
        self.command = Command(min(speed, speed_limit, limits.max_speed), turn, pan)
