"""Listening to a live graph's topics, and checking what arrives."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, ReliabilityPolicy, qos_check_compatible

from c4_bringup.nodes.matching import LOSS_FIX, matched_qos
from c4_bringup.nodes.parameters import overridden, qos_profile
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import message_class
from c4_bringup.qos import overrides_for
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.roles import INFO_OF, ROBOT_ROLES
from c4_tools.doctor.clocks import Clocks
from c4_tools.doctor.findings import Findings
from c4_tools.doctor.trial import examine

LISTENING_S = 3.0
KEPT = 15  # images of each topic, to run the pipeline on


class Streams:
    def __init__(
        self, node: Node, types: Mapping[str, str], findings: Findings, values: Mapping[str, Any]
    ) -> None:
        self._node, self._types, self._findings, self._values = node, types, findings, values

    def _listen(self, role: str, topic: str, callback: Callable[[Any], None]) -> PolledSubscription:
        reliable, latched = matched_qos(self._node.get_publishers_info_by_topic(topic))
        qos = qos_profile(100 if role.startswith("tf") else 5, reliable, latched)
        kind = message_class(self._types[topic])
        return PolledSubscription(self._node.create_subscription(kind, topic, callback, qos))

    def sample(self, topic: str) -> Any:
        messages: list[Any] = []
        inbox = self._listen("", topic, messages.append)
        _read([inbox], 1.5, lambda: bool(messages))
        self._node.destroy_subscription(inbox.subscription)
        return messages[0] if messages else None

    def check(self, camera: CameraSettings, topics: dict[str, str]) -> None:
        clocks, arrivals, counts = Clocks(), [], Counter[str]()
        simulated = "/clock" in self._types and self._values.get("use_sim_time")
        sim_time: list[int] = []

        def on_clock(message: Any) -> None:
            sim_time[:] = [message.clock.sec * 10**9 + message.clock.nanosec]

        def on_message(role: str, message: Any) -> None:
            if sim_time or not simulated:
                clocks.add(role, message, sim_time[0] if simulated else time.time_ns())
            counts[role] += 1
            # The last are kept, since the topics are found at different moments.
            arrivals.append((role, lambda: message))
            if role not in (*ROBOT_ROLES, *INFO_OF.values()) and counts[role] > KEPT:
                arrivals.remove(next(each for each in arrivals if each[0] == role))

        inboxes = {r: self._listen(r, t, partial(on_message, r)) for r, t in topics.items()}
        clock = [self._listen("", "/clock", on_clock)] if simulated else []
        _read([*clock, *inboxes.values()], LISTENING_S)
        for role, inbox in inboxes.items():
            self._check_delivery(role, topics[role], inbox)
        if all(counts[role] for role in topics if role not in ROBOT_ROLES):
            examine(self._findings, self._values, camera, topics, arrivals, clocks)

    def _check_delivery(self, role: str, topic: str, inbox: PolledSubscription) -> None:
        fragile = inbox.subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        fragile &= role not in (*ROBOT_ROLES, *INFO_OF.values())
        if fragile and (inbox.lost > inbox.received / 2 or inbox.received < LISTENING_S):
            sent = inbox.sent
            count = f"{inbox.received} of {sent} messages" if sent else "no messages"
            self._findings.problem(f"QoS: {topic} is best effort, and {count} came: {LOSS_FIX}")
        elif not inbox.received and not role.startswith("tf"):
            self._findings.problem(f"nothing arrives on {topic}: check its driver's log")
        overrides = overrides_for(self._values, topic, "subscription")
        asked = overridden(copy(inbox.subscription.qos_profile), overrides)
        running = self._node.get_subscriptions_info_by_topic(topic)
        readers = {each.node_name: each.qos_profile for each in running} | {"c4_follow": asked}
        for writer in self._node.get_publishers_info_by_topic(topic):
            for name, wanted in readers.items():
                verdict, reason = qos_check_compatible(writer.qos_profile, wanted)
                if name.startswith("c4_") and verdict == QoSCompatibility.ERROR:
                    self._findings.problem(
                        f"QoS: {name} cannot hear {topic} ({reason.strip('; ')}): "
                        "change its qos_overrides"
                    )


def _read(
    inboxes: list[PolledSubscription], seconds: float, done: Callable[[], bool] = lambda: False
) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not done():
        for inbox in inboxes:
            inbox.read()
        time.sleep(0.005)
