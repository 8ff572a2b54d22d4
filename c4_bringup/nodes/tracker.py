"""`c4_tracker`: detections, hypotheses and the robot's motion in; tracks out."""

from typing import Any

from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.inputs import CloudInput
from c4_bringup.nodes.robot import Body
from c4_bringup.nodes.types import build
from c4_core.rows import DETECTION
from c4_follower.mount import MountSettings
from c4_follower.tracking.tracker import Tracker, TrackerSettings
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.clouds import read_rows
from c4_io.messages.frames import frame_of
from c4_io.messages.outputs import Makers, base_topics, read_hypotheses
from c4_io.messages.robot import RobotDecoder
from c4_io.messages.vision import vision_topics
from c4_pipeline.pipeline import Result
from c4_stereo.scene import Scene


class TrackerNode(StageNode):
    def __init__(self, upstream: StageNode | None = None) -> None:
        super().__init__("c4_tracker", upstream)
        self.senses = RobotDecoder(self.declare(MountSettings), self.given)
        self._tracker = Tracker(self.declare(TrackerSettings), self.senses.mount)
        self._body = Body(self, self.senses)
        self.advertise("c4/tracks", "c4/tracks_3d")
        if upstream is None:
            depth = ["c4/hypotheses"] if self.declare(CameraSettings, "camera").has_depth else []
            self.input = CloudInput(self, ["c4/detections", *depth], self._on_clouds)

    def _on_clouds(self, stamp_ns: int, clouds: dict[str, Any]) -> None:
        scene = Scene(hypotheses=read_hypotheses(clouds.get("c4/hypotheses")))
        cloud = clouds["c4/detections"]
        detections = read_rows(cloud, DETECTION)
        self.take(Result(stamp_ns, None, scene, detections, frame_id=frame_of(cloud)))

    def process(self, result: Result) -> None:
        result.motion = self._body.motion(result)
        result.tracks = self._tracker.update(
            result.stamp, result.detections, result.scene.hypotheses, result.motion
        )

    def outputs(self, result: Result) -> Makers:
        mount = self.senses.mount
        return base_topics(build, mount, result) | vision_topics(build, mount.base_frame, result)

    def figures(self) -> dict[str, str]:
        return super().figures() | {"mount": self.senses.describe_camera()}
