"""The stages in order, and the supervisor that decides whether the robot may move. No ROS."""

from c4_core.command import Command
from c4_core.errors import InputError
from c4_core.laser import Scan
from c4_core.pose import Pose
from c4_follower.states import Reason, State
from c4_pipeline.clocks import Instant
from c4_pipeline.pipeline import Pipeline
from c4_pipeline.result import Decision, Result
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame

__all__ = [
    "Camera",
    "Command",
    "Decision",
    "Frame",
    "InputError",
    "Instant",
    "Pipeline",
    "Pose",
    "Reason",
    "Result",
    "Scan",
    "State",
]
