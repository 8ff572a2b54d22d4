"""Subscribing to whatever a driver publishes, and saying why when nothing comes."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from c4_bringup.nodes.base import StageNode
from c4_io.messages.roles import ONCE, TYPES_OF

SILENT_S = 2.0
LOSS_FIX = "make the publisher reliable, or start it with config/fastdds.xml"


def matched_qos(publishers: Sequence[Any]) -> tuple[bool, bool]:
    """Whether all of them are reliable, and whether all are latched."""
    offers = [each.qos_profile for each in publishers]
    return (
        all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers),
        all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers),
    )


class MatchedInput:
    """Takes on the type and the QoS of the publisher of the first of `names` that has one.

    Best effort would suit every publisher, but it loses most large images from a reliable one.
    """

    def __init__(
        self,
        node: StageNode,
        role: str,
        names: Sequence[str],
        callback: Callable[[Any], None],
        depth: int,
        need: str,
    ) -> None:
        """`need` is "frames" if none can be made without it, "asked" for, or "optional"."""
        self._node, self._role, self._need = node, role, need
        self._names = {node.resolve_topic_name(name): name for name in names}
        self.topic, self._depth = next(iter(self._names)), depth
        # A small message needs no resending, and a reliable reader has to acknowledge each.
        self._reliable = need == "frames" or role in ONCE
        self._shape = self.topic, TYPES_OF[role][0], self._reliable, False
        wakes = need == "frames" and role not in ONCE
        name, kind = self._names[self.topic], TYPES_OF[role][0]
        self.inbox = node.listen(name, kind, callback, wakes, depth=depth, reliable=self._reliable)
        self._since, self._counted = time.monotonic(), (0, 0)
        self._lossy = False
        node.every(0.2 if self._reliable else 1.0, self._check)

    def _check(self) -> None:
        silence = time.monotonic() - max(self.inbox.heard, self._since)
        settled = silence < 0.25 or (self._role in ONCE and self.inbox.received)
        complaint = ""
        if not (settled and self.inbox.received and self.topic == next(iter(self._names))):
            complaint = self._rematch(silence)
        if not complaint and self._losing():
            self._node.complain(self, f"most of {self.topic} is lost on the way: {LOSS_FIX}")
        else:
            self._node.complain(self, complaint, self._need == "frames")

    def _losing(self) -> bool:
        """A reliable stream drops frames only when this node is busy, as it should."""
        received, lost = (self.inbox.received, self.inbox.lost)
        arrived, missed = received - self._counted[0], lost - self._counted[1]
        if arrived + missed >= 30:
            self._counted, self._lossy = (received, lost), missed > arrived
        return self._lossy and self.inbox.wakes and not self._shape[2]

    def _rematch(self, silence: float) -> str:
        """Follow the publishers. Returns what is wrong, if anything is."""
        topic = next((name for name in self._names if self._node.count_publishers(name)), None)
        overdue = silence > SILENT_S and self._need != "optional"
        if topic is None:
            return self._unpublished() if overdue else ""
        publishers = self._node.get_publishers_info_by_topic(topic)
        kinds = [each.topic_type for each in publishers]
        kind = next((each for each in TYPES_OF[self._role] if each in kinds), None)
        if kind is None:
            return f"{topic} is {', '.join(set(kinds))}, not {' or '.join(TYPES_OF[self._role])}"
        reliable, latched = matched_qos(publishers)
        shape = topic, kind, reliable and self._reliable, latched and self._role in ONCE
        if shape != self._shape:
            self._resubscribe(*shape)
            return ""
        if not overdue or (self._role in ONCE and self.inbox.received):
            return ""
        asked = self.inbox.subscription.qos_profile
        if asked.reliability == ReliabilityPolicy.RELIABLE and not reliable:
            return f"{topic} is best effort, but qos_overrides asks for reliable"
        if asked.durability == DurabilityPolicy.TRANSIENT_LOCAL and not latched:
            return f"{topic} is volatile, but qos_overrides asks for transient_local"
        lossy = self.inbox.wakes and not reliable
        return f"nothing arrives on {topic}" + f": {LOSS_FIX}" * lossy

    def _resubscribe(self, topic: str, kind: str, reliable: bool, latched: bool) -> None:
        callback, qos = self.inbox.subscription.callback, {"reliable": reliable, "latched": latched}
        self._node.destroy_subscription(self.inbox.subscription)
        name = self._names[topic]
        self.inbox.subscription = self._node.subscribe(
            name, kind, callback, depth=self._depth, **qos
        )
        self.topic, self._shape = topic, (topic, kind, reliable, latched)
        self._since = time.monotonic()

    def _unpublished(self) -> str:
        others = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(TYPES_OF[self._role])
            and "/c4/" not in name
            and self._node.count_publishers(name)
        ]
        choices = f" to one of {', '.join(sorted(others)[:8])}" if others else ""
        return (
            f"nothing publishes {self.topic}: start its driver, or set {self._role}_topic{choices}"
        )
