"""The robot's odometry, pan joint and TF, as a node receives them."""

import math
import time
from functools import partial

from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.inputs import listen_to
from c4_bringup.nodes.matching import MatchedInput
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import is_installed
from c4_core.errors import InputError
from c4_follower.motion import Motion
from c4_io.messages.robot import RobotDecoder
from c4_io.messages.roles import TF
from c4_pipeline.pipeline import Result

PATIENCE_S = 1.5  # from the first frame, for TF to place the camera


class Body:
    """`/tf` is busy, so it is read twice a second, and only while `/tf_static` is not enough."""

    def __init__(self, node: StageNode, senses: RobotDecoder) -> None:
        self._node, self.senses = node, senses
        listen_to(node, "odom", partial(senses.add, "odom"))
        if senses.mount.pan:
            listen_to(node, "joint_states", partial(senses.add, "joint_states"), "asked")
        self._moving: PolledSubscription | None = None
        self._patient_until = math.inf if is_installed(TF) else 0.0
        if is_installed(TF):
            # Robots that share a network keep their trees apart by namespace, or by frame names.
            names, add = ("tf_static", "/tf_static"), partial(senses.add, "tf_static")
            MatchedInput(node, "tf_static", names, add, 100, "optional")
            node.every(0.5, self._read_moving)

    def motion(self, result: Result) -> Motion:
        """Refuses the frame while TF may yet place the camera, since bearings could be wrong."""
        motion, now = self.senses.motion(result.stamp, result.frame_id), time.monotonic()
        self._patient_until = min(self._patient_until, now + PATIENCE_S)
        if now < self._patient_until and self.senses.placed_by.get("camera") == "settings":
            self._read_moving()
            if self._published("tf") or self._published("tf_static"):
                raise InputError(f"waiting for TF to place {result.frame_id}")
        self._node.complain(self, self.senses.adrift)
        return motion

    def _published(self, name: str) -> str | None:
        topics = self._node.resolve_topic_name(name), self._node.resolve_topic_name(f"/{name}")
        return next(filter(self._node.count_publishers, topics), None)

    def _read_moving(self) -> None:
        wanted = set(self.senses.placed_by.values()) - {"static TF"}
        if wanted and not self._moving and (topic := self._published("tf")):
            add = partial(self.senses.add, "tf")
            self._moving = PolledSubscription(
                self._node.subscribe(topic, TF, add, depth=30, reliable=False)
            )
        elif self._moving and not wanted:
            self._node.destroy_subscription(self._moving.subscription)
            self._moving = None
        if self._moving:
            self._moving.read()
