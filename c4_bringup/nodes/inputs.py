"""The inputs of a node: the camera, or other nodes' clouds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from c4_bringup.interface import CLOUD
from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.matching import MatchedInput
from c4_bringup.settings import TopicSettings, topic_names
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import FrameAssembler
from c4_io.messages.roles import INFO_OF, NONE
from c4_io.messages.synchronizer import Synchronizer, stamp_ns
from c4_stereo.frame import Frame

# With fewer than five, an image is evicted while its lost fragments are being resent. Several
# publishers share the joints.
_DEPTHS = {**dict.fromkeys(INFO_OF.values(), 1), "odom": 2, "scan": 1, "joy": 1}
_DEPTHS |= {"joint_states": 30}


def listen_to(
    node: StageNode, role: str, callback: Callable[[Any], None], need: str = "optional"
) -> MatchedInput:
    node.declare(TopicSettings, f"{role}_topic")
    if need == "optional" and node.given.get(f"{role}_topic", role) not in (role, NONE):
        need = "asked"
    names = topic_names(role, node.given)
    return MatchedInput(node, role, names, callback, _DEPTHS.get(role, 5), need)


class CameraInput:
    """Delivers whole frames, each with the messages of `paired` clouds that bear its stamp."""

    def __init__(
        self,
        node: StageNode,
        settings: CameraSettings,
        roles: Sequence[str],
        deliver: Callable[[Frame, dict[str, Any]], None],
        paired: Sequence[str] = (),
    ) -> None:
        self._deliver = deliver
        self._assembler = FrameAssembler(settings, {role: role for role in (*roles, *paired)})
        add = self._assembler.add
        self._inputs = {role: listen_to(node, role, partial(add, role), "frames") for role in roles}
        for topic in paired:
            node.listen(topic, CLOUD, partial(add, topic), wakes=True)

    @property
    def complete(self) -> bool:
        return self._assembler.complete

    @property
    def offered(self) -> int:
        return self._inputs["image"].inbox.sent

    def take(self) -> None:
        self._assembler.topics |= {role: each.topic for role, each in self._inputs.items()}
        if frame := self._assembler.take():
            self._deliver(frame, self._assembler.messages)


class CloudInput:
    """Delivers the clouds of one frame from other nodes, each frame once."""

    def __init__(
        self, node: StageNode, topics: Sequence[str], deliver: Callable[[int, dict[str, Any]], None]
    ) -> None:
        self._pairing, self._deliver = Synchronizer(topics), deliver
        add = self._pairing.add
        self._inboxes = [node.listen(t, CLOUD, partial(add, t), wakes=True) for t in topics]
        node.every(1.0, partial(self._check, node))

    @property
    def complete(self) -> bool:
        return self._pairing.complete

    @property
    def offered(self) -> int:
        return max(inbox.sent for inbox in self._inboxes)

    def take(self) -> None:
        if clouds := self._pairing.take():
            self._deliver(stamp_ns(next(iter(clouds.values()))), clouds)

    def _check(self, node: StageNode) -> None:
        topics = [inbox.subscription.topic_name for inbox in self._inboxes]
        missing = " or ".join(topic for topic in topics if not node.count_publishers(topic))
        node.complain(self, missing and f"no node publishes {missing}", serious=True, quiet=True)
