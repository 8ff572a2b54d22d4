"""What the follower is told about one frame."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from c4_core.arrays import Array
from c4_core.laser import LaserRays
from c4_core.pose import Pose
from c4_follower.robot_pose import RobotPose


class DepthObservation(NamedTuple):
    """The depth camera's `OBSTACLE` rows. They show both floor and obstacles."""

    rays: Array
    repeated: bool = False  # the driver sent the same depth as for the frame before


class ScanObservation(NamedTuple):
    """One laser scan, with its own time and origin. It shows obstacles, and never floor."""

    frame_id: str
    rays: LaserRays
    base_from_sensor: Pose
    odom_from_base: Pose | None  # at the scan's stamp, if there is odometry
    age_s: float  # how long before the frame it was taken


class Observation(NamedTuple):
    """The tracks of one frame, with the latest that each obstacle sensor has measured."""

    time_s: float
    tracks: Array
    robot_pose: RobotPose
    depth: DepthObservation | None = None  # a single camera has none
    scans: Sequence[ScanObservation] = ()  # those that came since the frame before
    laser_frames: Collection[str] = ()  # of all the lasers, also those with no new scan
    delay_s: float = 0.0  # how old the frame was when it arrived
