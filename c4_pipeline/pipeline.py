"""The whole algorithm, without ROS."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from c4_core.arrays import Array
from c4_core.rows import DETECTION, TRACK, rows
from c4_follower.follower import Follower
from c4_follower.motion import Motion
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_follower.states import Decision
from c4_follower.tracking.tracker import Tracker, TrackerSettings
from c4_pipeline.people import DetectorSettings, PeopleFinder
from c4_stereo.frame import Frame
from c4_stereo.scene import Scene, SceneFinder, SceneSettings

STAGE_SETTINGS = (
    SceneSettings,
    DetectorSettings,
    MountSettings,
    TrackerSettings,
    ControlSettings,
    SafetySettings,
)


@dataclass
class Result:
    """What the stages have made of one frame so far."""

    stamp_ns: int
    frame: Frame | None = None
    scene: Scene = field(default_factory=Scene)
    detections: Array = field(default_factory=lambda: rows(DETECTION))
    motion: Motion = field(default_factory=Motion)
    tracks: Array = field(default_factory=lambda: rows(TRACK))
    decision: Decision | None = None
    frame_id: str = ""  # the camera's
    foreign: Any = None  # another detector's message, which then stands in for ours

    def __post_init__(self) -> None:
        self.frame_id = self.frame.frame_id if self.frame else self.frame_id

    @property
    def target(self) -> int | None:
        return self.decision.target if self.decision else None

    @property
    def stamp(self) -> float:
        return self.stamp_ns / 1e9


class Pipeline:
    def __init__(self, values: Mapping[str, Any]) -> None:
        """Each stage takes its own settings from `values`, and defaults for the rest."""
        self.mount = MountSettings.pick(values)
        self.scenes = SceneFinder(SceneSettings.pick(values))
        self.people = PeopleFinder(DetectorSettings.pick(values))
        self.tracker = Tracker(TrackerSettings.pick(values), self.mount)
        self.follower = Follower(
            ControlSettings.pick(values), SafetySettings.pick(values), self.mount
        )

    def step(self, frame: Frame, motion: Motion, scan: Array | None = None) -> Result:
        scene = self.scenes.find(frame, self.follower.enabled)
        detections = self.people.find(frame, scene.hypotheses)
        tracks = self.tracker.update(frame.stamp, detections, scene.hypotheses, motion)
        decision = self.follower.step(frame.stamp, tracks, scene.obstacles, motion, scan)
        return Result(frame.stamp_ns, frame, scene, detections, motion, tracks, decision)
