"""What the pipeline makes of one frame."""

from dataclasses import dataclass, field

from c4_core.arrays import Array
from c4_core.command import Command
from c4_core.rows import DETECTION, TRACK, rows
from c4_follower.robot_pose import RobotPose
from c4_follower.states import MOVING, Reason, State
from c4_pipeline.health.camera_check import CameraCheck
from c4_stereo.frame import Frame
from c4_stereo.scene import Scene

STANDSTILL = Command()


@dataclass(frozen=True)
class Decision:
    """The supervisor's word on whether and how the robot moves. The default is to stand."""

    state: State = State.DISABLED
    reason: Reason = Reason.NOT_ENABLED
    message: str = "call c4/enable to start"  # the reason in words, with any details
    command: Command = STANDSTILL
    target: int | None = None  # the id of the target's track, while they are recognised
    # False once the base has been left to others, such as a teleop node. The velocity is zero.
    send_velocity: bool = False

    @property
    def may_move(self) -> bool:
        """Whether it is pursuing the target, blocked or not. Otherwise the velocity is zero."""
        return self.state in MOVING


DISABLED, _UNCHECKED, _NO_MOTION = Decision(), CameraCheck(), RobotPose()
# Every result starts with these same empty parts, which saves making them for each frame.
_NO_SCENE, _NO_DETECTIONS, _NO_TRACKS = Scene(), rows(DETECTION), rows(TRACK)


@dataclass
class Result:
    """One frame on its way through the stages, each of which fills in its part."""

    stamp_ns: int
    frame: Frame | None = None  # the pixels do not reach a separate tracker or follower node
    frame_id: str = ""  # the camera's
    external_boxes: Array | None = None  # (N, 5) from another detector, in place of ours
    scene: Scene = field(default_factory=lambda: _NO_SCENE)
    detections: Array = field(default_factory=lambda: _NO_DETECTIONS)
    camera_check: CameraCheck = _UNCHECKED
    robot_pose: RobotPose = _NO_MOTION
    tracks: Array = field(default_factory=lambda: _NO_TRACKS)
    decision: Decision = DISABLED
    stage_seconds: dict[str, float] = field(default_factory=dict)  # of the stages that have run

    @classmethod
    def of(cls, frame: Frame) -> "Result":
        """The result before any stage has run."""
        return cls(frame.stamp_ns, frame, frame.frame_id)

    @property
    def stamp(self) -> float:
        return self.stamp_ns / 1e9

    @property
    def command(self) -> Command:
        return self.decision.command

    @property
    def state(self) -> State:
        return self.decision.state

    @property
    def reason(self) -> Reason:
        return self.decision.reason

    @property
    def message(self) -> str:
        return self.decision.message

    @property
    def target(self) -> int | None:
        return self.decision.target

    @property
    def target_position(self) -> Array:
        """The target's (forward, left) in the base frame: one row, or none."""
        return self.tracks["position"][self.tracks["id"] == self.target]
