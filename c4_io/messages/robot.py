"""Decodes the robot's odometry, joints, scans and TF, and hands them to the pipeline."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from typing import Any

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_follower.mount import MountSettings
from c4_follower.states import Reason
from c4_io.messages.frames import frame_of
from c4_io.messages.mounts import camera_mount, scan_mount
from c4_io.messages.scans import decode_scan
from c4_io.messages.synchronizer import stamp_ns
from c4_io.messages.transforms import Transforms
from c4_pipeline.pipeline import Pipeline
from c4_pipeline.robot_state import MAX_LASERS


class PlacedBy(Enum):
    """Where a sensor's pose on the robot comes from."""

    DEFAULTS = "settings"  # TF does not give it, and nor did the user
    STATIC_TF = "static TF"
    MOVING_TF = "moving TF"


class RobotDecoder:
    """Places the camera and the lasers by TF, except for a sensor that the user has placed."""

    def __init__(self, pipeline: Pipeline, given: Iterable[str]) -> None:
        """`given` are the names of the settings that the user gave."""
        self._pipeline, self.mount = pipeline, pipeline.mount
        mount_names = [name for name in given if name in MountSettings.declarations()]
        self._camera_by_hand = any(name.startswith("camera_") for name in mount_names)
        self._scan_by_hand = any(name.startswith("scan_") for name in mount_names)
        self._transforms, self._has_tf = Transforms(), False
        self.odom_frame, self._odom_child_frame = "odom", ""
        self.placed_by: dict[str, PlacedBy] = {}  # for "camera" and "scan", unless placed by hand
        self.camera_warning = ""  # why TF, which knows the camera, does not place it
        # These two are looked up again whenever TF changes.
        self._placed_camera = ""
        self._laser_mounts: dict[str, MountSettings] = {}
        self._laser_frames: deque[str] = deque(maxlen=MAX_LASERS)
        self._laser_problems: dict[str, str] = {}  # by frame

    def add(self, role: str, message: Any) -> None:
        """Take a message of one of `ROBOT_ROLES`."""
        if role == "odom":
            self._add_odometry(message)
        elif role == "joint_states":
            # Several publishers share the topic, each with its own joints. Positions are optional.
            for name, angle in zip(message.name, message.position, strict=False):
                if name == self.mount.pan_joint:
                    self._pipeline.add_pan(stamp_ns(message) / 1e9, float(angle))
        elif role == "scan":
            self._add_scan(message)
        else:
            self._transforms.add(message, moving=role == "tf")
            self._has_tf |= len(message.transforms) > 0
            self._forget_placements()

    def place_camera(self, frame_id: str) -> None:
        """Set the pipeline's camera mount from TF. Call this before each frame."""
        if not frame_id or self._camera_by_hand or frame_id == self._placed_camera:
            return
        found, self.camera_warning = self._look_up("camera", frame_id), ""
        if found:
            base_from_camera, stamp = found
            pan: Pose | None = Pose()
            if stamp is not None and self.mount.pan:
                pan = self._pipeline.robot_state.pan.at(stamp)
            if pan is not None:
                for name, value in camera_mount(base_from_camera, pan.yaw, frame_id).items():
                    setattr(self.mount, name, value)
        elif (root := self._transforms.root_of(frame_id)) != frame_id:
            self.camera_warning = (
                f"TF ties {frame_id} to {root}, and not to {self.mount.base_frame}: "
                "set base_frame, or camera_x and the like"
            )
        self._placed_camera = frame_id

    def describe_camera(self) -> str:
        mount, source = self.mount, self.placed_by.get("camera", PlacedBy.DEFAULTS)
        position = f"x {mount.camera_x:.2f} m, y {mount.camera_y:.2f} m"
        return f"{position}, yaw {mount.camera_yaw:.2f} rad, from {source.value}"

    def _add_odometry(self, message: Any) -> None:
        position, q = message.pose.pose.position, message.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
        self._pipeline.add_odometry(stamp_ns(message) / 1e9, Pose(position.x, position.y, yaw))
        self.odom_frame = frame_of(message)
        if message.child_frame_id != self._odom_child_frame:
            self._odom_child_frame = message.child_frame_id
            self._forget_placements()

    def _add_scan(self, message: Any) -> None:
        """Hand a scan on. One that cannot be used or placed is a fault."""
        frame_id = frame_of(message)
        if frame_id not in self._laser_frames:
            # The driver may have been restarted under this name. If not, its next scan will tell.
            self._laser_frames.append(frame_id)
            self._laser_problems.clear()
        try:
            self._pipeline.add_scan(self._laser_mount(frame_id).mount_scan(decode_scan(message)))
            self._laser_problems.pop(frame_id, None)
        except InputError as error:
            self._laser_problems[frame_id] = str(error)
        self._pipeline.supervisor.set_fault(
            Reason.SCAN_UNUSABLE, next(iter(self._laser_problems.values()), None)
        )

    def _laser_mount(self, frame_id: str) -> MountSettings:
        if not frame_id or self._scan_by_hand:
            return self.mount
        if frame_id not in self._laser_mounts:
            if found := self._look_up("scan", frame_id):
                values: dict[str, Any] = scan_mount(found[0], frame_id)
                self._laser_mounts[frame_id] = replace(self.mount, **values)
            elif self._has_tf and frame_id not in self._base_frames:
                raise InputError(
                    f"TF does not tie the laser's frame {frame_id} to {self.mount.base_frame}: "
                    "publish that transform, or give scan_x, scan_y and scan_yaw"
                )
        return self._laser_mounts.get(frame_id, self.mount)

    @property
    def _base_frames(self) -> tuple[str, ...]:
        return self.mount.base_frame, self._odom_child_frame.lstrip("/"), "base_footprint"

    def _look_up(self, sensor: str, frame_id: str) -> tuple[Array, float | None] | None:
        """The sensor's 4x4 pose on the base and, if a link on the way moves, that link's stamp."""
        self.placed_by[sensor] = PlacedBy.DEFAULTS
        for base in self._base_frames:
            if found := self._transforms.between(base, frame_id):
                static = found[1] is None
                self.placed_by[sensor] = PlacedBy.STATIC_TF if static else PlacedBy.MOVING_TF
                return found
        return None

    def _forget_placements(self) -> None:
        self._placed_camera = ""
        self._laser_mounts.clear()
