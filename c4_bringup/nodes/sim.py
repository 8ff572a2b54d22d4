"""`c4_sim`: the simulator as a camera, a base and a pan joint on DDS, in real time."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64MultiArray

from c4_bringup.nodes.types import build
from c4_bringup.settings import DEFAULT_TOPICS
from c4_core.command import Command
from c4_follower.mount import MountSettings
from c4_sim.hall import hall
from c4_sim.render import Renderer
from c4_sim.world import World

RATE_HZ = 15
STANDING_S = 2.0  # the walkers set off this long after the follower sends its first command
REPORT_S = 5.0


class SimNode(Node):
    """Renders the hall at 15 Hz, and moves its robot by the commands that it receives."""

    def __init__(self, world: World | None = None) -> None:
        super().__init__("c4_sim")
        rng = np.random.default_rng(0)
        self.world, self.renderer = world or hall(rng), Renderer(rng)
        self.command = Command()
        self.walked_s = -STANDING_S
        self._commanded = False
        self._moved = time.monotonic()
        types = {
            "odom": Odometry,
            "joint_states": JointState,
            "camera_info": CameraInfo,
            "depth": Image,
            "image": Image,
        }
        self.outputs = {
            role: self.create_publisher(types[role], DEFAULT_TOPICS[role], 5) for role in types
        }
        self.create_subscription(Twist, DEFAULT_TOPICS["cmd_vel"], self._on_twist, 5)
        self.create_subscription(Float64MultiArray, "pan/commands", self._on_pan, 5)
        self.create_timer(1 / RATE_HZ, self.publish_frame)
        self.create_timer(REPORT_S, self._report)

    def publish_frame(self) -> None:
        for role, message in self.sense().items():
            if role in self.outputs:
                self.outputs[role].publish(message)

    def sense(self) -> dict[str, Any]:
        """Return the sensors' messages for this moment, by role."""
        self._advance()
        stamp = self.get_clock().now().nanoseconds
        robot, mount = self.world.robot, MountSettings()
        odometry = Odometry(header=build.header(stamp, "odom"), child_frame_id=mount.base_frame)
        odometry.pose.pose = build.pose((robot.pose.x, robot.pose.y, 0), (0, 0, robot.pose.yaw))
        odometry.twist.twist = build.twist(Command(robot.linear, robot.angular))
        header = build.header(stamp, "camera_optical_frame")
        image, depth = self.renderer.render(self.world)
        return {
            "odom": odometry,
            "joint_states": JointState(header=header, name=[mount.pan_joint], position=[robot.pan]),
            "camera_info": build.camera_info(header, self.renderer.matrix, *self.renderer.size),
            "depth": build.image(header, depth, "mono16"),
            "image": build.image(header, image),
        }

    def _advance(self) -> None:
        now = time.monotonic()
        seconds, self._moved = now - self._moved, now
        self.world.robot.advance(self.command, seconds)
        if self._commanded:
            self.walked_s += seconds
        if self.walked_s > 0:
            self.world.walk(seconds)

    def _on_twist(self, message: Twist) -> None:
        self._advance()
        self._commanded = True
        self.command = replace(self.command, linear=message.linear.x, angular=message.angular.z)

    def _on_pan(self, message: Float64MultiArray) -> None:
        self._advance()
        if message.data:
            self.command = replace(self.command, pan=message.data[0])

    def _report(self) -> None:
        walked, distance = self.world.walkers[0].walked, self.world.distance
        self.get_logger().info(f"simulated: walked {walked:.1f} m, robot {distance:.2f} m behind")
