"""Finds odometry that stands still while the camera shows that the base is driving."""

from typing import NamedTuple

from c4_core.pose import Pose
from c4_follower.navigation.safety import SafetySettings, stopping_distance
from c4_pipeline.health.ego_motion import INTERVAL_S, ViewMotion
from c4_pipeline.health.frame_interval import FrameInterval

# Odometry stands still while it stays this near one pose, which allows for a filter's jitter.
STILL_M, STILL_ANGLE = 0.02, 0.015
STILL_S = 0.1  # for this long, before the view's motion is worth measuring
# A turn makes an oblique wall approach, but it takes a large one to make the view expand.
MAX_TURN_FOR_EXPANSION = 0.1
SIGHTINGS, SIGHTING_LIFETIME_S = 2, 1.0  # of motion in the view, for a fault
# No base stops dead from this speed. If the odometry does, the pose is dead-reckoned until the
# view has had this long to show whether the base is still moving.
SUDDEN_STOP_SPEED, DEAD_RECKON_S = 0.25, 1.0
SHORTEST_INTERVAL_S = 0.01
LOST_DISTANCE_M = 0.15  # odometry that is further than this behind the commands has lost counts


class _Sighting(NamedTuple):
    """One measurement in which the view moved as it was commanded to."""

    still_s: float  # for how long the odometry had stood still by then
    start: Pose  # the odometry's pose when the measurement began
    max_turn: float  # a larger turn since then would explain it


class StuckOdometryMonitor:
    """Detects a constant odometry pose while the view shows motion, and makes up for the loss.

    A base that ignores its commands is no fault, since the view then stands still too. Once the
    robot has stopped, stuck odometry looks like good odometry. So the fault lasts until the
    odometry changes, or until `reset`.
    """

    def __init__(self, safety: SafetySettings) -> None:
        self._safety = safety
        self.stuck = False
        self.stopped_dead = False  # from speed, and the view has yet to confirm it
        self.wants_view_motion = False  # measuring it costs time, so it is done on request
        self._anchor: Pose | None = None  # near which the odometry has stayed for `_still_s`
        self._still_s = self._speed = 0.0
        self._commanded = Pose()  # the motion that was commanded during that time
        self._lost = Pose()  # the motion that it missed earlier, as a shift of its frame
        self._sightings: list[_Sighting] = []
        self._window_start, self._window_pan = Pose(), 0.0  # of the present measurement

    def corrected(self, odom_from_base: Pose | None) -> Pose | None:
        """An odometry pose, with the motion added that the odometry has missed or may have."""
        if odom_from_base is None:
            return None
        pose = self._lost @ odom_from_base
        # At an ordinary start the view may move first, so sightings alone need some distance too.
        behind = bool(self._sightings) and self._commanded.x > LOST_DISTANCE_M
        missed = self.stuck or self.stopped_dead or behind
        return pose @ self._commanded if missed else pose

    def reset(self) -> None:
        """Trust the odometry again, from where the robot is reckoned to be."""
        if self.stuck and self._anchor:
            self._keep(self._commanded, self._anchor)
        self._start_anchor(None)

    def update(
        self, view: ViewMotion, interval: FrameInterval, camera_delay_s: float, jumped: bool
    ) -> None:
        """Take in one frame. `jumped` is true if the odometry has jumped since the last."""
        pose, anchor = interval.odometry, self._anchor
        if pose is None or anchor is None or not (interval.closed_loop or self.stuck):
            self._start_anchor(pose)
            return
        if jumped or self._has_moved(anchor, pose):
            self._end_standstill(anchor, pose, interval)
            return
        if self.stuck:
            return

        self._still_s += interval.seconds
        command, seconds = interval.command, interval.seconds
        # A gyroscope may keep the yaw going, so a turn is added only if that stands still too.
        turn = command.angular * seconds if anchor.angle_to(pose) < STILL_ANGLE else 0.0
        self._commanded = self._commanded @ Pose(command.linear * seconds, 0, turn)
        overdue_s = self._still_s - interval.odometry_lag_s
        self.stopped_dead = self._speed > SUDDEN_STOP_SPEED and 0 < overdue_s < DEAD_RECKON_S

        if not self.wants_view_motion or ViewMotion.MEASURED in view:
            if self.wants_view_motion and self._still_s > camera_delay_s + INTERVAL_S:
                self._note_sighting(view, interval)
            self._window_start, self._window_pan = pose, interval.pan
        self.wants_view_motion = self._still_s > STILL_S and (interval.driving or self._suspect)
        if self._sightings:
            self._judge(pose, interval)

    @property
    def _suspect(self) -> bool:
        return self.stuck or self.stopped_dead or bool(self._sightings)

    def _has_moved(self, anchor: Pose, pose: Pose) -> bool:
        if anchor.distance_to(pose) > STILL_M:
            return True
        return self.stuck and any(
            sighting.max_turn <= STILL_ANGLE < sighting.start.angle_to(pose)
            for sighting in self._sightings
        )

    def _end_standstill(self, anchor: Pose, pose: Pose, interval: FrameInterval) -> None:
        """The odometry has changed. Keep any commanded motion that it has not caught up with."""
        distance = anchor.distance_to(pose)
        behind_m = self._commanded.x - distance - self._speed * interval.odometry_lag_s
        if self._suspect and (self.stuck or behind_m > LOST_DISTANCE_M):
            self._keep(Pose(max(self._commanded.x - distance, 0), 0, self._commanded.yaw), pose)
        speed = distance / max(self._still_s + interval.seconds, SHORTEST_INTERVAL_S)
        self._start_anchor(pose)
        self._speed = min(speed, interval.command.linear)

    def _start_anchor(self, pose: Pose | None) -> None:
        self._anchor, self._still_s, self._speed, self._commanded = pose, 0.0, 0.0, Pose()
        self.stuck = self.stopped_dead = self.wants_view_motion = False
        self._sightings = []

    def _keep(self, motion: Pose, at: Pose) -> None:
        self._lost = self._lost @ at @ motion @ at.inverse()

    def _note_sighting(self, view: ViewMotion, interval: FrameInterval) -> None:
        """Record a measurement, unless the commands or the pan joint rule it out."""
        advancing = interval.advancing or self.stopped_dead
        if ViewMotion.EXPANDING in view and advancing:
            max_turn = MAX_TURN_FOR_EXPANSION
        elif (ViewMotion.APPROACHING in view and advancing) or (
            ViewMotion.TURNING in view and interval.turning
        ):
            max_turn = STILL_ANGLE
        else:
            return
        if abs(interval.pan - self._window_pan) < max_turn:
            self._sightings.append(_Sighting(self._still_s, self._window_start, max_turn))

    def _judge(self, pose: Pose, interval: FrameInterval) -> None:
        """It is stuck once enough sightings stand, and it has had time to report the first."""
        oldest_s = self._still_s - SIGHTING_LIFETIME_S - interval.odometry_lag_s
        self._sightings = [
            sighting
            for sighting in self._sightings
            if sighting.still_s > oldest_s and sighting.start.angle_to(pose) < sighting.max_turn
        ]
        if len(self._sightings) < SIGHTINGS:
            return
        if self._still_s > self._sightings[0].still_s + interval.odometry_lag_s:
            self.stuck, self.wants_view_motion = True, False
            braking_m = stopping_distance(interval.command.linear, self._safety)
            self._commanded = self._commanded @ Pose(braking_m)
