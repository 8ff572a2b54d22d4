"""The follower: keeps the target and the costmap, and proposes a command for each frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.command import Command
from c4_core.pose import Pose
from c4_core.rows import TRACK, rows, visible
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import Controller, ControlSettings
from c4_follower.navigation.navigator import Navigator, Steering
from c4_follower.navigation.safety import (
    USUAL_DELAY_S,
    SafetySettings,
    stopping_speed,
)
from c4_follower.observation import Observation
from c4_follower.reid.selection import Selector
from c4_follower.robot_pose import KEPT_POSES, Odometer
from c4_follower.states import Reason, State
from c4_follower.target import Target

CLICK_RADIUS_M = 1.0
LARGEST_TRACK_VALUE = 1e3  # tracks may come from another process; a larger value is garbage

_EXPLANATIONS = {
    Reason.TARGET_GONE: "the target is gone: enable again, or select a track",
    Reason.TARGET_LOST: "waiting for the same person to come back",
    Reason.TARGET_OUT_OF_SIGHT: "the target is out of sight",
    Reason.NO_OBSTACLE_SENSOR: "nothing senses obstacles: give a scan, or set drive_blind",
    Reason.DEPTH_BLIND: "depth has no floor or nothing ahead",
    Reason.SCAN_BLIND: "the scan has no valid range",
    Reason.OBSTACLE: "an obstacle or a drop is in the way",
    Reason.UNKNOWN_SPACE: "the way ahead is not seen to be free",
}


class Proposal(NamedTuple):
    """What the follower would do. Only the supervisor can let the command out."""

    state: State
    reason: Reason
    message: str
    command: Command


class Follower:
    """The state machine over the target, the navigator and the controller.

    Call `observe` for every usable frame, and then `propose` if the robot may move.
    """

    def __init__(
        self, control: ControlSettings, safety: SafetySettings, mount: MountSettings
    ) -> None:
        self.control, self.safety, self.mount = control, safety, mount
        self.controller = Controller(control, mount)
        self.navigator = Navigator(safety, mount)
        self._selector, self._odometer = Selector(), Odometer()
        self._target: Target | None = None
        self._tracks = rows(TRACK)
        self._time_s: float | None = None  # of the last observation
        self._waited_s = 0.0  # the time without frames that has been added since then
        self._just_reset = False
        self._control_step_s = self._delay_s = 0.0
        self._commanded: deque[tuple[float, Pose]] = deque(maxlen=KEPT_POSES)  # seconds and step

    @property
    def target_id(self) -> int | None:
        """The id of the target's track, while they are recognised."""
        return self._target.recognised_id if self._target else None

    @property
    def has_target(self) -> bool:
        return self._target is not None

    @property
    def target_lost(self) -> bool:
        """Whether the search for the target is over."""
        limit_s = min(self.control.search_time, self.control.resume_time)
        return self._target is not None and self._target.missing_for(limit_s)

    def forget_target(self) -> None:
        self._target = None
        self._selector.close()

    def choose_target(self) -> None:
        """Forget the target, and choose another in the frames to come."""
        self._target, self._just_reset = None, True
        self._selector.open()

    def select(self, track_id: int) -> bool:
        """Make a track the target. Returns whether there is such a track."""
        matches = self._tracks[self._tracks["id"] == track_id]
        if not len(matches):
            return False
        self._target = Target(matches[0], self._odometer.pose, self.control, self.safety)
        self._selector.close()
        return True

    def select_near(self, position: Array) -> bool:
        """Select whoever stands at a point in the base frame. Returns whether anyone does."""
        distances = np.hypot(*(self._tracks["position"] - position).T)
        if not distances.min(initial=np.inf) <= CLICK_RADIUS_M:
            return False
        return self.select(int(self._tracks["id"][distances.argmin()]))

    def add_time_without_frames(self, seconds: float) -> None:
        """Count time without a usable frame against the time limits."""
        self._waited_s += seconds
        self._selector.add_time(seconds)

    def observe(self, observation: Observation) -> None:
        """Update the robot's pose, the costmap and the target from one frame."""
        elapsed_s, uncounted_s = self._advance_time(observation.time_s)
        self._control_step_s = min(elapsed_s, self.safety.input_timeout)
        self._delay_s = observation.delay_s
        self._tracks = _plausible(observation.tracks)
        seen = visible(self._tracks)

        # Without odometry, the base is taken to have obeyed the last command.
        last, step_s = self.controller.command, self._control_step_s
        commanded = Pose(last.linear * step_s, 0, last.angular * step_s)
        self._commanded.append((elapsed_s, commanded))
        robot = self._odometer.advance(observation.robot_pose.odom_from_base, elapsed_s, commanded)

        if self._target is None:
            base_from_camera = self.mount.base_from_camera(observation.robot_pose.pan)
            picked = self._selector.pick(seen, base_from_camera, uncounted_s)
            if picked is not None:
                self.select(picked)
        self.navigator.update(observation, seen, self._odometer, elapsed_s)
        if self._target:
            position = self._target.recognise(robot, seen, elapsed_s, self.controller.standing)
            if position:
                self.navigator.mark_walked(position)

    def propose(self) -> Proposal:
        """Decide what to do on the frame just observed. The rules are in order of priority."""
        target = self._target
        if target is None:
            self.controller.stop()
            reason, message = self._selector.explain(len(self._tracks))
            return Proposal(State.WAITING, reason, message, self.controller.command)
        if target.missing_for(self.control.resume_time):
            return self._stand(State.LOST, Reason.TARGET_GONE)
        if self.target_lost:
            return self._stand(State.LOST, Reason.TARGET_LOST)
        if not (self.navigator.has_sensor or self.safety.drive_blind):
            return self._stand(State.BLOCKED, Reason.NO_OBSTACLE_SENSOR)
        if blindness := self.navigator.blindness:
            return self._stand(State.BLOCKED, blindness)
        return self._pursue(target)

    def _pursue(self, target: Target) -> Proposal:
        robot, controller = self._odometer.pose, self.controller
        # A late frame shows where the robot was. It has driven on since.
        since_frame = self._commanded_since(self._delay_s - USUAL_DELAY_S)
        goal = target.pursuit.goal(
            robot @ since_frame, target.identity.missing_s, controller.standing
        )
        goal.speed = min(goal.speed, self.control.max_speed)
        track_id = target.identity.track_id
        if self.navigator.has_sensor:
            others = self._tracks[self._tracks["id"] != track_id]
            steering = self.navigator.steer(
                robot, goal, others, controller.command.linear, since_frame.x
            )
        else:
            # With no obstacle sensor, only the straight line to a target in sight is safe.
            steering = Steering(goal.look_angle, 0.0 if target.out_of_sight else math.inf)
        speed_limit = min(steering.speed_limit, stopping_speed(goal.stop_within_m, self.safety))
        controller.drive(
            steering.heading, goal.speed, speed_limit, goal.look_angle, self._control_step_s
        )

        if target.out_of_sight:
            return self._proposal(
                State.SEARCHING, steering.blocked_by or Reason.TARGET_OUT_OF_SIGHT
            )
        if steering.blocked_by and goal.speed > 0:
            return self._proposal(State.BLOCKED, steering.blocked_by)
        message = f"following track {track_id}"
        return Proposal(State.FOLLOWING, Reason.TARGET_IN_SIGHT, message, controller.command)

    def _commanded_since(self, seconds_ago: float) -> Pose:
        """The motion that was commanded over the last so many seconds."""
        motion = Pose()
        for seconds, step in reversed(self._commanded):
            if seconds_ago <= 0:
                break
            share = min(seconds_ago / seconds, 1) if seconds > 0 else 0.0
            motion = Pose(step.x * share, 0, step.yaw * share) @ motion
            seconds_ago -= seconds
        return motion

    def _advance_time(self, time_s: float) -> tuple[float, float]:
        """Return the time since the last frame, and the part not yet charged to the selector."""
        gap_s = 0.0 if self._time_s is None else time_s - self._time_s
        elapsed_s = gap_s if gap_s > self._waited_s else self._waited_s
        uncounted_s = elapsed_s - self._waited_s
        if self._just_reset:  # most of a long gap may have passed before the reset
            uncounted_s = min(uncounted_s, self.safety.input_timeout)
        self._time_s, self._waited_s, self._just_reset = time_s, 0.0, False
        return elapsed_s, uncounted_s

    def _stand(self, state: State, reason: Reason) -> Proposal:
        self.controller.stop()
        return self._proposal(state, reason)

    def _proposal(self, state: State, reason: Reason) -> Proposal:
        return Proposal(state, reason, _EXPLANATIONS[reason], self.controller.command)


def _plausible(tracks: Array) -> Array:
    if not len(tracks):
        return tracks
    valid = np.abs(tracks["position"]) + np.abs(tracks["velocity"]) < LARGEST_TRACK_VALUE
    return tracks if valid.all() else tracks[valid.all(axis=1)]
