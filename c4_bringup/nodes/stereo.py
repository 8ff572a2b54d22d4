"""`c4_stereo`: takes the camera's topics, and publishes the ground, hypotheses and obstacles."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.adapter import ProcessContext, StageAdapter
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.inputs import CameraSource
from c4_bringup.nodes.types import build
from c4_bringup.settings import ExternalDetectorSettings
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.outputs import Factories, camera_topics
from c4_pipeline import Pipeline, Result, State
from c4_stereo.scene import SceneSettings


def subscribe_to_state(node: C4Node, pipeline: Pipeline) -> None:
    """Tell a pipeline that has no follower whether the follower's node is enabled."""

    def on_state(message: Any) -> None:
        pipeline.enabled_elsewhere = message.data != State.DISABLED.value

    node.listen("c4/state", OUTPUTS["c4/state"].type_name, on_state, latched=True)


class StereoAdapter(StageAdapter):
    """Receives the camera. Composed, it does so for the whole process."""

    stage = "stereo"

    def __init__(self, node: C4Node, process: ProcessContext) -> None:
        super().__init__(node, process)
        node.declare(self.pipeline.settings(SceneSettings))
        camera = node.declare(CameraSettings.pick(process.user_settings))
        node.advertise("c4/camera_check", "c4/hypotheses", "c4/obstacles", "c4/ground")
        roles = camera.roles()
        if not process.composed:
            subscribe_to_state(node, self.pipeline)
        elif process.user_settings.get("detections_topic"):
            roles.append("detections")
        classes = ExternalDetectorSettings.pick(process.user_settings).person_classes
        process.frames = CameraSource(node, camera, roles, {}, classes)

    def publish(self, result: Result, latency_s: float) -> None:
        super().publish(result, latency_s)
        no_floor = result.scene.has_depth and result.scene.ground is None
        advice = "no floor is in view: tilt the camera down, or run c4 doctor"
        self.node.warn("floor", advice if no_floor else "")

    def outputs(self, result: Result) -> Factories:
        return camera_topics(build, result)
