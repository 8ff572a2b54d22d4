"""Where the camera and the laser sit on the robot."""

from dataclasses import dataclass, replace

from c4_core.laser import Scan
from c4_core.pose import Pose
from c4_core.settings import Settings, setting


@dataclass
class MountSettings(Settings):
    """The sensors' poses on the base. The camera's height and tilt come from the ground plane."""

    pan: bool = setting(False, "The camera is on a pan joint; needs `joint_states`.")
    pan_joint: str = setting("pan_joint", "The pan joint's name in `joint_states`.")
    base_frame: str = setting("base_link", "The name of the base's frame.")
    camera_x: float = setting(
        0.0, "The camera's distance ahead of the base's origin.", "m", (-2, 2)
    )
    camera_y: float = setting(0.0, "The camera's distance to the left of it.", "m", (-2, 2))
    camera_yaw: float = setting(
        0.0, "How far the camera faces left at zero pan.", "rad", (-0.4, 0.4)
    )
    scan_x: float = setting(0.0, "The laser's distance ahead of the base's origin.", "m", (-2, 2))
    scan_y: float = setting(0.0, "The laser's distance to the left of it.", "m", (-2, 2))
    scan_yaw: float = setting(0.0, "How far the laser's zero angle faces left.", "rad", (-3.2, 3.2))
    scan_upside_down: bool = setting(
        False, "The laser is upside down, so its angles run clockwise."
    )

    def mount_scan(self, scan: Scan) -> Scan:
        """Give a scan the laser's pose and, if the laser is upside down, mirror its angles."""
        direction = -1 if self.scan_upside_down else 1
        return replace(
            scan,
            angle_min=direction * scan.angle_min,
            angle_increment=direction * scan.angle_increment,
            base_from_sensor=Pose(self.scan_x, self.scan_y, self.scan_yaw),
        )

    def base_from_camera(self, pan: float | None) -> Pose:
        """The camera's pose at a pan angle, which counts only if there is a pan joint."""
        turned = pan if self.pan and pan is not None else 0.0
        return Pose(self.camera_x, self.camera_y, self.camera_yaw + turned)
