"""The publishers that move the robot."""

import math
import time
from collections.abc import Iterable
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy

from c4_bringup.interface import TWISTS
from c4_bringup.nodes.base import StageNode, throttle
from c4_bringup.nodes.types import build
from c4_bringup.settings import DriveSettings, TopicSettings, topic_names
from c4_core.rows import Command
from c4_follower.mount import MountSettings
from c4_follower.states import MOVING, Decision

PARTING_ZERO_S = 0.3  # after a disable; silence then lets a teleop mux take over
RESPAWN_ZERO_S = 1.0  # longer, since the base may be found after another subscriber


def match_base(topic: str, wanted: str, subscribers: Iterable[Any]) -> tuple[str, str]:
    """The kind of twist to send, or none if the subscribers do not settle it; and any problem."""
    types = {each.topic_type for each in subscribers}
    kinds = [kind for kind, name in TWISTS.items() if name in types]
    if wanted != "auto":
        problem = kinds and wanted not in kinds
        return (
            wanted,
            f"{topic}'s subscriber takes {kinds[0]}: change cmd_vel_type" if problem else "",
        )
    if len(kinds) > 1:
        return "", f"{topic} has both Twist and TwistStamped subscribers: set cmd_vel_type"
    return "".join(kinds), ""


def deaf_base(topic: str, subscribers: list[Any], latched: bool = False) -> str:
    """Why no base would hear a command, if none would."""
    takers = [each.qos_profile for each in subscribers if each.topic_type in TWISTS.values()]
    if not takers:
        return f"no base subscribes to {topic}: start it, or set cmd_vel_topic"
    if not latched and all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in takers):
        override = f"qos_overrides.{topic}.publisher.durability:=transient_local"
        return f"{topic}'s subscriber takes only latched commands: set {override}"
    return ""


class Drive:
    def __init__(self, node: StageNode, settings: DriveSettings, mount: MountSettings) -> None:
        self._node, self._wanted, self._mount = node, settings.cmd_vel_type, mount
        node.declare(TopicSettings, "cmd_vel_topic")
        self._advertise("twist" if self._wanted == "auto" else self._wanted)
        self._pan = node.publisher("pan/commands") if mount.pan else None
        self._quiet_from, self._owes_zero = -math.inf, settings.respawned
        self._heard_at = time.monotonic()
        self.problem = ""
        node.every(0.5, self._match_subscribers)

    @property
    def heard(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def send(self, decision: Decision, yielding: bool) -> None:
        """While `yielding` the base to someone else, fall silent after a brief zero."""
        throttle.pay()
        if not yielding:
            self._quiet_from, self._owes_zero = math.inf, False
        elif self._owes_zero and self.heard:
            self._quiet_from, self._owes_zero = time.monotonic() + RESPAWN_ZERO_S, False
        elif self._quiet_from == math.inf:
            self._quiet_from = time.monotonic() + PARTING_ZERO_S
        self._publish(decision.command)
        if self._pan and decision.state in MOVING:
            self._pan.publish(build.new("std_msgs/Float64MultiArray", data=[decision.command.pan]))

    def halt(self) -> None:
        """The last word before the process ends, since a base may keep its last command."""
        if self._publish(Command()):
            self._publisher.wait_for_all_acked(Duration(seconds=0.5))
            time.sleep(0.1)  # a subscriber may discard what it has not yet taken when we vanish

    def _publish(self, command: Command) -> bool:
        if time.monotonic() >= self._quiet_from:
            return False
        message: Any = build.twist(command)
        if self._kind == "twist_stamped":
            header = build.header(self._node.get_clock().now().nanoseconds, self._mount.base_frame)
            message = build.new("geometry_msgs/TwistStamped", header=header, twist=message)
        self._publisher.publish(message)
        return True

    def _advertise(self, kind: str) -> None:
        (topic,) = topic_names("cmd_vel", self._node.given)
        self._kind, self._publisher = kind, self._node.publisher(topic, kind=TWISTS[kind])

    def _match_subscribers(self) -> None:
        topic = self._publisher.topic_name
        subscribers = self._node.get_subscriptions_info_by_topic(topic)
        kind, self.problem = match_base(topic, self._wanted, subscribers)
        if kind and kind != self._kind:
            self._node.destroy_publisher(self._publisher)
            self._advertise(kind)
        self._heard_at = time.monotonic() if self.heard else self._heard_at
        unheard = time.monotonic() > self._heard_at + 3
        self._node.complain(self, deaf_base(topic, subscribers) if unheard else "")
