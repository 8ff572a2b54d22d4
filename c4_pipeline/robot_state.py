"""The readings of the robot's own sensors, each kept with its stamp until a frame needs it."""

import math
from dataclasses import dataclass, field

from c4_core.laser import Scan
from c4_core.pose import Pose
from c4_follower.mount import MountSettings
from c4_follower.observation import ScanObservation
from c4_follower.robot_pose import RobotPose
from c4_pipeline.clocks import SensorClock, Timeline
from c4_pipeline.health.freeze import ScanFreezeMonitor
from c4_pipeline.history import MAX_GAP_S, PoseHistory
from c4_pipeline.odometry import Odometry

MAX_LASERS = 4
RENAMED_S = 1.5  # a laser that falls silent for this long as another appears was restarted as it
# A scan that is further than this behind the odometry is taken to keep another clock.
MAX_SCAN_LAG_S = 2.5


@dataclass
class Laser:
    """One laser scanner's latest scan, and its health."""

    scan: Scan
    clock: SensorClock
    arrived: bool = False  # `clock` has been told of the scan
    used: bool = False  # the follower has been given it
    maybe_renamed: bool = False  # it has been silent since another laser's first scan
    freeze: ScanFreezeMonitor = field(default_factory=ScanFreezeMonitor)


class RobotState:
    """Odometry, the pan angle and laser scans. A stamp of zero stands for the time of arrival."""

    def __init__(self, mount: MountSettings, timeline: Timeline) -> None:
        self._mount, self._timeline = mount, timeline
        self.odometry = Odometry(timeline)
        self.pan = PoseHistory()
        self.lasers: dict[str, Laser] = {}  # by frame
        self._robot_pose = RobotPose()

    def add_odometry(self, stamp: float, odom_from_base: Pose) -> None:
        self.odometry.add(stamp or self._timeline.clock_s, odom_from_base)

    def add_pan(self, stamp: float, angle: float) -> None:
        if math.isfinite(stamp + angle):
            self.pan.add(stamp or self._timeline.clock_s, Pose(yaw=angle))

    def add_scan(self, scan: Scan) -> None:
        if scan.base_from_sensor is None:
            scan = self._mount.mount_scan(scan)
        laser = self.lasers.get(scan.frame_id)
        if laser is None:
            for other in self.lasers.values():
                other.maybe_renamed = True
            if len(self.lasers) >= MAX_LASERS:
                del self.lasers[next(iter(self.lasers))]
            self.lasers[scan.frame_id] = Laser(scan, SensorClock(self._timeline))
        elif not (scan.stamp and 0 <= laser.scan.stamp - scan.stamp < MAX_GAP_S):
            laser.scan = scan
            laser.arrived = laser.used = laser.maybe_renamed = False

    def note_arrivals(self) -> None:
        """Give the readings that were added since the last call the timeline's present time."""
        self.odometry.note_arrivals()
        for frame_id, laser in list(self.lasers.items()):
            if laser.maybe_renamed and laser.clock.silence_s > RENAMED_S:
                del self.lasers[frame_id]
            elif not laser.arrived:
                laser.clock.add(laser.scan.stamp or self._timeline.clock_s)
                laser.arrived = True

    def pose_at(self, frame_stamp: float) -> RobotPose:
        """The robot's pose and pan angle when a frame was taken."""
        pan = self.pan.for_frame(frame_stamp)
        self._robot_pose = RobotPose(
            self.odometry.history.for_frame(frame_stamp), pan.yaw if pan else None
        )
        return self._robot_pose

    def base_from_odom(self) -> Pose | None:
        """Takes points from the odometry driver's own frame to the base's, at the last frame."""
        pose = self._robot_pose.odom_from_base
        return pose.inverse() @ self.odometry.smooth_from_odom if pose else None

    def take_scans(self, frame_delay_s: float) -> list[ScanObservation]:
        """The scans that the follower has not yet been given, each with its own pose."""
        observations = []
        for laser in self.lasers.values():
            if laser.used:
                continue
            laser.used, scan = True, laser.scan
            odom_from_base = self._pose_of(laser)
            age_s = laser.clock.delay_s + laser.clock.silence_s - frame_delay_s
            base_from_sensor = scan.base_from_sensor or Pose()
            observations.append(
                ScanObservation(scan.frame_id, scan.rays(), base_from_sensor, odom_from_base, age_s)
            )
        return observations

    def _pose_of(self, laser: Laser) -> Pose | None:
        """The odometry's pose when the laser's latest scan was taken."""
        history, stamp = self.odometry.history, laser.scan.stamp
        if history.newest is None:
            return None
        if not (stamp and -MAX_GAP_S <= history.newest.stamp - stamp <= MAX_SCAN_LAG_S):
            stamp = (
                history.newest.stamp + self.odometry.clock.delay_s + self.odometry.clock.silence_s
            )
            stamp -= laser.clock.delay_s + laser.clock.silence_s
        return history.at(stamp)
