"""The sources of a process's frames: the camera's topics, or the clouds of earlier nodes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from c4_bringup.interface import CLOUD
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.qos_matching import MatchedInput, Requirement
from c4_bringup.nodes.subscription import Polling
from c4_bringup.settings import TopicSettings, topic_names
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import FrameAssembler
from c4_io.messages.roles import INFO_OF, NONE
from c4_io.messages.synchronizer import Synchronizer, stamp_ns
from c4_io.messages.vision import read_boxes
from c4_pipeline import Result

# Fills in the part of a result that another node's message holds.
Reader = Callable[[Result, Any], None]

# With a queue of under five, an image is evicted while its lost fragments are being resent.
IMAGE_QUEUE = 5
# Two odometry readings are enough to interpolate between. Several publishers may share the joints
# and the scans, so those queues are longer.
QUEUES = {**dict.fromkeys(INFO_OF.values(), 1), "odom": 2, "scan": 4, "joy": 1, "joint_states": 30}
CHECK_PERIOD_S = 1.0


def listen_to(
    node: C4Node, role: str, callback: Callable[[Any], None], requirement: Requirement
) -> MatchedInput:
    """Subscribe to an input, and declare its `*_topic` parameter."""
    node.declare(TopicSettings.pick(node.user_settings), f"{role}_topic")
    names = topic_names(role, node.user_settings)
    return MatchedInput(node, role, names, callback, QUEUES.get(role, IMAGE_QUEUE), requirement)


def listen_unless_none(node: C4Node, role: str, callback: Callable[[Any], None]) -> None:
    """Subscribe to an optional input, unless its topic is set to `none`."""
    topic = node.user_settings.get(f"{role}_topic", role)
    if topic == NONE:
        node.declare(TopicSettings.pick(node.user_settings), f"{role}_topic")
    else:
        listen_to(
            node, role, callback, Requirement.OPTIONAL if topic == role else Requirement.REQUESTED
        )


class CameraSource:
    """Frames from the camera, each with the `clouds` and any given boxes that bear its stamp."""

    def __init__(
        self,
        node: C4Node,
        camera: CameraSettings,
        roles: Sequence[str],
        clouds: Mapping[str, Reader],
        person_classes: str = "",
    ) -> None:
        self._node, self._readers = node, dict(clouds)
        self._classes = [name.strip() for name in person_classes.lower().split(",")]
        if "detections" in roles:
            self._readers["detections"] = self._read_boxes
        self._assembler = FrameAssembler(camera, {role: role for role in (*roles, *clouds)})
        self._inputs = {
            role: listen_to(node, role, partial(self._assembler.add, role), Requirement.FOR_FRAMES)
            for role in roles
        }
        for topic in clouds:
            node.listen(topic, CLOUD, partial(self._assembler.add, topic), Polling.ON_ARRIVAL)

    @property
    def ready(self) -> bool:
        return self._assembler.complete

    @property
    def frames_sent(self) -> int:
        return self._inputs["image"].polled.sent

    def take(self) -> Result | None:
        self._assembler.topics |= {role: matched.topic for role, matched in self._inputs.items()}
        frame = self._assembler.take()
        if frame is None:
            return None
        result = Result.of(frame)
        for name, read in self._readers.items():
            read(result, self._assembler.messages[name])
        return result

    def _read_boxes(self, result: Result, message: Any) -> None:
        result.external_boxes, other_classes = read_boxes(message, self._classes)
        if len(result.external_boxes):
            self._node.warn("classes", "")
        elif other_classes:
            hint = f"the other detector sees only {', '.join(other_classes)}: check person_classes"
            self._node.warn("classes", hint, log=False)


class CloudSource:
    """Frames from earlier nodes: one cloud on each topic, all with the same stamp."""

    def __init__(self, node: C4Node, clouds: Mapping[str, Reader]) -> None:
        self._node, self._readers, self._synchronizer = node, clouds, Synchronizer(clouds)
        self._subscriptions = [
            node.listen(topic, CLOUD, partial(self._synchronizer.add, topic), Polling.ON_ARRIVAL)
            for topic in clouds
        ]
        node.every(CHECK_PERIOD_S, self._check_publishers)

    @property
    def ready(self) -> bool:
        return self._synchronizer.complete

    @property
    def frames_sent(self) -> int:
        return max(polled.sent for polled in self._subscriptions)

    def take(self) -> Result | None:
        clouds = self._synchronizer.take()
        if clouds is None:
            return None
        result = Result(stamp_ns(next(iter(clouds.values()))))
        for topic, read in self._readers.items():
            read(result, clouds[topic])
        return result

    def _check_publishers(self) -> None:
        topics = [polled.subscription.topic_name for polled in self._subscriptions]
        missing = " or ".join(topic for topic in topics if not self._node.count_publishers(topic))
        text = f"no node publishes {missing}" if missing else ""
        self._node.warn(self, text, stops_frames=True, log=False)
