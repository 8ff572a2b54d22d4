"""`c4_bag`: plays a bag's camera, odometry, laser and TF, and none of its commands."""

import json
import time
from contextlib import ExitStack
from pathlib import Path

from rclpy.node import Node

from c4_bringup.interface import TWISTS
from c4_bringup.nodes.parameters import qos_profile
from c4_bringup.nodes.types import is_installed, message_class
from c4_io.bags.bag import Bag
from c4_io.messages.roles import LATCHED_ROLES, ROBOT_ROLES

SETTLE_S = 1.0  # for the other subscribers to be found, and for the last frame to be used
LONGEST_PAUSE_S = 2.0


class PlayerNode(Node):
    """Plays a bag at its recorded pace.

    Its `routes` parameter is JSON: for each role, the recorded topic and the one to play on.
    """

    def __init__(self) -> None:
        super().__init__("c4_bag")
        path, routes = (str(self.declare_parameter(n, "").value) for n in ("bag", "routes"))
        self._files = ExitStack()
        self._bag = Bag(Path(path).expanduser(), self._files)
        self._outputs, topics = {}, {}
        for role, (recorded, played) in json.loads(routes).items():
            if is_installed(kind := self._bag.types[recorded]):
                qos = qos_profile(
                    100 if role.startswith("tf") else 5, latched=role in LATCHED_ROLES
                )
                self._outputs[role] = self.create_publisher(message_class(kind), played, qos)
                topics[role] = recorded
        # It subscribes as a base would, so that commands ramp up as they do on a robot.
        self.create_subscription(message_class(TWISTS["twist"]), "cmd_vel", lambda _: None, 1)
        self._entries = self._bag.entries(topics)
        self._next = next(self._entries, None)
        self._due: float | None = None
        self._started = self.finished = False
        self.create_timer(0.005, self._play)

    def _play(self) -> None:
        """Once the camera's topics have subscribers, publish every message that is due."""
        now = time.monotonic()
        if self._due is None:
            camera = [each for role, each in self._outputs.items() if role not in ROBOT_ROLES]
            if all(each.get_subscription_count() for each in camera):
                self._due = now + SETTLE_S
            return
        while self._next and self._due <= now:
            (role, entry), self._next = self._next, next(self._entries, None)
            self._outputs[role].publish(bytes(entry.serialised()))
            self._started |= role not in LATCHED_ROLES
            pause = (self._next[1].time_ns - entry.time_ns) / 1e9 if self._next else SETTLE_S
            if self._started:  # what is published only once comes first, whenever it was recorded
                self._due += min(max(pause, 0), LONGEST_PAUSE_S)
            if not self._next:
                ending = "the bag has ended, so the follower will stop for want of frames"
                self.get_logger().info("; ".join([ending, *self._bag.notes]))
        self.finished = not self._next and self._due <= now

    def destroy_node(self) -> None:
        self._files.close()
        super().destroy_node()
