"""From a heading, a speed and a gaze to chassis and pan commands, within the limits."""

from dataclasses import dataclass

from c4_core.rows import Command
from c4_core.settings import Settings, setting
from c4_follower.mount import MountSettings

TURN_GAIN = 2.8  # rad/s for each radian
DEAD_HEADING, DEAD_HEADING_AT_REST = 0.01, 0.06
WIDEST_HEADING = 1.1  # with the way further round than this, turn on the spot
PAN_LEAD_S = 0.12  # from a frame's exposure until the joint has moved


@dataclass
class ControlSettings(Settings):
    follow_distance: float = setting(1.5, "From the base's origin to the person.", "m", (0.6, 6))
    search_time: float = setting(8.0, "How long to look for a target who vanished.", "s", (0, 30))
    resume_time: float = setting(60.0, "After this, only an enable resumes.", "s", (0, 3600))
    max_speed: float = setting(1.0, "The fastest forward speed.", "m/s", (0, 2.5))
    max_acceleration: float = setting(1.0, "For speeding up and slowing down.", "m/s²", (0.1, 5))
    max_turn_rate: float = setting(1.5, "The fastest turn.", "rad/s", (0, 4))
    max_turn_acceleration: float = setting(4.0, "For changes of turn rate.", "rad/s²", (0.1, 20))
    max_pan: float = setting(1.5, "The pan joint's travel to either side.", "rad", (0, 3.1))
    max_pan_rate: float = setting(2.0, "The pan joint's fastest speed.", "rad/s", (0.1, 10))


def _within(value: float, centre: float, reach: float) -> float:
    return min(max(value, centre - reach), centre + reach)


class Controller:
    def __init__(self, settings: ControlSettings, mount: MountSettings) -> None:
        self.settings, self.mount = settings, mount
        self.command = Command()

    def stop(self) -> None:
        """A safety stop, which ignores the acceleration limit. The camera stays where it is."""
        self.command = Command(pan=self.command.pan)

    def adopt_pan(self, angle: float) -> None:
        """Start from where the joint is, since its controller would jump to any other value."""
        self.command = Command(
            self.command.linear, self.command.angular, _within(angle, 0, self.settings.max_pan)
        )

    def drive(
        self, heading: float, speed: float, safe_speed: float, gaze: float, seconds: float
    ) -> None:
        """Move the command on by `seconds`. Angles are from the robot's heading."""
        limits, last = self.settings, self.command
        speed = min(speed, limits.max_speed) * max(1 - (heading / WIDEST_HEADING) ** 2, 0)
        speed = _within(speed, last.linear, limits.max_acceleration * seconds)

        error = heading - _within(heading, 0, DEAD_HEADING if speed else DEAD_HEADING_AT_REST)
        turn = TURN_GAIN * error if abs(error) > 0.005 else 0.0
        turn = _within(turn, last.angular, limits.max_turn_acceleration * seconds)
        turn = _within(turn, 0, limits.max_turn_rate)

        pan = last.pan
        if self.mount.pan:
            # Aim at where the person will be once the chassis has turned under the camera.
            aim = _within(gaze - self.mount.camera_yaw - turn * PAN_LEAD_S, 0, limits.max_pan)
            pan = _within(aim, last.pan, limits.max_pan_rate * seconds)
        self.command = Command(min(speed, safe_speed, limits.max_speed), turn, pan)
