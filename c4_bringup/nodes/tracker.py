"""`c4_tracker`: takes detections, hypotheses and the robot's motion, and publishes tracks."""

from typing import Any

from c4_bringup.nodes.adapter import ProcessContext, StageAdapter
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.inputs import CloudSource, Reader
from c4_bringup.nodes.robot import RobotSubscriptions
from c4_bringup.nodes.types import build
from c4_core.rows import DETECTION
from c4_follower.tracking.tracker import TrackerSettings
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.clouds import read_rows
from c4_io.messages.frames import frame_of
from c4_io.messages.outputs import Factories, base_topics, read_hypotheses
from c4_io.messages.vision import vision_topics
from c4_pipeline import Result


class TrackerAdapter(StageAdapter):
    """Receives odometry, the pan angle and TF, and publishes tracks."""

    stage = "tracker"

    def __init__(self, node: C4Node, process: ProcessContext) -> None:
        super().__init__(node, process)
        node.declare(self.pipeline.mount)
        node.declare(self.pipeline.settings(TrackerSettings))
        self._robot = RobotSubscriptions(node, process.decoder)
        node.advertise("c4/tracks", "c4/tracks_3d")
        if not process.composed:
            clouds: dict[str, Reader] = {"c4/detections": _read_detections}
            if node.declare(CameraSettings.pick(process.user_settings), "camera").has_depth:
                clouds["c4/hypotheses"] = _read_hypotheses
            process.frames = CloudSource(node, clouds)

    def prepare(self, result: Result) -> None:
        self._robot.place_sensors(result.frame_id)

    def outputs(self, result: Result) -> Factories:
        mount = self.pipeline.mount
        return base_topics(build, mount, result) | vision_topics(build, mount.base_frame, result)

    def diagnostic_values(self) -> dict[str, str]:
        return super().diagnostic_values() | {"mount": self.process.decoder.describe_camera()}


def _read_detections(result: Result, cloud: Any) -> None:
    result.detections, result.frame_id = read_rows(cloud, DETECTION), frame_of(cloud)


def _read_hypotheses(result: Result, cloud: Any) -> None:
    result.scene = read_hypotheses(cloud)
