"""What the robot says of itself: odometry, the pan joint, its laser, and TF."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_follower.motion import Motion, MotionLog
from c4_follower.mount import MountSettings
from c4_io.messages.frames import frame_of
from c4_io.messages.mounts import camera_mount, scan_mount
from c4_io.messages.scans import ScanLog
from c4_io.messages.synchronizer import stamp_ns
from c4_io.messages.transforms import Transforms

_ADRIFT = "TF ties {} to {}, and not to {}: set base_frame, or camera_x and the like"


class RobotDecoder:
    """Keeps `mount` as TF describes it, except for a sensor that the user has placed."""

    def __init__(self, mount: MountSettings, given: Iterable[str]) -> None:
        """`given` are the names of the settings that the user gave."""
        self.mount = mount
        self._by_hand = {n.split("_")[0] for n in given if n in MountSettings.declarations()}
        self._motion, self._scans, self._transforms = MotionLog(), ScanLog(), Transforms()
        self._odometry_child = ""
        self._placed: set[tuple[str, str]] = set()  # since TF last spoke
        # For each sensor that is not placed by hand: "settings", "static TF" or "moving TF".
        self.placed_by: dict[str, str] = {}
        self.adrift = ""  # why TF, which knows the camera, does not place it

    def add(self, role: str, message: Any) -> None:
        if role == "odom":
            place, q = message.pose.pose.position, message.pose.pose.orientation
            yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
            self._motion.add_pose(stamp_ns(message) / 1e9, Pose(place.x, place.y, yaw))
            self._motion.odom_frame = frame_of(message)
            if message.child_frame_id != self._odometry_child:
                self._odometry_child = message.child_frame_id
                self._placed.clear()
        elif role == "joint_states":
            # Several publishers share the topic, each with its own joints. Positions are optional.
            for name, angle in zip(message.name, message.position, strict=False):
                if name == self.mount.pan_joint:
                    self._motion.add_pan(stamp_ns(message) / 1e9, float(angle))
        elif role == "scan":
            self._scans.add(message)
        else:
            self._transforms.add(message, moving=role == "tf")
            self._placed.clear()

    def motion(self, stamp: float, camera_frame: str) -> Motion:
        """The robot at a frame's moment."""
        self._place("camera", camera_frame)
        return self._motion.at(stamp)

    def scan(self, stamp: float) -> Array | None:
        self._place("scan", self._scans.frame_id)
        return self._scans.at(stamp, self.mount.scan_upside_down)

    def describe_camera(self) -> str:
        mount, source = self.mount, self.placed_by.get("camera", "settings")
        place = (
            f"x {mount.camera_x:.2f} m, y {mount.camera_y:.2f} m, yaw {mount.camera_yaw:.2f} rad"
        )
        return f"{place}, from {source}"

    def _place(self, sensor: str, frame_id: str) -> None:
        if not frame_id or sensor in self._by_hand or (sensor, frame_id) in self._placed:
            return
        bases = self.mount.base_frame, self._odometry_child.lstrip("/"), "base_footprint"
        found = next(filter(None, (self._transforms.between(b, frame_id) for b in bases)), None)
        self.placed_by[sensor] = "settings"
        if sensor == "camera":
            root = self._transforms.root_of(frame_id)
            self.adrift = (
                "" if found or root == frame_id else _ADRIFT.format(frame_id, root, bases[0])
            )
        if found:
            transform, stamp = found
            self.placed_by[sensor] = "static TF" if stamp is None else "moving TF"
            pan = self._motion.pan_then(stamp) if stamp is not None and self.mount.pan else 0.0
            if sensor == "scan":
                self._adopt(scan_mount(transform, frame_id))
            elif pan is not None:
                self._adopt(camera_mount(transform, pan, frame_id))
        self._placed.add((sensor, frame_id))

    def _adopt(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            setattr(self.mount, name, value)
