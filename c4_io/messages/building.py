"""Building common messages with either library's classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import Command
from c4_io.messages.clouds import pack_rows


@dataclass
class Builder:
    maker: Callable[[str], Any]  # of a type such as "std_msgs/msg/Header", from some of its fields
    octets: Callable[[bytes], Any]  # the library's fastest container for uint8[]

    def new(self, kind: str, /, **fields: Any) -> Any:
        return self.maker(kind.replace("/", "/msg/"))(**fields)

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        sec, nanosec = divmod(stamp_ns, 10**9)
        stamp = self.new("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
        return self.new("std_msgs/Header", stamp=stamp, frame_id=frame_id)

    def xyz(self, values: Any, kind: str = "Vector3") -> Any:
        x, y, z = map(float, values)
        return self.new(f"geometry_msgs/{kind}", x=x, y=y, z=z)

    def pose(self, place: Any, turn: Any = (0, 0, 0)) -> Any:
        """From a position and a rotation vector."""
        angle = math.hypot(*turn)
        x, y, z = (float(axis) * math.sin(angle / 2) / (angle or 1) for axis in turn)
        rotation = self.new("geometry_msgs/Quaternion", x=x, y=y, z=z, w=math.cos(angle / 2))
        position = self.xyz(place, "Point")
        return self.new("geometry_msgs/Pose", position=position, orientation=rotation)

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
            data=self.octets(pixels.tobytes()),
        )

    def camera_info(self, header: Any, matrix: Array, width: int, height: int) -> Any:
        """Of a pinhole camera."""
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

    def cloud(self, header: Any, found: Array, points: Array) -> Any:
        packed, fields = pack_rows(found, points)
        return self.new(
            "sensor_msgs/PointCloud2",
            header=header,
            height=1,
            width=len(packed),
            fields=[self.new("sensor_msgs/PointField", **field) for field in fields],
            point_step=packed.itemsize,
            row_step=packed.nbytes,
            data=self.octets(packed.tobytes()),
            is_dense=bool(np.isfinite(points).all()),
        )
