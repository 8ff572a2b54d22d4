"""What the ROS graph says about the base's command topic. The follower and the doctor both ask."""

from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from c4_bringup.interface import TWISTS

_LISTENERS = "c4_follower", "c4_doctor"  # they subscribe only to hear other publishers


class TypeMatch(NamedTuple):
    twist: str  # the key of `TWISTS` to send; empty if the subscribers do not settle it
    problem: str = ""


def cmd_vel_subscribers(node: Node, topic: str) -> list[Any]:
    """The subscribers that could carry out a command."""
    return [
        subscriber
        for subscriber in node.get_subscriptions_info_by_topic(topic)
        if subscriber.topic_type in TWISTS.values() and subscriber.node_name not in _LISTENERS
    ]


def match_type(topic: str, cmd_vel_type: str, bases: list[Any]) -> TypeMatch:
    """Choose between `Twist` and `TwistStamped`."""
    type_names = {base.topic_type for base in bases}
    taken = [twist for twist, type_name in TWISTS.items() if type_name in type_names]
    if cmd_vel_type != "auto":
        if taken and cmd_vel_type not in taken:
            problem = f"{topic}'s subscriber takes {taken[0]}: change cmd_vel_type"
            return TypeMatch(cmd_vel_type, problem)
        return TypeMatch(cmd_vel_type)
    if len(taken) > 1:
        return TypeMatch(
            "", f"{topic} has both Twist and TwistStamped subscribers: set cmd_vel_type"
        )
    return TypeMatch(taken[0] if taken else "")


def why_not_received(topic: str, bases: list[Any], latched: bool = False) -> str:
    """Why no base would receive a command, if none would."""
    if not bases:
        return f"no base subscribes to {topic}: start it, or set cmd_vel_topic"
    durabilities = {base.qos_profile.durability for base in bases}
    if not latched and durabilities == {DurabilityPolicy.TRANSIENT_LOCAL}:
        override = f"qos_overrides.{topic}.publisher.durability:=transient_local"
        return f"{topic}'s subscriber takes only latched commands: set {override}"
    return ""


def other_publishers(node: Node, topic: str) -> list[str]:
    """The names of the nodes that publish on the topic, apart from one follower."""
    publishers = node.get_publishers_info_by_topic(topic)
    names = [f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in publishers]
    follower = f"{node.get_namespace().rstrip('/')}/c4_follower"
    if follower in names:
        names.remove(follower)
    return sorted(set(names))


def conflict(topic: str, names: list[str]) -> str:
    """The message for other nodes that send commands to the same base."""
    return (
        f"{' or '.join(names)} also publishes on {topic}, so the base gets mixed commands: "
        "stop it, or give each its own topic on a mux"
    )
