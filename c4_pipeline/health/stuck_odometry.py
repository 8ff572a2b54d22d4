"""Finds odometry that stands still while the camera shows that the base is driving."""

from c4_core.pose import Pose
from c4_follower.robot_pose import Motion
from c4_pipeline.clocks import SensorClock
from c4_pipeline.health.ego_motion import ViewMotion
from c4_pipeline.health.frame_interval import DriveInterval

STILL_M, STILL_ANGLE = 0.005, 0.005  # over one measurement of the view's motion
STILL_SPEED = 0.03  # m/s
# A turn makes an oblique wall approach, but it takes a large one to make the view expand.
MAX_TURN_FOR_EXPANSION = 0.1
CONTRADICTED_S = 0.31  # which takes at least two measurements
FORGIVEN_SHARE = 0.2  # a measurement that finds no motion may have missed it, so it counts less
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 0.1, 0.3  # that one measurement counts for
ODOMETRY_PERIODS = 2.5  # slow odometry stands still between its readings
MOVING_AGAIN_M, MOVING_AGAIN_ANGLE = 0.02, 0.02
# No base stops from this speed between two frames. If the odometry does, it is doubted until the
# view has had time to show whether the base is still moving.
SUDDEN_STOP_SPEED, DOUBT_S = 0.25, 0.7


class StuckOdometryMonitor:
    """A base that ignores its commands is no fault: then the view stands still too.

    Once the robot has stopped, stuck odometry looks like good odometry. So the fault lasts until
    the odometry changes, or until `reset`.
    """

    def __init__(self) -> None:
        self.stuck = False
        self.missed_motion = False  # this frame has shown that the robot drove unrecorded
        self.wants_view_motion = False  # measuring it costs time, so it is asked for only in doubt
        self._last: Pose | None = None
        self._last_speed = self._doubt_left_s = 0.0
        self._stuck_turning = False
        # Since the view's motion was last measured:
        self._window_start = Motion()
        self._window_s, self._advanced, self._turned = 0.0, False, False
        self._contradicted_s = 0.0

    @property
    def in_doubt(self) -> bool:
        """Whether the robot's pose had better be dead-reckoned from its commands."""
        return self.stuck or self._doubt_left_s > 0 or self._contradicted_s > 0

    def reset(self) -> None:
        self.stuck, self._contradicted_s, self._doubt_left_s = False, 0.0, 0.0

    def update(
        self, view: ViewMotion, interval: DriveInterval, clock: SensorClock, jumped: bool
    ) -> None:
        """Take in one frame. `clock` is the odometry's, and `jumped` says that it just has."""
        self.missed_motion = jumped and self.in_doubt and not self.stuck
        pose = interval.motion.odom_from_base
        if jumped or (self.stuck and pose and self._moved_again(pose)):
            self.reset()
        if self.stuck:
            return
        if pose is None or not interval.obeyed:
            self.reset()
            self._last, self.wants_view_motion = None, False
            return

        standing = self._note_speed(pose, interval)
        if not (standing and interval.driving):
            self._contradicted_s = 0.0
        if not self.wants_view_motion:  # the first frame of a measurement is yet to come
            self._start_window(interval.motion)
        self.wants_view_motion = standing and interval.driving
        self._window_s += interval.seconds
        self._advanced |= interval.advancing
        self._turned |= interval.turning

        if ViewMotion.MEASURED in view and self.wants_view_motion:
            window_s = min(self._window_s, LONGEST_WINDOW_S)
            if window_s > SHORTEST_WINDOW_S and self._contradicts(view, interval.motion):
                self._contradicted_s += window_s
            else:
                self._contradicted_s = max(self._contradicted_s - FORGIVEN_SHARE * window_s, 0.0)
            patience_s = max(CONTRADICTED_S, ODOMETRY_PERIODS * clock.period_s) + clock.delay_s
            if self._contradicted_s > patience_s:
                self.stuck, self.missed_motion, self.wants_view_motion = True, True, False
            self._start_window(interval.motion)

    def _note_speed(self, pose: Pose, interval: DriveInterval) -> bool:
        """Return whether the odometry's position stands still, and doubt a sudden stop."""
        last, self._last = self._last, pose
        if last is None or interval.seconds <= 0:
            return False
        speed = last.distance_to(pose) / interval.seconds
        if speed > STILL_SPEED:
            self._doubt_left_s, self._last_speed = 0.0, speed
            return False
        if min(self._last_speed, interval.command.linear) > SUDDEN_STOP_SPEED:
            self._doubt_left_s = DOUBT_S + interval.seconds
        self._doubt_left_s, self._last_speed = self._doubt_left_s - interval.seconds, 0.0
        return True

    def _start_window(self, motion: Motion) -> None:
        self._window_start = motion
        self._window_s, self._advanced, self._turned = 0.0, False, False

    def _contradicts(self, view: ViewMotion, motion: Motion) -> bool:
        """Whether the view moved as it was commanded to, and the odometry did not."""
        start, end = self._window_start.odom_from_base, motion.odom_from_base
        if not (start and end) or start.distance_to(end) > STILL_M:
            return False
        panned = abs((motion.pan or 0.0) - (self._window_start.pan or 0.0))
        camera_turn = start.angle_to(end) + panned
        approaching = ViewMotion.APPROACHING in view and camera_turn < STILL_ANGLE
        expanding = ViewMotion.EXPANDING in view and camera_turn < MAX_TURN_FOR_EXPANSION
        self._stuck_turning = (
            self._turned and ViewMotion.TURNING in view and camera_turn < STILL_ANGLE
        )
        return self._stuck_turning or (self._advanced and (approaching or expanding))

    def _moved_again(self, pose: Pose) -> bool:
        """A gyroscope can keep the yaw changing while the wheels' counts are stuck."""
        start = self._last or pose
        turned = self._stuck_turning and start.angle_to(pose) > MOVING_AGAIN_ANGLE
        return turned or start.distance_to(pose) > MOVING_AGAIN_M
