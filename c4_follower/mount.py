"""Where the camera sits on the robot. Its height and tilt come from the ground plane."""

from dataclasses import dataclass

from c4_core.pose import Pose
from c4_core.settings import Settings, setting


@dataclass
class MountSettings(Settings):
    pan: bool = setting(False, "The camera is on a pan joint; needs `joint_states`.")
    pan_joint: str = setting("pan_joint", "The pan joint's name in `joint_states`.")
    base_frame: str = setting("base_link", "The name of the base's frame.")
    camera_x: float = setting(
        0.0, "The camera's distance ahead of the base's origin.", "m", (-2, 2)
    )
    camera_y: float = setting(0.0, "Its distance to the left.", "m", (-2, 2))
    camera_yaw: float = setting(0.0, "How far it faces left at zero pan.", "rad", (-0.4, 0.4))
    scan_x: float = setting(0.0, "The laser scanner's distance ahead of the origin.", "m", (-2, 2))
    scan_y: float = setting(0.0, "Its distance to the left.", "m", (-2, 2))
    scan_yaw: float = setting(0.0, "How far its zero angle faces left.", "rad", (-3.2, 3.2))
    scan_upside_down: bool = setting(False, "Its angles then run clockwise.")

    @property
    def base_from_scan(self) -> Pose:
        return Pose(self.scan_x, self.scan_y, self.scan_yaw)

    def base_from_camera(self, pan: float | None) -> Pose:
        return Pose(self.camera_x, self.camera_y, self.camera_yaw + (pan or 0.0) * self.pan)
