"""`c4_stereo`: camera topics in; the ground, hypotheses and obstacles out."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.inputs import CameraInput
from c4_bringup.nodes.types import build
from c4_follower.states import State
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.outputs import Makers, camera_topics
from c4_pipeline.pipeline import Result
from c4_stereo.frame import Frame
from c4_stereo.scene import SceneFinder, SceneSettings


class StereoNode(StageNode):
    def __init__(self, shared: bool = False) -> None:
        """In a `shared` process it receives for the detector too."""
        super().__init__("c4_stereo")
        self._finder = SceneFinder(self.declare(SceneSettings))
        self.advertise("c4/hypotheses", "c4/obstacles", "c4/ground")
        camera = self.declare(CameraSettings)
        boxes = ["detections"] if shared and self.given.get("detections_topic") else []
        self.input = CameraInput(self, camera, camera.roles() + boxes, self._on_frame)
        self._driving = False
        self.listen("c4/state", OUTPUTS["c4/state"].kind, self._on_state, latched=True)

    def _on_state(self, message: Any) -> None:
        self._driving = message.data != State.DISABLED.value

    def _on_frame(self, frame: Frame, messages: dict[str, Any]) -> None:
        self.take(Result(frame.stamp_ns, frame, foreign=messages.get("detections")))

    def process(self, result: Result) -> None:
        assert result.frame
        result.scene = self._finder.find(result.frame, self._driving)
        lost = result.frame.depth is not None and not result.scene.ground
        self.complain("floor", "no floor is in view: tilt the camera down, or run c4 doctor" * lost)

    def outputs(self, result: Result) -> Makers:
        return camera_topics(build, result)
