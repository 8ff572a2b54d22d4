"""The doctor's checks of what arrives on a live graph's topics."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, ReliabilityPolicy, qos_check_compatible

from c4_bringup.nodes.parameters import overridden, qos_profile
from c4_bringup.nodes.qos_matching import LOSS_FIX, OfferedQos, common_offer
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import message_class
from c4_bringup.qos import overrides_for
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.roles import INFO_OF, ROBOT_ROLES
from c4_tools.doctor.clocks import Clocks
from c4_tools.doctor.findings import Findings
from c4_tools.doctor.frames import check_frames

LISTENING_S = 3.0
KEPT_IMAGES = 15  # images of each topic, to run the pipeline on


class Streams:
    """Subscribes to a graph's topics for a few seconds at a time."""

    def __init__(
        self, node: Node, types: Mapping[str, str], findings: Findings, values: Mapping[str, Any]
    ) -> None:
        self._node, self._types, self._findings, self._values = node, types, findings, values

    def _listen(self, role: str, topic: str, callback: Callable[[Any], None]) -> PolledSubscription:
        """Subscribe with a QoS that hears every publisher."""
        offer = common_offer(self._node.get_publishers_info_by_topic(topic))
        return self._subscribe(topic, callback, 100 if role.startswith("tf") else 5, offer)

    def _subscribe(
        self, topic: str, callback: Callable[[Any], None], depth: int, offer: OfferedQos
    ) -> PolledSubscription:
        polled, message_type = PolledSubscription(callback), message_class(self._types[topic])
        qos = qos_profile(depth, *offer)
        polled.subscription = self._node.create_subscription(
            message_type, topic, polled.deliver, qos
        )
        return polled

    def listen(self, topics: Sequence[str], seconds: float) -> list[list[Any]]:
        """Return the messages that come on each topic within a time."""
        messages: list[list[Any]] = [[] for _ in topics]
        pairs = zip(topics, messages, strict=True)
        _read([self._listen("", topic, heard.append) for topic, heard in pairs], seconds)
        return messages

    def sample(self, topic: str) -> Any:
        """Return one message of a topic, or None if none comes."""
        messages: list[Any] = []
        polled = self._listen("", topic, messages.append)
        _read([polled], 1.5, lambda: bool(messages))
        self._node.destroy_subscription(polled.subscription)
        return messages[0] if messages else None

    def check(self, camera: CameraSettings, topics: dict[str, str]) -> None:
        """Listen to each role's topic, check its delivery, and run the pipeline on the frames."""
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
            if role not in (*ROBOT_ROLES, *INFO_OF.values()) and counts[role] > KEPT_IMAGES:
                arrivals.remove(next(each for each in arrivals if each[0] == role))

        subscriptions = {r: self._listen(r, t, partial(on_message, r)) for r, t in topics.items()}
        others = [self._listen("", "/clock", on_clock)] if simulated else []
        if static := topics.get("tf_static"):  # no one QoS hears both latched and volatile ones
            publishers = self._node.get_publishers_info_by_topic(static)
            for offer in {common_offer([each]) for each in publishers} - {common_offer(publishers)}:
                others.append(self._subscribe(static, partial(on_message, "tf_static"), 100, offer))
        _read([*others, *subscriptions.values()], LISTENING_S)
        for role, polled in subscriptions.items():
            self._check_delivery(role, topics[role], polled)
        if all(counts[role] for role in topics if role not in ROBOT_ROLES):
            check_frames(self._findings, self._values, camera, topics, arrivals, clocks)

    def _check_delivery(self, role: str, topic: str, polled: PolledSubscription) -> None:
        lossy = polled.subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        lossy &= role not in (*ROBOT_ROLES, *INFO_OF.values())
        if lossy and (polled.lost > polled.received / 2 or polled.received < LISTENING_S):
            sent = polled.sent
            count = f"{polled.received} of {sent} messages" if sent else "no messages"
            self._findings.problem(f"QoS: {topic} is best effort, and {count} came: {LOSS_FIX}")
        elif not polled.received and not role.startswith("tf"):
            self._findings.problem(f"nothing arrives on {topic}: check its driver's log")
        overrides = overrides_for(self._values, topic, "subscription")
        asked = overridden(copy(polled.subscription.qos_profile), overrides)
        running = self._node.get_subscriptions_info_by_topic(topic)
        readers = {each.node_name: each.qos_profile for each in running} | {"c4 follow": asked}
        for writer in self._node.get_publishers_info_by_topic(topic):
            for name, wanted in readers.items():
                compatibility, reason = qos_check_compatible(writer.qos_profile, wanted)
                if name.startswith("c4") and compatibility == QoSCompatibility.ERROR:
                    self._findings.problem(
                        f"QoS: {name} cannot hear {topic} ({reason.strip('; ')}): "
                        "change its qos_overrides"
                    )


def _read(
    subscriptions: list[PolledSubscription],
    seconds: float,
    done: Callable[[], bool] = lambda: False,
) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not done():
        for polled in subscriptions:
            polled.read()
        time.sleep(0.005)
