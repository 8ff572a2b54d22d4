"""`c4_follower`: takes tracks, obstacles and the controls, and publishes commands."""

from collections import deque
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from c4_bringup.interface import CLOUD
from c4_bringup.nodes.adapter import ProcessContext, StageAdapter
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.controls import Controls
from c4_bringup.nodes.drive import Drive
from c4_bringup.nodes.inputs import CloudSource, Reader, listen_unless_none
from c4_bringup.nodes.robot import RobotSubscriptions
from c4_bringup.nodes.types import build
from c4_core.errors import InputError
from c4_core.rows import OBSTACLE, TRACK
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.clouds import read_rows
from c4_io.messages.frames import frame_of
from c4_io.messages.outputs import Factories, base_topics, debug_topics, read_camera_check
from c4_io.messages.synchronizer import stamp_ns
from c4_pipeline import Decision, Reason, Result, State
from c4_pipeline.health.camera_check import CameraCheck
from c4_pipeline.supervisor import SupervisorSettings
from c4_stereo.scene import Scene

CHECK_QUEUE = 32  # the checks run ahead of the tracks by as much as another detector lags
MAX_MISSED_CHECKS = 3  # in a row
NO_CHECKS = "no node publishes c4/camera_check, so a frozen camera would not be noticed"


class FollowerAdapter(StageAdapter):
    """Receives scans and the operator's controls, and sends the supervisor's decisions."""

    stage = "follower"

    def __init__(self, node: C4Node, process: ProcessContext) -> None:
        super().__init__(node, process)
        node.declare(self.pipeline.mount)
        for group in SafetySettings, ControlSettings, SupervisorSettings:
            node.declare(self.pipeline.settings(group))
        self._drive = Drive(node, self.pipeline)
        self._state_publisher = node.publisher("c4/state", latched=True)
        self._reported: tuple[State, Reason] | None = None
        node.advertise("c4/target", "c4/markers")
        listen_unless_none(node, "scan", partial(process.decoder.add, "scan"))
        Controls(node, process, self._answer_control)

        self._robot: RobotSubscriptions | None = None  # composed, the tracker's node has them
        self._checks: deque[Any] = deque(maxlen=CHECK_QUEUE)
        self._last_check, self._missed_checks = CameraCheck(), 0
        self._check_topic = node.resolve_topic_name("c4/camera_check")
        if process.composed:
            node.advertise("c4/debug_image")
        else:
            self._robot = RobotSubscriptions(node, process.decoder)
            clouds: dict[str, Reader] = {"c4/tracks": _read_tracks}
            if node.declare(CameraSettings.pick(process.user_settings), "camera").has_depth:
                clouds["c4/obstacles"] = _read_obstacles
            process.frames = CloudSource(node, clouds)
            # It is not synchronised with the others, since a user's own tracker does not send it.
            node.listen(
                "c4/camera_check", CLOUD, self._checks.append, depth=CHECK_QUEUE, reliable=False
            )
        self._send(self.pipeline.decision)

    def prepare(self, result: Result) -> None:
        if self._robot:
            self._robot.place_sensors(result.frame_id)
            result.camera_check = self._take_check(result.stamp_ns)
        self._drive.report_base()

    def publish(self, result: Result, latency_s: float) -> None:
        self._send(result.decision)
        super().publish(result, latency_s)

    def tick(self) -> None:
        """Run the supervisor's watchdog, and send whatever it decides."""
        if decision := self.pipeline.tick(self.process.now(), self.process.why_no_frames):
            self._send(decision)

    def shut_down(self) -> None:
        self._drive.send_last(self.pipeline.supervisor.shut_down())

    def outputs(self, result: Result) -> Factories:
        mount = self.pipeline.mount
        base_from_camera = mount.base_from_camera(result.robot_pose.pan)
        return base_topics(build, mount, result) | debug_topics(build, result, base_from_camera)

    def status(self) -> tuple[bytes, str]:
        decision, warnings = self.pipeline.decision, self.node.warnings
        if decision.state is State.FAULT:
            level = DiagnosticStatus.ERROR
        elif warnings or decision.state not in (State.FOLLOWING, State.DISABLED):
            level = DiagnosticStatus.WARN
        else:
            level = DiagnosticStatus.OK
        if warnings and warnings != decision.message:
            return level, f"{decision.state}: {decision.message}; {warnings}"
        return level, f"{decision.state}: {decision.message}"

    def diagnostic_values(self) -> dict[str, str]:
        return super().diagnostic_values() | {"reason": self.pipeline.decision.reason.value}

    def _send(self, decision: Decision) -> None:
        """Send the command and, if the state or a fault's reason is new, report it."""
        self._drive.send(decision)
        last_state, last_reason = self._reported or (None, None)
        self._reported = decision.state, decision.reason
        if decision.state is not last_state:
            self._state_publisher.publish(build.new("std_msgs/String", data=decision.state.value))
        elif decision.state is not State.FAULT or decision.reason is last_reason:
            return
        self.node.get_logger().info(self.status()[1])
        self.publish_diagnostics()

    def _answer_control(self) -> str:
        self.tick()
        return self.status()[1]

    def _take_check(self, frame_stamp_ns: int) -> CameraCheck:
        """The frame's own check or, if that was lost, the last one's findings on repeats."""
        stamps = [stamp_ns(cloud) for cloud in self._checks]
        self._missed_checks = 0 if frame_stamp_ns in stamps else self._missed_checks + 1
        unchecked = self._missed_checks > MAX_MISSED_CHECKS
        if unchecked and self.node.count_publishers(self._check_topic):
            raise InputError(f"nothing arrives on {self._check_topic}")
        self.node.warn("camera_check", NO_CHECKS if unchecked else "")
        if unchecked:
            return CameraCheck()
        if self._missed_checks:
            return CameraCheck(self._last_check.image, self._last_check.depth)
        for _ in range(stamps.index(frame_stamp_ns)):
            self._checks.popleft()
        self._last_check = read_camera_check(self._checks.popleft())
        return self._last_check


def _read_tracks(result: Result, cloud: Any) -> None:
    result.tracks = read_rows(cloud, TRACK)


def _read_obstacles(result: Result, cloud: Any) -> None:
    result.scene = Scene(has_depth=True, obstacles=read_rows(cloud, OBSTACLE))
    result.frame_id = frame_of(cloud)
