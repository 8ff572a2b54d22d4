"""`c4_stereo`: takes the camera's topics, and publishes the ground, hypotheses and obstacles."""

from typing import Any

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.adapter import Process, StageNode
from c4_bringup.nodes.c4_node import SuiteNode
from c4_bringup.nodes.inputs import CameraSource
from c4_bringup.nodes.types import build
from c4_bringup.settings import GivenBoxSettings
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.outputs import Factories, camera_topics
from c4_pipeline import Pipeline, Result, State
from c4_stereo.scene import SceneSettings


def follow_enabled_state(ros: SuiteNode, pipeline: Pipeline) -> None:
    """Tell a pipeline that has no follower whether the follower's node is enabled."""

    def on_state(message: Any) -> None:
        pipeline.enabled_elsewhere = message.data != State.DISABLED.value

    ros.listen("c4/state", OUTPUTS["c4/state"].type_name, on_state, latched=True)


class StereoNode(StageNode):
    stage = "stereo"

    def __init__(self, ros: SuiteNode, process: Process) -> None:
        super().__init__(ros, process)
        ros.declare(self.pipeline.settings(SceneSettings))
        camera = ros.declare(CameraSettings.pick(process.given))
        ros.advertise("c4/camera_check", "c4/hypotheses", "c4/obstacles", "c4/ground")
        roles = camera.roles()
        if not process.composed:
            follow_enabled_state(ros, self.pipeline)
        elif process.given.get("detections_topic"):
            roles.append("detections")
        classes = GivenBoxSettings.pick(process.given).person_classes
        process.source = CameraSource(ros, camera, roles, {}, classes)

    def publish(self, result: Result, latency_s: float) -> None:
        super().publish(result, latency_s)
        no_floor = result.scene.has_depth and result.scene.ground is None
        advice = "no floor is in view: tilt the camera down, or run c4 doctor"
        self.ros.warn("floor", advice if no_floor else "")

    def outputs(self, result: Result) -> Factories:
        return camera_topics(build, result)
