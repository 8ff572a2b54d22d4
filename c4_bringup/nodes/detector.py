"""`c4_detector`: images and hypotheses in; detections out."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.inputs import CameraInput
from c4_bringup.nodes.types import build
from c4_core.pose import Pose
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.outputs import (
    Makers,
    camera_topics,
    debug_topics,
    read_ground,
    read_hypotheses,
)
from c4_io.messages.vision import read_boxes, vision_topics
from c4_pipeline.people import DetectorSettings, PeopleFinder
from c4_pipeline.pipeline import Result
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground
from c4_stereo.scene import Scene


class DetectorNode(StageNode):
    def __init__(self, upstream: StageNode | None = None) -> None:
        super().__init__("c4_detector", upstream)
        settings = self.declare(DetectorSettings)
        self._finder = PeopleFinder(settings)
        self._classes = [name.strip() for name in settings.person_classes.lower().split(",")]
        self._ground: Ground | None = None
        self.advertise("c4/detections", "c4/detections_2d")
        if upstream is None:
            camera = self.declare(CameraSettings)
            roles = camera.roles(False) + ["detections"] * bool(self.given.get("detections_topic"))
            paired = ["c4/hypotheses"] if camera.has_depth else []
            self.input = CameraInput(self, camera, roles, self._on_frame, paired)
            self.listen("c4/ground", OUTPUTS["c4/ground"].kind, self._on_ground)
            self.advertise("c4/debug_image")

    def _on_ground(self, message: Any) -> None:
        self._ground = read_ground(message)

    def _on_frame(self, frame: Frame, messages: dict[str, Any]) -> None:
        scene = Scene(self._ground, read_hypotheses(messages.get("c4/hypotheses")))
        self.take(Result(frame.stamp_ns, frame, scene, foreign=messages.get("detections")))

    def process(self, result: Result) -> None:
        assert result.frame
        boxes = None
        if result.foreign:
            boxes, others = read_boxes(result.foreign, self._classes)
            if len(boxes) or others:
                hint = f"the other detector sees only {', '.join(others)}: check person_classes"
                self.complain("classes", "" if len(boxes) else hint, quiet=True)
        result.detections = self._finder.find(result.frame, result.scene.hypotheses, boxes)

    def outputs(self, result: Result) -> Makers:
        makers = camera_topics(build, result) | vision_topics(build, "", result)
        return makers | debug_topics(build, result, Pose())
