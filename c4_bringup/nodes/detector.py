"""`c4_detector`: takes images and hypotheses, and publishes detections."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.adapter import Process, StageNode
from c4_bringup.nodes.c4_node import SuiteNode
from c4_bringup.nodes.inputs import CameraSource, Reader
from c4_bringup.nodes.stereo import follow_enabled_state
from c4_bringup.nodes.types import build
from c4_bringup.settings import GivenBoxSettings
from c4_core.pose import Pose
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.outputs import (
    Factories,
    camera_topics,
    debug_topics,
    read_ground,
    read_hypotheses,
)
from c4_io.messages.vision import vision_topics
from c4_pipeline import Result
from c4_pipeline.people import DetectorSettings
from c4_stereo.ground import Ground


class DetectorNode(StageNode):
    stage = "detector"

    def __init__(self, ros: SuiteNode, process: Process) -> None:
        super().__init__(ros, process)
        ros.declare(self.pipeline.settings(DetectorSettings))
        classes = ros.declare(GivenBoxSettings.pick(process.given)).person_classes
        self._ground: Ground | None = None
        if not process.composed:
            self._subscribe(classes)
        ros.advertise("c4/detections", "c4/detections_2d")
        if not process.composed:
            ros.advertise("c4/debug_image")

    def outputs(self, result: Result) -> Factories:
        factories = camera_topics(build, result) | vision_topics(build, "", result)
        return factories | debug_topics(build, result, Pose())

    def _subscribe(self, person_classes: str) -> None:
        ros, given = self.ros, self.process.given
        camera = ros.declare(CameraSettings.pick(given))
        roles = camera.roles(False)
        if given.get("detections_topic"):
            roles.append("detections")
        clouds: dict[str, Reader] = {}
        if camera.has_depth:
            clouds["c4/hypotheses"] = self._read_hypotheses
            ros.listen("c4/ground", OUTPUTS["c4/ground"].type_name, self._on_ground)
        else:  # there is no stereo node, so the camera is checked here
            ros.advertise("c4/camera_check")
            follow_enabled_state(ros, self.pipeline)
        self.process.source = CameraSource(ros, camera, roles, clouds, person_classes)

    def _on_ground(self, message: Any) -> None:
        self._ground = read_ground(message)

    def _read_hypotheses(self, result: Result, cloud: Any) -> None:
        result.scene = read_hypotheses(cloud, self._ground)
