"""The doctor's checks of a live graph. It only listens, and never publishes a command."""

import time
from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from c4_bringup.interface import TWISTS
from c4_bringup.nodes import base_graph
from c4_bringup.nodes.qos_matching import unpublished, wrong_type
from c4_bringup.nodes.types import is_installed
from c4_bringup.qos import overrides_for
from c4_bringup.settings import DriveSettings, topic_names
from c4_core.errors import InputError
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.roles import NONE, TF, TYPES_OF
from c4_io.messages.topics import find_topics
from c4_pipeline.supervisor import SupervisorSettings
from c4_tools.doctor.findings import Findings
from c4_tools.doctor.streams import Streams

DISCOVERY_S, LONGEST_DISCOVERY_S = 1.5, 6.0
CONFLICT_LISTENING_S = 1.5


class LiveDoctor:
    """Checks a graph's topics, their frames and the base, and adds to `findings`."""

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
            self._check_other_publishers()
        finally:
            self._node.destroy_node()

    def _discover(self) -> None:
        """Wait for discovery: longer if much is missing, since DDS resends only after seconds."""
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
        """Find the topics that the nodes would read or else those that they should be given."""
        camera = CameraSettings.pick(self._values)
        topics: dict[str, str] = {}
        needed, extras, optional = camera.roles(), [], ["odom", "scan"]
        if self._values.get("pan"):
            needed.append("joint_states")
        if self._values.get("detections_topic"):
            extras.append("detections")
        if SupervisorSettings.pick(self._values).joy_button >= 0:
            extras.append("joy")
        if is_installed(TF):
            optional += ["tf", "tf_static"]
        for role in [*needed, *extras, *optional]:
            topic = self._published(role)
            if self._types.get(topic) in TYPES_OF[role]:
                if role not in extras:  # the doctor runs its own detector, and holds no button
                    topics[role] = topic
            elif topic in self._types:
                self._findings.problem(wrong_type(role, topic, [self._types[topic]]))
            elif role not in optional or self._values.get(f"{role}_topic", NONE) != NONE:
                self._findings.problem(unpublished(role, topic))
        if topics.keys() >= set(needed):
            self._findings.ok(f"camera:={camera.camera} on {', '.join(topics.values())}")
            return camera, topics
        return self._suggest(topics)

    def _suggest(self, good: dict[str, str]) -> tuple[CameraSettings, dict[str, str]] | None:
        """Look for a camera under other names, keeping the `good` topics, and give its names."""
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
        """Check that a base would receive the commands."""
        topic = self._names("cmd_vel")[0]
        bases = base_graph.cmd_vel_subscribers(self._node, topic)
        cmd_vel_type = DriveSettings.pick(self._values).cmd_vel_type
        twist, problem = base_graph.match_type(topic, cmd_vel_type, bases)
        durability = overrides_for(self._values, topic, "publisher").get("durability")
        problem = problem or base_graph.why_not_received(
            topic, bases, durability == "transient_local"
        )
        if not problem:
            self._findings.ok(f"a base takes {twist} on {topic}")
            return
        others = [
            name
            for name, _ in self._node.get_topic_names_and_types()
            if "cmd_vel" in name and name != topic and self._node.count_subscribers(name)
        ]
        self._findings.problem(f"{problem} (there is {', '.join(others)})" if others else problem)

    def _check_other_publishers(self) -> None:
        """Name the other nodes that publish on `cmd_vel`. It is a problem if they really send."""
        topic = self._names("cmd_vel")[0]
        others = base_graph.other_publishers(self._node, topic)
        if not others or self._types.get(topic) not in TWISTS.values():
            return
        conflict = base_graph.conflict(topic, others)
        topics = [topic, "/diagnostics"] if "/diagnostics" in self._types else [topic]
        commands, *diagnostics = self._streams.listen(topics, CONFLICT_LISTENING_S)
        follower = self._node.resolve_topic_name("c4_follower")
        reports = [
            status.message
            for messages in diagnostics
            for message in messages
            for status in message.status
            if status.name == follower
        ]
        # Only a follower that is sending can tell its own commands from the others'.
        follower_silent = all(report.startswith("disabled") for report in reports)
        if (commands and follower_silent) or any(conflict in report for report in reports):
            self._findings.problem(conflict)
        else:
            self._findings.note(
                f"{' or '.join(others)} also publishes on {topic}: "
                "it must be silent while the robot follows"
            )
