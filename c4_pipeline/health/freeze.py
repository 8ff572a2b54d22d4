"""Finds a sensor whose driver repeats old data with fresh stamps."""

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_pipeline.health.camera_check import Change, ChangeDetector
from c4_pipeline.health.frame_interval import FrameInterval

# The robot may drive on one picture for this long, which allows for depth at 5 Hz. If only the
# commands say that it moves, the base gets a little longer to get going. Both times are just
# short of a whole number of frames at 10 Hz, so that jitter does not cost another frame.
FROZEN_S, UNCONFIRMED_FROZEN_S = 0.29, 0.38
MOVED_M, MOVED_ANGLE = 0.025, 0.02  # more than the odometry's jitter
ODOMETRY_LEAD_S = 0.06  # odometry may show a movement one frame before the picture does
# If another node drives, the odometry must move by so much in this time. Drift is slower.
UNCOMMANDED_S = 0.5
NOISY_S, STILL_PAN = 0.3, 0.001  # a picture that changes all over for this long at rest is noisy
LIVE_SCANS = 3


class FreezeMonitor:
    """Watches one stream. A repeated picture is a fault only if it ought to have changed.

    A noise-free simulator repeats its picture whenever its scene stands still, so the robot must
    be driving, and one of these must hold too:
    - Its odometry shows that it has moved.
    - Its odometry stopped dead from speed as the picture did, so that they froze together.
    - The stream has been seen to be noisy, so that it never repeats while it is live.
    - There is no odometry to show that the base is ignoring its commands.
    """

    def __init__(self) -> None:
        self.frozen = False
        self.learning_noise = True
        self._noisy, self._noisy_s = False, 0.0
        self._rest_pose, self._rest_pan = Pose(), 0.0  # where it has stood for `_noisy_s`
        self._start: Pose | None = None  # the odometry's pose when the picture last changed
        self._idle_s = self._driven_s = self._moved_s = 0.0
        self._froze_together = False

    def update(
        self, change: Change, interval: FrameInterval, delay_s: float, stopped_dead: bool
    ) -> None:
        """Take in one frame's interval. `delay_s` is how long a movement takes to reach us."""
        pose = interval.odometry
        if not self._noisy:
            self._learn_noise(change, interval, delay_s)
        if not change.repeated:
            self.frozen, self._start, self._froze_together = False, pose, False
            self._idle_s = self._driven_s = self._moved_s = 0.0
            return

        moved = bool(pose and self._start and _moved(self._start, pose))
        if not (interval.driving or moved):
            self._idle_s += interval.seconds
            if self._idle_s > UNCOMMANDED_S:
                self._start, self._idle_s = pose, 0.0
            return
        self._start = self._start or pose
        self._driven_s += interval.seconds
        self._moved_s += interval.seconds if moved else 0.0
        self._froze_together |= stopped_dead

        never_repeats = self._noisy and change is Change.IDENTICAL and interval.closed_loop
        if self._moved_s > ODOMETRY_LEAD_S + delay_s or self._froze_together or never_repeats:
            self.frozen |= self._driven_s > FROZEN_S
        elif pose is None and interval.closed_loop and change is not Change.LONG_CYCLE:
            self.frozen |= self._driven_s > UNCONFIRMED_FROZEN_S + delay_s

    def _learn_noise(self, change: Change, interval: FrameInterval, delay_s: float) -> None:
        """Time how long the picture keeps changing all over while the camera stands still."""
        pose = interval.odometry or Pose()
        still = not _moved(self._rest_pose, pose) and abs(interval.pan - self._rest_pan) < STILL_PAN
        if still and change is Change.NOISE and not interval.driving:
            self._noisy_s += interval.seconds
            self._noisy = self._noisy_s > NOISY_S + interval.odometry_lag_s + delay_s
        else:
            self._noisy_s, self._rest_pose, self._rest_pan = 0.0, pose, interval.pan
        self.learning_noise = not (self._noisy or interval.driving)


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

    def update(self, new_ranges: Array | None, interval: FrameInterval, delay_s: float) -> None:
        """Call this for every frame, with the ranges if a scan has come since the last."""
        if new_ranges is not None:
            self._change = self._detector.update(new_ranges[None])
            if self._changes < LIVE_SCANS:
                self._changes = 0 if self._change.repeated else self._changes + 1
        if self._changes >= LIVE_SCANS and (new_ranges is not None or self._change.repeated):
            self._monitor.update(self._change, interval, delay_s, stopped_dead=False)


def _moved(start: Pose, end: Pose) -> bool:
    return start.distance_to(end) > MOVED_M or start.angle_to(end) > MOVED_ANGLE
