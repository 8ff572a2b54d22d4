"""`c4_detector`: takes images and hypotheses, and publishes detections."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.adapter import ProcessContext, StageAdapter
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.inputs import CameraSource, Reader
from c4_bringup.nodes.stereo import subscribe_to_state
from c4_bringup.nodes.types import build
from c4_bringup.settings import ExternalDetectorSettings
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


class DetectorAdapter(StageAdapter):
    """Publishes detections. In a process of its own, it also receives images and hypotheses."""

    stage = "detector"

    def __init__(self, node: C4Node, process: ProcessContext) -> None:
        super().__init__(node, process)
        node.declare(self.pipeline.settings(DetectorSettings))
        classes = node.declare(ExternalDetectorSettings.pick(process.user_settings)).person_classes
        self._ground: Ground | None = None
        if not process.composed:
            self._subscribe(classes)
        node.advertise("c4/detections", "c4/detections_2d")
        if not process.composed:
            node.advertise("c4/debug_image")

    def outputs(self, result: Result) -> Factories:
        factories = camera_topics(build, result) | vision_topics(build, "", result)
        return factories | debug_topics(build, result, Pose())

    def _subscribe(self, person_classes: str) -> None:
        node, given = self.node, self.process.user_settings
        camera = node.declare(CameraSettings.pick(given))
        roles = camera.roles(False)
        if given.get("detections_topic"):
            roles.append("detections")
        clouds: dict[str, Reader] = {}
        if camera.has_depth:
            clouds["c4/hypotheses"] = self._read_hypotheses
            node.listen("c4/ground", OUTPUTS["c4/ground"].type_name, self._on_ground)
        else:  # there is no stereo node, so the camera is checked here
            node.advertise("c4/camera_check")
            subscribe_to_state(node, self.pipeline)
        self.process.frames = CameraSource(node, camera, roles, clouds, person_classes)

    def _on_ground(self, message: Any) -> None:
        self._ground = read_ground(message)

    def _read_hypotheses(self, result: Result, cloud: Any) -> None:
        result.scene = read_hypotheses(cloud, self._ground)
