"""The pipeline: a frame in, a command out. The nodes, replay and the simulator all run it."""

import time
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from c4_core.laser import Scan
from c4_core.pose import Pose
from c4_core.settings import Settings, check_values, refuse_unknown
from c4_follower.follower import Follower
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_follower.tracking.measurements import MAX_WALL
from c4_follower.tracking.tracker import Tracker, TrackerSettings
from c4_pipeline.clocks import Instant, SensorClock, Timeline
from c4_pipeline.health.camera_check import CameraChecker, RequestedChecks
from c4_pipeline.people import DetectorSettings, PeopleFinder
from c4_pipeline.result import Decision, Result
from c4_pipeline.robot_state import RobotState
from c4_pipeline.supervisor import Supervisor, SupervisorSettings
from c4_stereo.frame import Frame
from c4_stereo.scene import SceneFinder, SceneSettings, SearchArea

Group = TypeVar("Group", bound=Settings)

STAGES = "stereo", "detector", "camera_check", "tracker", "follower"
SETTINGS: tuple[type[Settings], ...] = (
    SceneSettings,
    DetectorSettings,
    MountSettings,
    TrackerSettings,
    ControlSettings,
    SafetySettings,
    SupervisorSettings,
)


def pipeline_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the settings that concern only ROS, which `Pipeline` would refuse."""
    names = {name for group in SETTINGS for name in group.declarations()}
    return {name: value for name, value in values.items() if name in names}


class Pipeline:
    """Runs the stages in order. It starts disabled. `docs/python.md` has an example.

    Any setting may be given by name. A separate node runs only some of the `stages`, and hands
    `run` a result in which the earlier stages' parts are filled in.
    """

    def __init__(self, stages: Collection[str] = STAGES, /, **settings: Any) -> None:
        refuse_unknown(stages, list(STAGES), "stage")
        values = check_values(settings, SETTINGS)
        self._settings = {group: group.pick(values) for group in SETTINGS}
        self.mount = self.settings(MountSettings)
        self._timeline = Timeline()
        self._camera_clock = SensorClock(self._timeline)
        self.robot_state = RobotState(self.mount, self._timeline)

        self._scenes = SceneFinder(self.settings(SceneSettings))
        if "detector" in stages:
            self._people = PeopleFinder(self.settings(DetectorSettings))
        self._camera_checker = CameraChecker()
        self._tracker = Tracker(self.settings(TrackerSettings), self.mount)
        follower = Follower(
            self.settings(ControlSettings), self.settings(SafetySettings), self.mount
        )
        self.supervisor = Supervisor(
            self.settings(SupervisorSettings),
            follower,
            self._timeline,
            self._camera_clock,
            self.robot_state,
        )
        self._stages = {name: getattr(self, f"_run_{name}") for name in STAGES if name in stages}
        # If the follower runs in another process, this says whether it is enabled there.
        self.enabled_elsewhere = False

    def settings(self, group: type[Group]) -> Group:
        """The object that holds a group's settings. The stages read it as they go."""
        return cast(Group, self._settings[group])

    def step(self, frame: Frame, now: Instant | None = None) -> Result:
        """Process a frame that has just arrived. Without `now`, the time is the frame's stamp.

        A frame that cannot be used raises `InputError`, and does not feed the watchdog.
        """
        return self.run(Result.of(frame), now)

    def run(self, result: Result, now: Instant | None = None) -> Result:
        """Fill in the parts of a result that this pipeline's stages make."""
        self._advance(now or Instant(result.stamp))
        self._camera_clock.add(result.stamp)
        result.robot_pose = self.robot_state.pose_at(result.stamp)
        for name, run_stage in self._stages.items():
            started = time.perf_counter()
            run_stage(result)
            result.stage_seconds[name] = time.perf_counter() - started
        return result

    def tick(self, now: Instant, cause: str = "") -> Decision | None:
        """Run the watchdog between frames. Returns a decision if there is a new one to send."""
        self._advance(now)
        return self.supervisor.tick(cause)

    @property
    def clock_stopped(self) -> bool:
        """Whether simulated time stands still."""
        return self._timeline.stopped

    # The stages.

    def _run_stereo(self, result: Result) -> None:
        assert result.frame
        enabled = self.supervisor.enabled or self.enabled_elsewhere
        result.scene = self._scenes.find(result.frame, enabled, self._camera_clock.continuous_stamp)

    def _run_detector(self, result: Result) -> None:
        assert result.frame
        result.detections = self._people.find(
            result.frame, result.scene, self._camera_clock.continuous_stamp, result.external_boxes
        )

    def _run_camera_check(self, result: Result) -> None:
        assert result.frame
        scene, people = result.scene, result.detections["box"]
        requested = self.supervisor.health.requested_checks
        if "follower" not in self._stages:  # so its needs are not known here
            requested = RequestedChecks(noise=True, view_motion=self.enabled_elsewhere)
        if requested.view_motion and scene.search_area is SearchArea.HYPOTHESES:
            people = scene.hypotheses["box"][scene.hypotheses["wall"] < MAX_WALL]
        result.camera_check = self._camera_checker.check(
            result.frame, self._camera_clock.continuous_stamp, scene.ground, people, requested
        )

    def _run_tracker(self, result: Result) -> None:
        result.tracks = self._tracker.update(
            self._camera_clock.continuous_stamp,
            result.detections,
            result.scene.hypotheses,
            result.robot_pose,
        )

    def _run_follower(self, result: Result) -> None:
        result.decision = self.supervisor.decide(result)

    def _advance(self, now: Instant) -> None:
        self._timeline.advance(now)
        self.robot_state.note_arrivals()

    # The robot's own sensors. Each reading is handed in as it arrives, with its stamp in seconds.

    def add_odometry(self, stamp: float, odom_from_base: Pose) -> None:
        self.robot_state.add_odometry(stamp, odom_from_base)

    def add_pan(self, stamp: float, angle: float) -> None:
        self.robot_state.add_pan(stamp, angle)

    def add_scan(self, scan: Scan) -> None:
        self.robot_state.add_scan(scan)

    # The controls. `Supervisor` describes them.

    @property
    def decision(self) -> Decision:
        """The latest decision, whether a frame, the watchdog or a control led to it."""
        return self.supervisor.decision

    def enable(self, on: bool = True) -> None:
        if on:
            self.supervisor.enable()
        else:
            self.supervisor.disable()

    def disable(self) -> None:
        self.supervisor.disable()

    def reset(self) -> None:
        self.supervisor.reset()

    def set_deadman(self, held: bool) -> None:
        self.supervisor.set_deadman(held)

    def select(self, track_id: int) -> bool:
        """Make a track the target, without enabling. Returns whether there is such a track."""
        return self.supervisor.follower.select(track_id)

    def select_near(self, x: float, y: float) -> bool:
        """Select whoever is within 1 m of a point in the base frame. Returns whether anyone is."""
        return self.supervisor.follower.select_near(np.array([x, y]))

    def clear_map(self) -> None:
        """Forget the obstacles."""
        self.supervisor.follower.navigator.clear_map()
