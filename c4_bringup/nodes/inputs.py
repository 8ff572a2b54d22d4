"""The inputs of a node: the camera, other nodes' clouds, and the robot's senses."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from c4_bringup.catalogue import TopicSettings, topic_names
from c4_bringup.interface import CLOUD
from c4_bringup.messages.cameras import CameraSettings
from c4_bringup.messages.frames import FrameAssembler
from c4_bringup.messages.pairing import Pairing, stamp_ns
from c4_bringup.messages.roles import INFO_OF, TF
from c4_bringup.messages.senses import Senses
from c4_bringup.nodes.base import StageNode, is_installed
from c4_bringup.nodes.inbox import Inbox
from c4_bringup.nodes.matching import MatchedInput
from c4_stereo.frame import Frame

# With fewer than five, an image is evicted while its lost fragments are being resent. Several
# publishers share the joints and TF.
_DEPTHS = {**dict.fromkeys(INFO_OF.values(), 1), "odom": 2, "scan": 1, "joy": 1}
_DEPTHS |= {"joint_states": 30, "tf_static": 100}


def listen_to(
    node: StageNode, role: str, callback: Callable[[Any], None], need: str = "optional"
) -> MatchedInput:
    node.declare(TopicSettings, f"{role}_topic")
    if need == "optional" and node.given.get(f"{role}_topic", role) != role:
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
        return self._inputs["image"].inbox.received + self._inputs["image"].inbox.lost

    def take(self) -> None:
        self._assembler.topics |= {role: each.topic for role, each in self._inputs.items()}
        if frame := self._assembler.take():
            self._deliver(frame, self._assembler.messages)


class CloudInput:
    """Delivers the clouds of one frame from other nodes, each frame once."""

    def __init__(
        self, node: StageNode, topics: Sequence[str], deliver: Callable[[int, dict[str, Any]], None]
    ) -> None:
        self._pairing, self._deliver = Pairing(topics), deliver
        add = self._pairing.add
        self._inboxes = [node.listen(t, CLOUD, partial(add, t), wakes=True) for t in topics]
        node.every(1.0, partial(self._check, node))

    @property
    def complete(self) -> bool:
        return self._pairing.complete

    @property
    def offered(self) -> int:
        return max(inbox.received + inbox.lost for inbox in self._inboxes)

    def take(self) -> None:
        if clouds := self._pairing.take():
            self._deliver(stamp_ns(next(iter(clouds.values()))), clouds)

    def _check(self, node: StageNode) -> None:
        topics = [inbox.subscription.topic_name for inbox in self._inboxes]
        missing = " or ".join(topic for topic in topics if not node.count_publishers(topic))
        node.complain(self, missing and f"no node publishes {missing}", serious=True, quiet=True)


def listen_to_motion(node: StageNode, senses: Senses) -> None:
    listen_to(node, "odom", partial(senses.add, "odom"))
    if senses.mount.pan:
        listen_to(node, "joint_states", partial(senses.add, "joint_states"), "asked")
    if is_installed(TF):
        _TransformInput(node, senses)


class _TransformInput:
    """`/tf` is busy, so it is read twice a second, and only while `/tf_static` is not enough."""

    def __init__(self, node: StageNode, senses: Senses) -> None:
        self._node, self._senses = node, senses
        self._moving: Inbox | None = None
        add = partial(senses.add, "tf_static")
        # Robots that share a network keep their trees apart by namespace, or by frame names.
        names = "tf_static", "/tf_static"
        MatchedInput(node, "tf_static", names, add, _DEPTHS["tf_static"], "optional")
        node.every(0.5, self._read)

    def _read(self) -> None:
        node, wanted = self._node, set(self._senses.placed_by.values()) - {"static TF"}
        if wanted and not self._moving:
            topic = "tf" if node.count_publishers(node.resolve_topic_name("tf")) else "/tf"
            if node.count_publishers(node.resolve_topic_name(topic)):
                add = partial(self._senses.add, "tf")
                self._moving = Inbox(node.subscribe(topic, TF, add, depth=30, reliable=False))
        elif self._moving and not wanted:
            node.destroy_subscription(self._moving.subscription)
            self._moving = None
        if self._moving:
            self._moving.read()
