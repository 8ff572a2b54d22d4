"""Finds a sensor whose driver repeats old data with fresh stamps."""

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_follower.robot_pose import RobotPose
from c4_pipeline.health.camera_check import Change, ChangeDetector
from c4_pipeline.health.frame_interval import FrameInterval

# The robot may drive on one picture for this long, which allows for depth at 5 Hz. If only the
# commands say that it moves, the base gets a little longer to get going. Both times are just
# short of a whole number of frames at 10 Hz, so that jitter does not cost another frame.
FROZEN_S, UNCONFIRMED_FROZEN_S = 0.29, 0.38
MOVED_M, MOVED_ANGLE = 0.01, 0.01
STILL_M, STILL_ANGLE = 0.001, 0.001  # from one frame to the next
ODOMETRY_LEAD_S = 0.09  # odometry may show a movement one frame before the picture does
LIVE_FRAMES = 3  # so many changes in a row show what a live stream looks like


class FreezeMonitor:
    """Watches one stream. A repeated picture is a fault only if it ought to have changed.

    A noise-free simulator repeats its picture whenever its scene stands still, so the robot must
    be driving, and one of these must hold too:
    - Its odometry shows that it has moved.
    - The stream has been seen to be noisy, so that it never repeats while it is live.
    - There is no odometry to show that the base is ignoring its commands.
    """

    def __init__(self) -> None:
        self.frozen = False
        self.learning_noise = True
        self._noisy_frames = 0
        self._robot_pose = RobotPose()  # when the picture last changed
        self._driven_s = self._moved_s = 0.0

    def update(self, change: Change, interval: FrameInterval) -> None:
        self.learning_noise = self._noisy_frames < LIVE_FRAMES and not interval.driving
        if not change.repeated:
            self._learn_noise(change, interval)
            self.frozen, self._robot_pose = False, interval.robot_pose
            self._driven_s = self._moved_s = 0.0
            return
        if self._noisy_frames < LIVE_FRAMES:
            self._noisy_frames = 0
        if not (interval.driving or interval.moving):  # another node may be driving
            return

        self._driven_s += interval.seconds
        pose, start = interval.robot_pose.odom_from_base, self._robot_pose.odom_from_base
        if pose and start is None:
            self._robot_pose = interval.robot_pose
        elif pose and start and _moved(start, pose):
            self._moved_s += interval.seconds
        noisy = self._noisy_frames >= LIVE_FRAMES and change is Change.IDENTICAL
        if self._moved_s > ODOMETRY_LEAD_S or (noisy and interval.closed_loop):
            self.frozen |= self._driven_s > FROZEN_S
        elif pose is None and interval.closed_loop:
            self.frozen |= self._driven_s > UNCONFIRMED_FROZEN_S

    def _learn_noise(self, change: Change, interval: FrameInterval) -> None:
        """Count the frames in a row that change all over while the camera stands still."""
        if self._noisy_frames >= LIVE_FRAMES:
            return
        still = self.learning_noise and _camera_still(interval.start_pose, interval.robot_pose)
        self._noisy_frames = self._noisy_frames + 1 if still and change is Change.NOISE else 0


class ScanFreezeMonitor:
    """Watches one laser, from when its scans have been seen to change.

    A dummy publisher, which stands in for a laser that sees nothing, sends constant scans.
    """

    def __init__(self) -> None:
        self._detector, self._monitor = ChangeDetector(), FreezeMonitor()
        self._change, self._changes = Change.NOT_REPEATED, 0

    @property
    def frozen(self) -> bool:
        return self._monitor.frozen

    def update(self, new_ranges: Array | None, interval: FrameInterval) -> None:
        """Call this for every frame, with the ranges if a scan has come since the last."""
        if new_ranges is not None:
            self._change = self._detector.update(new_ranges[None])
            if self._changes < LIVE_FRAMES:
                self._changes = 0 if self._change.repeated else self._changes + 1
        if self._changes >= LIVE_FRAMES and (new_ranges is not None or self._change.repeated):
            self._monitor.update(self._change, interval)


def _moved(start: Pose, end: Pose) -> bool:
    return start.distance_to(end) > MOVED_M or start.angle_to(end) > MOVED_ANGLE


def _camera_still(before: RobotPose, after: RobotPose) -> bool:
    """Whether neither the odometry nor the pan joint shows any movement."""
    start, end = before.odom_from_base or Pose(), after.odom_from_base or Pose()
    turned = start.angle_to(end) + abs((after.pan or 0.0) - (before.pan or 0.0))
    return start.distance_to(end) < STILL_M and turned < STILL_ANGLE
