"""`c4_follower`: tracks and obstacles in; chassis and pan commands out."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from c4_bringup.interface import CONTROLS
from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.deadman import Deadman
from c4_bringup.nodes.drive import Drive
from c4_bringup.nodes.inputs import CloudInput, listen_to
from c4_bringup.nodes.robot import Body
from c4_bringup.nodes.tracker import TrackerNode
from c4_bringup.nodes.types import build, message_class
from c4_bringup.settings import DriveSettings
from c4_core.errors import InputError
from c4_core.rows import OBSTACLE, TRACK
from c4_follower.follower import Follower
from c4_follower.motion import Motion
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_follower.states import MOVING, Decision, State
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.clouds import read_rows
from c4_io.messages.frames import frame_of
from c4_io.messages.outputs import Makers, base_topics, debug_topics
from c4_io.messages.robot import RobotDecoder
from c4_pipeline.pipeline import Result
from c4_stereo.scene import Scene


class FollowerNode(StageNode):
    def __init__(self, upstream: TrackerNode | None = None) -> None:
        super().__init__("c4_follower", upstream)
        mount, self._safety = self.declare(MountSettings), self.declare(SafetySettings)
        self._senses = upstream.senses if upstream else RobotDecoder(mount, self.given)
        self._mount, drive = self._senses.mount, self.declare(DriveSettings)
        self._follower = Follower(self.declare(ControlSettings), self._safety, self._mount)
        self._autostart = drive.autostart and not drive.respawned
        self._motion, self._decision = Motion(), self._follower.decision
        self.drive, self._deadman = Drive(self, drive, self._mount), Deadman(self, drive.joy_button)
        self._state: State | None = None
        self._state_publisher = self.publisher("c4/state", latched=True)
        self.advertise("c4/target", "c4/markers")
        if upstream is None:
            self._body = Body(self, self._senses)
            depth = ["c4/obstacles"] if self.declare(CameraSettings, "camera").has_depth else []
            self.input = CloudInput(self, ["c4/tracks", *depth], self._on_clouds)
        else:
            self.advertise("c4/debug_image")

        listen_to(self, "scan", lambda message: self._senses.add("scan", message))
        for name, answer in ("c4/enable", self._on_enable), ("c4/reset", self._on_reset):
            self.create_service(message_class(CONTROLS[name].kind), name, answer)
        for name, act in ("c4/select", self._on_select), ("clicked_point", self._on_click):
            self.listen(name, CONTROLS[name].kind, act)
        self.deadline = time.monotonic() + self._safety.input_timeout
        self._act(self._follower.decision)

    def process(self, result: Result) -> None:
        if self._autostart:
            self._autostart = False
            self._follower.enable(True)
        self._motion, scan = result.motion, self._senses.scan(result.stamp)
        decision = self._follower.step(
            result.stamp, result.tracks, result.scene.obstacles, result.motion, scan
        )
        if self.drive.problem:
            decision = self._follower.fault(self.drive.problem)
        self.deadline = time.monotonic() + self._safety.input_timeout
        self._act(decision)
        result.decision = self._decision
        if not self.drive.heard:
            self._follower.restart_ramp()

    def overdue(self) -> None:
        timeout = self._safety.input_timeout
        self.deadline = time.monotonic() + timeout
        self._act(self._follower.starve(timeout, self.cause or f"no frame for {timeout:g} s"))

    def outputs(self, result: Result) -> Makers:
        camera = self._mount.base_from_camera(result.motion.pan)
        return base_topics(build, self._mount, result) | debug_topics(build, result, camera)

    def status(self) -> tuple[bytes, str]:
        state, complaints = self._decision.state, self.complaints()
        level = DiagnosticStatus.ERROR if state is State.FAULT else DiagnosticStatus.WARN
        if state in (State.FOLLOWING, State.DISABLED) and not complaints:
            level = DiagnosticStatus.OK
        reasons = dict.fromkeys(filter(None, (self._decision.reason, complaints)))
        return level, f"{state.value}: {'; '.join(reasons)}"

    def _act(self, decision: Decision) -> None:
        objection = self._deadman.objection
        if objection and decision.state in MOVING:
            self._follower.restart_ramp()
            still = replace(decision.command, linear=0.0, angular=0.0)
            decision = Decision(State.WAITING, objection, still, decision.target)
        self._decision = decision
        self.drive.send(decision, yielding=decision.state is State.DISABLED or bool(objection))
        if decision.state is not self._state:
            self._state = decision.state
            self._state_publisher.publish(build.new("std_msgs/String", data=decision.state.value))
            self.get_logger().info(self.status()[1])
            self.publish_diagnostics()

    def _on_clouds(self, stamp_ns: int, clouds: dict[str, Any]) -> None:
        result = Result(stamp_ns, tracks=read_rows(clouds["c4/tracks"], TRACK))
        if cloud := clouds.get("c4/obstacles"):
            result.scene = Scene(obstacles=read_rows(cloud, OBSTACLE))
            result.frame_id = frame_of(cloud)
        result.motion = self._body.motion(result)
        self.take(result)

    def _on_enable(self, request: Any, response: Any) -> Any:
        self._autostart = False
        self._follower.enable(request.data)
        return self._answer(response)

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._follower.reset()
        return self._answer(response)

    def _answer(self, response: Any) -> Any:
        self._act(self._follower.decision)
        response.success, response.message = True, self.status()[1]
        return response

    def _on_select(self, message: Any) -> None:
        if not self._follower.select(message.data):
            raise InputError(f"c4/select: there is no track {message.data}")

    def _on_click(self, message: Any) -> None:
        frame_id, motion = frame_of(message), self._motion
        point = np.array([message.point.x, message.point.y])
        if motion.odom_from_base and frame_id == motion.odom_frame:
            point = motion.odom_from_base.inverse().apply(point)
        elif frame_id != self._mount.base_frame:
            wanted = f"{self._mount.base_frame} or the odometry frame"
            raise InputError(
                f"clicked_point is in {frame_id!r}: set RViz's fixed frame to {wanted}"
            )
        if not self._follower.select_near(point):
            raise InputError("clicked_point: no one is tracked there")
