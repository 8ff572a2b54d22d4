"""The doctor on a live graph. It only listens."""

import time
from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from c4_bringup.nodes.drive import deaf_base, match_base
from c4_bringup.nodes.types import is_installed
from c4_bringup.qos import overrides_for
from c4_bringup.settings import DriveSettings, topic_names
from c4_core.errors import InputError
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.roles import NONE, TF, TYPES_OF
from c4_io.messages.topics import find_topics
from c4_tools.doctor.findings import Findings
from c4_tools.doctor.streams import Streams

DISCOVERY_S, LONGEST_DISCOVERY_S = 1.5, 6.0


class LiveDoctor:
    def __init__(self, findings: Findings, values: Mapping[str, Any]) -> None:
        self._findings, self._values = findings, dict(values)
        namespace = "/" + values.get("namespace", "").strip("/")
        self._node = Node("c4_doctor", namespace=namespace, start_parameter_services=False)
        self._discover()
        self._types = {
            topic: publishers[0].topic_type
            for topic, _ in self._node.get_topic_names_and_types()
            if (publishers := self._node.get_publishers_info_by_topic(topic))
        }
        self._streams = Streams(self._node, self._types, findings, values)

    def examine(self) -> None:
        try:
            if found := self._topics():
                self._streams.check(*found)
            self._check_base()
        finally:
            self._node.destroy_node()

    def _discover(self) -> None:
        """DDS repeats a lost announcement only after seconds, so wait longer if much is missing."""
        started = time.monotonic()
        time.sleep(DISCOVERY_S)
        roles, node = CameraSettings.pick(self._values).roles(), self._node
        while time.monotonic() < started + LONGEST_DISCOVERY_S and not (
            all(any(map(node.count_publishers, self._names(role))) for role in roles)
            and node.count_subscribers(self._names("cmd_vel")[0])
        ):
            time.sleep(0.1)

    def _names(self, role: str) -> list[str]:
        names = [role, f"/{role}"] if role.startswith("tf") else topic_names(role, self._values)
        return [self._node.resolve_topic_name(name) for name in names]

    def _published(self, role: str) -> str:
        topics = self._names(role)
        return next((topic for topic in topics if topic in self._types), topics[0])

    def _topics(self) -> tuple[CameraSettings, dict[str, str]] | None:
        """Those that the nodes would read or, failing that, those that they should be given."""
        camera = CameraSettings.pick(self._values)
        topics: dict[str, str] = {}
        needed = camera.roles() + ["joint_states"] * self._values.get("pan", False)
        extras = ["detections"] * bool(self._values.get("detections_topic"))
        extras += ["joy"] * (DriveSettings.pick(self._values).joy_button >= 0)
        for role in [*needed, *extras, "odom", "scan", *["tf", "tf_static"] * is_installed(TF)]:
            topic = self._published(role)
            if self._types.get(topic) in TYPES_OF[role]:
                topics |= {} if role in extras else {role: topic}
            elif topic in self._types:
                self._findings.problem(
                    f"{topic} is {self._types[topic]}, not {' or '.join(TYPES_OF[role])}: "
                    f"set {role}_topic"
                )
            elif role in needed + extras or self._values.get(f"{role}_topic", NONE) != NONE:
                self._findings.problem(
                    f"nothing publishes {topic}: start its driver, or set {role}_topic"
                )
        if topics.keys() >= set(needed):
            self._findings.ok(f"camera:={camera.camera} on {', '.join(topics.values())}")
            return camera, topics
        return self._suggest(topics)

    def _suggest(self, good: dict[str, str]) -> tuple[CameraSettings, dict[str, str]] | None:
        values = {n: v for n, v in self._values.items() if not n.endswith("_topic")}
        values.pop("camera", None)
        values |= {f"{role}_topic": topic for role, topic in good.items()}
        usable = {topic: kind for topic, kind in self._types.items() if is_installed(kind)}
        try:
            camera, topics = find_topics(usable, self._streams.sample, values)
        except InputError as error:
            pictures = set(usable.values()) & set(TYPES_OF["image"])
            no_camera = "no camera is publishing here: check ROS_DOMAIN_ID, and the driver's log"
            self._findings.problem(str(error) if pictures else no_camera)
            return None
        new = {r: t for r, t in topics.items() if r not in good and not r.startswith("tf")}
        words = " ".join([f"camera:={camera.kind}", *(f"{r}_topic:={t}" for r, t in new.items())])
        self._findings.note(f"these arguments fit what is published, and are used below: {words}")
        return camera, topics

    def _check_base(self) -> None:
        topic = self._names("cmd_vel")[0]
        subscribers = self._node.get_subscriptions_info_by_topic(topic)
        kind, problem = match_base(
            topic, DriveSettings.pick(self._values).cmd_vel_type, subscribers
        )
        durability = overrides_for(self._values, topic, "publisher").get("durability")
        if problem := problem or deaf_base(topic, subscribers, durability == "transient_local"):
            others = [
                name for name, _ in self._node.get_topic_names_and_types() if "cmd_vel" in name
            ]
            others = [
                name for name in others if self._node.count_subscribers(name) and name != topic
            ]
            self._findings.problem(problem + f" (there is {', '.join(others)})" * bool(others))
        else:
            self._findings.ok(f"a base takes {kind} on {topic}")
