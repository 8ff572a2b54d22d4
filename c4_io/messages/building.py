"""Builds common ROS messages, with the classes of either rclpy or rosbags."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.command import Command
from c4_io.messages.clouds import pack_rows


@dataclass
class Builder:
    """Builds messages with one library's classes."""

    constructor_of: Callable[[str], Any]  # of a type such as "std_msgs/msg/Header"
    uint8_array: Callable[[bytes], Any]  # makes the library's fastest container for uint8[]

    def new(self, message_type: str, /, **fields: Any) -> Any:
        """Build a message of a type such as "std_msgs/Header". Fields left out are zero."""
        return self.constructor_of(message_type.replace("/", "/msg/"))(**fields)

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        sec, nanosec = divmod(stamp_ns, 10**9)
        stamp = self.new("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
        return self.new("std_msgs/Header", stamp=stamp, frame_id=frame_id)

    def xyz(self, values: Any, type_name: str = "Vector3") -> Any:
        """Build a `Vector3`, or another type of geometry_msgs that has x, y and z."""
        x, y, z = map(float, values)
        return self.new(f"geometry_msgs/{type_name}", x=x, y=y, z=z)

    def pose(self, position: Any, rotation_vector: Any = (0, 0, 0)) -> Any:
        """Build a `Pose`. The rotation vector is the axis times the angle, in radians."""
        angle = math.hypot(*rotation_vector)
        x, y, z = (float(part) * math.sin(angle / 2) / (angle or 1) for part in rotation_vector)
        rotation = self.new("geometry_msgs/Quaternion", x=x, y=y, z=z, w=math.cos(angle / 2))
        point = self.xyz(position, "Point")
        return self.new("geometry_msgs/Pose", position=point, orientation=rotation)

    def twist(self, command: Command) -> Any:
        linear, angular = self.xyz((command.linear, 0, 0)), self.xyz((0, 0, command.angular))
        return self.new("geometry_msgs/Twist", linear=linear, angular=angular)

    def image(self, header: Any, pixels: Array, encoding: str = "bgr8") -> Any:
        height, width = pixels.shape[:2]
        return self.new(
            "sensor_msgs/Image",
            header=header,
            height=height,
            width=width,
            encoding=encoding,
            step=pixels[0].nbytes,
            data=self.uint8_array(pixels.tobytes()),
        )

    def camera_info(self, header: Any, matrix: Array, width: int, height: int) -> Any:
        """Build the `CameraInfo` of a pinhole camera with no distortion."""
        return self.new(
            "sensor_msgs/CameraInfo",
            header=header,
            width=width,
            height=height,
            distortion_model="plumb_bob",
            k=matrix.ravel(),
            r=np.eye(3).ravel(),
            p=np.c_[matrix, np.zeros(3)].ravel(),
        )

    def cloud(self, header: Any, rows: Array, points: Array) -> Any:
        """Build a `PointCloud2` with one of the (N, 3) `points` for each structured row."""
        packed, fields = pack_rows(rows, points)
        return self.new(
            "sensor_msgs/PointCloud2",
            header=header,
            height=1,
            width=len(packed),
            fields=[self.new("sensor_msgs/PointField", **field) for field in fields],
            point_step=packed.itemsize,
            row_step=packed.nbytes,
            data=self.uint8_array(packed.tobytes()),
            is_dense=bool(np.isfinite(points).all()),
        )
