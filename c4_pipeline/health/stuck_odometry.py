"""Finds odometry that stands still while the camera shows that the base is driving."""

from c4_core.pose import Pose
from c4_follower.robot_pose import RobotPose
from c4_pipeline.clocks import SensorClock
from c4_pipeline.health.ego_motion import ViewMotion
from c4_pipeline.health.frame_interval import FrameInterval

STILL_M, STILL_ANGLE = 0.005, 0.005  # over one measurement of the view's motion
STILL_SPEED = 0.03  # m/s
# A turn makes an oblique wall approach, but it takes a large one to make the view expand.
MAX_TURN_FOR_EXPANSION = 0.1
MISMATCH_S = 0.31  # just over the most that one measurement counts for
MISMATCH_DECAY = 0.2  # of its time, taken off by a measurement that finds no motion
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 0.1, 0.3  # that one measurement counts for
ODOMETRY_PERIODS = 2.5  # slow odometry stands still between its readings
MOVING_AGAIN_M, MOVING_AGAIN_ANGLE = 0.02, 0.02
# No base stops from this speed between two frames. If the odometry does, the pose is dead-reckoned
# until the view has had time to show whether the base is still moving.
SUDDEN_STOP_SPEED, DEAD_RECKON_S = 0.25, 0.7


class StuckOdometryMonitor:
    """Detects a constant odometry pose while the view shows motion.

    A base that ignores its commands is no fault, since the view then stands still too.
    Once the robot has stopped, stuck odometry looks like good odometry. So the fault lasts until
    the odometry changes, or until `reset`.
    """

    def __init__(self) -> None:
        self.stuck = False
        self.drove_unrecorded = False  # this frame has shown that the robot drove unrecorded
        self.wants_view_motion = False  # measuring it costs time, so it is done on request
        self._last: Pose | None = None
        self._last_speed = self._dead_reckon_left_s = 0.0
        self._stuck_turning = False
        # Since the view's motion was last measured:
        self._window_start = RobotPose()
        self._window_s, self._advanced, self._turned = 0.0, False, False
        self._mismatch_s = 0.0

    @property
    def use_dead_reckoning(self) -> bool:
        """Whether the robot's pose had better be dead-reckoned from its commands."""
        return self.stuck or self._dead_reckon_left_s > 0 or self._mismatch_s > 0

    def reset(self) -> None:
        self.stuck, self._mismatch_s, self._dead_reckon_left_s = False, 0.0, 0.0

    def update(
        self, view: ViewMotion, interval: FrameInterval, clock: SensorClock, jumped: bool
    ) -> None:
        """Take in one frame. `jumped` is true if the odometry has jumped since the last."""
        self.drove_unrecorded = jumped and self.use_dead_reckoning and not self.stuck
        pose = interval.robot_pose.odom_from_base
        if jumped or (self.stuck and pose and self._moved_again(pose)):
            self.reset()
        if self.stuck:
            return
        if pose is None or not interval.closed_loop:
            self.reset()
            self._last, self.wants_view_motion = None, False
            return

        standing = self._note_speed(pose, interval)
        if not (standing and interval.driving):
            self._mismatch_s = 0.0
        if not self.wants_view_motion:  # the first frame of a measurement is yet to come
            self._start_window(interval.robot_pose)
        self.wants_view_motion = standing and interval.driving
        self._window_s += interval.seconds
        self._advanced |= interval.advancing
        self._turned |= interval.turning

        if ViewMotion.MEASURED in view and self.wants_view_motion:
            window_s = min(self._window_s, LONGEST_WINDOW_S)
            if window_s > SHORTEST_WINDOW_S and self._mismatch(view, interval.robot_pose):
                self._mismatch_s += window_s
            else:
                self._mismatch_s = max(self._mismatch_s - MISMATCH_DECAY * window_s, 0.0)
            threshold_s = max(MISMATCH_S, ODOMETRY_PERIODS * clock.period_s) + clock.delay_s
            if self._mismatch_s > threshold_s:
                self.stuck, self.drove_unrecorded, self.wants_view_motion = True, True, False
            self._start_window(interval.robot_pose)

    def _note_speed(self, pose: Pose, interval: FrameInterval) -> bool:
        """Return whether the odometry's position stands still, and note a sudden stop."""
        last, self._last = self._last, pose
        if last is None or interval.seconds <= 0:
            return False
        speed = last.distance_to(pose) / interval.seconds
        if speed > STILL_SPEED:
            self._dead_reckon_left_s, self._last_speed = 0.0, speed
            return False
        if min(self._last_speed, interval.command.linear) > SUDDEN_STOP_SPEED:
            self._dead_reckon_left_s = DEAD_RECKON_S + interval.seconds
        self._dead_reckon_left_s -= interval.seconds
        self._last_speed = 0.0
        return True

    def _start_window(self, robot_pose: RobotPose) -> None:
        self._window_start = robot_pose
        self._window_s, self._advanced, self._turned = 0.0, False, False

    def _mismatch(self, view: ViewMotion, robot_pose: RobotPose) -> bool:
        """Whether the view moved as it was commanded to, and the odometry did not."""
        start, end = self._window_start.odom_from_base, robot_pose.odom_from_base
        if not (start and end) or start.distance_to(end) > STILL_M:
            return False
        panned = abs((robot_pose.pan or 0.0) - (self._window_start.pan or 0.0))
        camera_turn = start.angle_to(end) + panned
        approaching = ViewMotion.APPROACHING in view and camera_turn < STILL_ANGLE
        expanding = ViewMotion.EXPANDING in view and camera_turn < MAX_TURN_FOR_EXPANSION
        self._stuck_turning = (
            self._turned and ViewMotion.TURNING in view and camera_turn < STILL_ANGLE
        )
        return self._stuck_turning or (self._advanced and (approaching or expanding))

    def _moved_again(self, pose: Pose) -> bool:
        """Whether the stuck part has changed. A gyroscope may turn the yaw on by itself."""
        start = self._last or pose
        turned = self._stuck_turning and start.angle_to(pose) > MOVING_AGAIN_ANGLE
        return turned or start.distance_to(pose) > MOVING_AGAIN_M
