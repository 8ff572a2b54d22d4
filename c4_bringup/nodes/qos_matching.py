"""Subscribes to whatever a driver publishes, and says why when nothing comes."""

import time
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.subscription import Polling
from c4_io.messages.roles import LATCHED_ROLES, TYPES_OF

FLOWING_S, SILENT_S = 0.25, 2.0
FRAME_CHECK_PERIOD_S, CHECK_PERIOD_S = 0.2, 1.0
LOSS_SAMPLE = 30  # messages, over which the loss is judged
MAX_SUGGESTIONS = 8
LOSS_FIX = "make the publisher reliable, or start it with config/fastdds.xml"


class Requirement(Enum):
    """How much a node needs an input."""

    FOR_FRAMES = auto()  # no frame can be made without it
    REQUESTED = auto()  # the user asked for it, so its absence is worth a warning
    OPTIONAL = auto()


class OfferedQos(NamedTuple):
    """The QoS that publishers offer."""

    reliable: bool
    latched: bool


def common_offer(publishers: Sequence[Any]) -> OfferedQos:
    """The strongest QoS with which a subscription hears all of the publishers."""
    profiles = [publisher.qos_profile for publisher in publishers]
    return OfferedQos(
        all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles),
        all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles),
    )


def unpublished(role: str, topic: str) -> str:
    """The message for an input that no one publishes."""
    return f"nothing publishes {topic}: start its driver, or set {role}_topic"


def wrong_type(role: str, topic: str, type_names: Iterable[str]) -> str:
    """The message for an input that has another type than its role needs."""
    wanted = " or ".join(TYPES_OF[role])
    return f"{topic} is {', '.join(sorted(set(type_names)))}, not {wanted}: set {role}_topic"


class MatchedInput:
    """Subscribes to the first of `names` that is published, with its publishers' type and QoS.

    Best effort would suit every publisher, but it loses most large images from a reliable one.
    """

    def __init__(
        self,
        node: C4Node,
        role: str,
        names: Sequence[str],
        callback: Callable[[Any], None],
        queue_depth: int,
        requirement: Requirement,
    ) -> None:
        self._node, self._role, self._requirement, self._queue_depth = (
            node,
            role,
            requirement,
            queue_depth,
        )
        self._names = {node.resolve_topic_name(name): name for name in names}
        self.topic = self._first_choice = next(iter(self._names))
        # Other messages are small and need no resending, and each would have to be acknowledged.
        self._wants_reliable = requirement is Requirement.FOR_FRAMES
        self._type_name, self._offer = TYPES_OF[role][0], OfferedQos(self._wants_reliable, False)
        self._carries_frames = requirement is Requirement.FOR_FRAMES and role not in LATCHED_ROLES
        self.polled = node.listen(
            self._names[self.topic],
            self._type_name,
            callback,
            Polling.ON_ARRIVAL if self._carries_frames else Polling.BEFORE_FRAMES,
            depth=queue_depth,
            reliable=self._wants_reliable,
        )
        self._subscribed_at = time.monotonic()
        self._judged_received = self._judged_lost = 0
        self._mostly_lost = False
        node.every(
            FRAME_CHECK_PERIOD_S if requirement is Requirement.FOR_FRAMES else CHECK_PERIOD_S,
            self._check,
        )

    def _check(self) -> None:
        silence_s = time.monotonic() - max(self.polled.last_arrival, self._subscribed_at)
        flowing = self.polled.received and (silence_s < FLOWING_S or self._role in LATCHED_ROLES)
        problem = "" if flowing and self.topic == self._first_choice else self._rematch(silence_s)
        if not problem and self._losing_frames():
            self._node.warn(self, f"most of {self.topic} is lost on the way: {LOSS_FIX}")
        else:
            self._node.warn(self, problem, stops_frames=self._requirement is Requirement.FOR_FRAMES)

    def _losing_frames(self) -> bool:
        """Whether most of a best-effort stream is lost. A reliable one drops frames on purpose."""
        received = self.polled.received - self._judged_received
        lost = self.polled.lost - self._judged_lost
        if received + lost >= LOSS_SAMPLE:
            self._judged_received, self._judged_lost = self.polled.received, self.polled.lost
            self._mostly_lost = lost > received
        return self._mostly_lost and self._carries_frames and not self._offer.reliable

    def _rematch(self, silence_s: float) -> str:
        """Subscribe anew if the publishers have changed. Returns what is wrong, if anything is."""
        node, role = self._node, self._role
        overdue = silence_s > SILENT_S and self._requirement is not Requirement.OPTIONAL
        topic = next((name for name in self._names if node.count_publishers(name)), None)
        if topic is None:
            return unpublished(role, self.topic) + self._suggestions() if overdue else ""

        publishers = node.get_publishers_info_by_topic(topic)
        type_names = [publisher.topic_type for publisher in publishers]
        type_name = next((name for name in TYPES_OF[role] if name in type_names), None)
        if type_name is None:
            return wrong_type(role, topic, type_names)
        offered = common_offer(publishers)
        offer = OfferedQos(
            offered.reliable and self._wants_reliable, offered.latched and role in LATCHED_ROLES
        )
        if (topic, type_name, offer) != (self.topic, self._type_name, self._offer):
            name = self._names[topic]
            node.resubscribe(
                self.polled, name, type_name, depth=self._queue_depth, **offer._asdict()
            )
            self.topic, self._type_name, self._offer = topic, type_name, offer
            self._subscribed_at = time.monotonic()
            return ""
        if not overdue or (role in LATCHED_ROLES and self.polled.received):
            return ""
        return self._why_silent(offered)

    def _why_silent(self, offered: OfferedQos) -> str:
        requested = self.polled.subscription.qos_profile
        if requested.reliability == ReliabilityPolicy.RELIABLE and not offered.reliable:
            return f"{self.topic} is best effort, but qos_overrides asks for reliable"
        if requested.durability == DurabilityPolicy.TRANSIENT_LOCAL and not offered.latched:
            return f"{self.topic} is volatile, but qos_overrides asks for transient_local"
        if self._carries_frames and not offered.reliable:
            return f"nothing arrives on {self.topic}: {LOSS_FIX}"
        return f"nothing arrives on {self.topic}"

    def _suggestions(self) -> str:
        candidates = [
            name
            for name, type_names in self._node.get_topic_names_and_types()
            if set(type_names) & set(TYPES_OF[self._role])
            and "/c4/" not in name
            and self._node.count_publishers(name)
        ]
        return f" to one of {', '.join(sorted(candidates)[:MAX_SUGGESTIONS])}" if candidates else ""
