"""The subscriptions to the robot's odometry, pan joint and TF."""

import time
from functools import partial

from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.inputs import listen_to, listen_unless_none
from c4_bringup.nodes.qos_matching import OfferedQos, Requirement, common_offer
from c4_bringup.nodes.subscription import PolledSubscription, Polling
from c4_bringup.nodes.types import is_installed
from c4_core.errors import InputError
from c4_io.messages.robot import PlacedBy, RobotDecoder
from c4_io.messages.roles import TF

TF_PATIENCE_S = 1.5  # from the first frame, for TF to place the sensors
TF_CHECK_PERIOD_S = 0.25
STATIC_TF_QUEUE, MOVING_TF_QUEUE = 100, 30


class RobotSubscriptions:
    """Feeds a `RobotDecoder`. `/tf` is busy, so it is read only if `/tf_static` is not enough."""

    def __init__(self, node: C4Node, robot: RobotDecoder) -> None:
        self._node, self._robot = node, robot
        listen_unless_none(node, "odom", partial(robot.add, "odom"))
        if robot.mount.pan:
            listen_to(
                node, "joint_states", partial(robot.add, "joint_states"), Requirement.REQUESTED
            )
        # Robots that share a network keep their trees apart by namespace, or by frame names.
        self._topics = {
            name: (node.resolve_topic_name(name), node.resolve_topic_name(f"/{name}"))
            for name in ("tf", "tf_static")
        }
        self._static: dict[tuple[str, OfferedQos], PolledSubscription] = {}
        self._moving: PolledSubscription | None = None
        self._first_frame_at: float | None = None
        self._has_tf_type = is_installed(TF)
        if self._has_tf_type:
            node.every(TF_CHECK_PERIOD_S, self._match_static)
            node.every(TF_CHECK_PERIOD_S, self._match_moving)

    def place_sensors(self, camera_frame: str) -> None:
        """Place the camera. Refuses the first frames while TF may yet place a sensor."""
        self._robot.place_camera(camera_frame)
        now = time.monotonic()
        self._first_frame_at = self._first_frame_at or now
        if self._has_tf_type and now < self._first_frame_at + TF_PATIENCE_S:
            placed_by = self._robot.placed_by
            unplaced = [name for name in placed_by if placed_by[name] is PlacedBy.DEFAULTS]
            if unplaced and (self._published("tf") or self._published("tf_static")):
                name = camera_frame if "camera" in unplaced else "the laser"
                raise InputError(f"waiting for TF to place {name}")
        self._node.warn(self, self._robot.camera_warning)

    def _published(self, name: str) -> str | None:
        """The topic in our namespace if it is published, or else the global one if that is."""
        return next(filter(self._node.count_publishers, self._topics[name]), None)

    def _match_static(self) -> None:
        """Keep a subscription for each QoS on offer, since no single one hears them all.

        A latched subscription misses volatile publishers, and a volatile one misses what the
        latched publishers sent before it.
        """
        topic = self._published("tf_static")
        if topic is None:
            return
        for publisher in self._node.get_publishers_info_by_topic(topic):
            offer = common_offer([publisher])
            if (topic, offer) not in self._static:
                add = partial(self._robot.add, "tf_static")
                self._static[topic, offer] = self._node.listen(
                    topic, TF, add, depth=STATIC_TF_QUEUE, **offer._asdict()
                )
        for key in [key for key in self._static if key[0] != topic]:
            self._node.stop_listening(self._static.pop(key))

    def _match_moving(self) -> None:
        needed = any(source is not PlacedBy.STATIC_TF for source in self._robot.placed_by.values())
        if needed and not self._moving and (topic := self._published("tf")):
            add = partial(self._robot.add, "tf")
            self._moving = self._node.listen(
                topic, TF, add, Polling.RARELY, depth=MOVING_TF_QUEUE, reliable=False
            )
        elif self._moving and not needed:
            self._node.stop_listening(self._moving)
            self._moving = None
