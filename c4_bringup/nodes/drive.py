"""Publishes the supervisor's commands for the base and the pan joint."""

import math
import time
from collections import deque
from typing import Any

from rclpy.duration import Duration

from c4_bringup.interface import TWISTS
from c4_bringup.nodes import base_graph
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import build
from c4_bringup.settings import DriveSettings, TopicSettings, topic_names
from c4_pipeline import Decision, Pipeline, Reason

GRAPH_PERIOD_S = 0.5
NO_SUBSCRIBER_WARNING_S = 3.0
CONFLICT_WARNING_S = 2.0  # after the last command that was not ours
REMEMBERED_COMMANDS, ECHO_QUEUE = 30, 10
ACK_TIMEOUT_S = 0.5
LINGER_S = 0.1  # a subscriber may discard what it has not yet taken when the publisher vanishes


class Drive:
    """Sends the type of twist that the base takes, and warns of others who command it too."""

    def __init__(self, node: C4Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._cmd_vel_type = node.declare(DriveSettings.pick(node.user_settings)).cmd_vel_type
        node.declare(TopicSettings.pick(node.user_settings), "cmd_vel_topic")
        (self._name,) = topic_names("cmd_vel", node.user_settings)
        self._advertise("twist" if self._cmd_vel_type == "auto" else self._cmd_vel_type)
        self._pan = node.publisher("pan/commands") if pipeline.mount.pan else None
        self._has_subscriber, self._received_at = False, time.monotonic()
        # While others publish on the topic too, we listen, to learn whether they really send.
        self._echo: PolledSubscription | None = None
        self._sent: deque[tuple[float, float]] = deque(maxlen=REMEMBERED_COMMANDS)
        self._conflict_at = -math.inf
        self.report_base()
        node.every(GRAPH_PERIOD_S, self._check_graph)

    def report_base(self) -> None:
        """Tell the supervisor whether anything receives its commands."""
        listening = (
            self._has_subscriber if self._echo else self._publisher.get_subscription_count() > 0
        )
        self._pipeline.supervisor.base_listening = listening

    def send(self, decision: Decision) -> None:
        """Publish the velocity and the pan angle, each only if the decision says so."""
        command = decision.command
        if decision.send_velocity:
            message: Any = build.twist(command)
            if self._twist == "twist_stamped":
                now_ns = self._node.get_clock().now().nanoseconds
                header = build.header(now_ns, self._pipeline.mount.base_frame)
                message = build.new("geometry_msgs/TwistStamped", header=header, twist=message)
            self._publisher.publish(message)
            self._sent.append((command.linear, command.angular))
        if self._pan and decision.may_move:
            self._pan.publish(build.new("std_msgs/Float64MultiArray", data=[command.pan]))

    def send_last(self, decision: Decision) -> None:
        """Send the decision with which the process ends, and wait until it has been delivered."""
        self.send(decision)
        if decision.send_velocity:
            self._publisher.wait_for_all_acked(Duration(seconds=ACK_TIMEOUT_S))
            time.sleep(LINGER_S)

    def _advertise(self, twist: str) -> None:
        self._twist = twist
        self._publisher = self._node.publisher(self._name, type_name=TWISTS[twist])

    def _check_graph(self) -> None:
        node, topic, now = self._node, self._publisher.topic_name, time.monotonic()
        bases = base_graph.cmd_vel_subscribers(node, topic)
        twist, problem = base_graph.match_type(topic, self._cmd_vel_type, bases)
        self._pipeline.supervisor.set_fault(Reason.CMD_VEL_TYPE, problem)
        if twist and twist != self._twist:
            self._stop_echo()  # a process cannot hold two types on one topic
            node.destroy_publisher(self._publisher)
            self._advertise(twist)

        self._has_subscriber = bool(bases)
        self.report_base()
        if self._pipeline.supervisor.base_listening:
            self._received_at = now
        unreceived = now > self._received_at + NO_SUBSCRIBER_WARNING_S
        node.warn("unreceived", base_graph.why_not_received(topic, bases) if unreceived else "")

        others = (
            base_graph.other_publishers(node, topic) if node.count_publishers(topic) > 1 else []
        )
        if not others:
            self._stop_echo()
        elif not self._echo:
            self._echo = node.listen(
                self._name, TWISTS[self._twist], self._on_echo, depth=ECHO_QUEUE, reliable=False
            )
        in_conflict = others and now < self._conflict_at + CONFLICT_WARNING_S
        node.warn("conflict", base_graph.conflict(topic, others) if in_conflict else "")

    def _on_echo(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        ours = (twist.linear.x, twist.angular.z) in self._sent
        if self._pipeline.decision.may_move and not ours:
            self._conflict_at = time.monotonic()

    def _stop_echo(self) -> None:
        if self._echo:
            self._node.stop_listening(self._echo)
            self._echo = None
