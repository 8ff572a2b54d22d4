"""The follower stage: tracks and obstacles in; a state, its reason and a command out."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import TRACK, rows
from c4_follower.motion import Motion, Odometer
from c4_follower.mount import MountSettings
from c4_follower.navigation.controller import Controller, ControlSettings
from c4_follower.navigation.navigator import Navigator
from c4_follower.navigation.safety import SafetySettings, stopping_speed
from c4_follower.reid.selection import Selector
from c4_follower.states import MOVING, Decision, State
from c4_follower.target import Target

CLICK_M = 1.0


class Follower:
    """Starts disabled. `_advance` is the state machine: its first rule that holds decides."""

    def __init__(
        self, control: ControlSettings, safety: SafetySettings, mount: MountSettings
    ) -> None:
        self.control, self.safety, self.mount = control, safety, mount
        self.enabled = False
        self._controller, self._selector = Controller(control, mount), Selector()
        self._odometer, self._navigator = Odometer(), Navigator(safety, mount)
        self._target: Target | None = None
        self._tracks = rows(TRACK)
        self._stamp, self._starved_s, self._skipped_s = math.nan, 0.0, 0.0
        self.decision = self._stop(State.DISABLED, "")

    def enable(self, on: bool) -> Decision:
        """Each enable chooses a target afresh."""
        self.enabled = on
        return self.reset()

    def reset(self) -> Decision:
        """Forget the target, and the obstacles, which someone may have cleared away unseen."""
        self._target = None
        self._navigator.forget()
        self._stamp, self._starved_s, self._skipped_s = math.nan, 0.0, 0.0
        (self._selector.open if self.enabled else self._selector.close)()
        return self._stop(State.WAITING, "choosing a target")

    def select(self, track_id: int) -> bool:
        """Make a current track the target. This does not enable the robot."""
        for track in self._tracks[self._tracks["id"] == track_id][:1]:
            self._target = Target(track, self._odometer.pose, self.control, self.safety)
            self._selector.close()
            return True
        return False

    def select_near(self, position: Array) -> bool:
        """Select whoever stands at a point of the base frame."""
        distances = np.hypot(*(self._tracks["position"] - position).T)
        near = distances.min(initial=np.inf) <= CLICK_M
        return bool(near) and self.select(int(self._tracks["id"][distances.argmin()]))

    def fault(self, reason: str) -> Decision:
        """Stop until the next good frame."""
        return self._stop(State.FAULT, reason)

    def starve(self, seconds: float, reason: str) -> Decision:
        """No frame has come for another `seconds`, which count against every time limit."""
        self._starved_s += seconds
        return self.fault(reason)

    def restart_ramp(self) -> None:
        """The base did not get the last command, so the next must start from rest."""
        self._controller.stop()

    def step(
        self,
        stamp: float,
        tracks: Array,
        obstacles: Array | None,
        motion: Motion,
        scan: Array | None = None,
    ) -> Decision:
        """Decide on one frame. `obstacles` and `scan` are None if there is no such sensor."""
        elapsed, self._stamp = stamp - self._stamp, stamp
        elapsed, self._starved_s = max(elapsed if 0 < elapsed < 1e5 else 0.0, self._starved_s), 0.0
        sound = np.abs(tracks["position"]) + np.abs(tracks["velocity"]) < 1e3
        self._tracks = tracks if sound.all() else tracks[sound.all(axis=1)]
        if self.mount.pan:
            if motion.pan is None:
                self._skipped_s += elapsed
                return self.fault(f"joint_states has no recent {self.mount.pan_joint}")
            if self.decision.state not in MOVING:
                self._controller.adopt_pan(motion.pan)

        elapsed, self._skipped_s = elapsed + self._skipped_s, 0.0

        # Without odometry, the base is taken to have done as it was told.
        last, seconds = self._controller.command, min(elapsed, self.safety.input_timeout)
        guess = Pose(last.linear * seconds, 0, last.angular * seconds)
        robot = self._odometer.advance(motion.odom_from_base, elapsed, guess)
        camera = self.mount.base_from_camera(motion.pan)
        seen = self._tracks[self._tracks["unseen_s"] == 0]
        if (
            self._target is None
            and (picked := self._selector.pick(seen, camera, elapsed)) is not None
        ):
            self.select(picked)
        if self.enabled:
            self._navigator.sense(robot, camera, seen, obstacles, scan, elapsed)
        if self._target and (
            place := self._target.recognise(robot, seen, elapsed, last.linear == 0)
        ):
            self._navigator.walked(place)
        sensors = [rays for rays in (obstacles, scan) if rays is not None]
        return self._advance(robot, sensors, seconds)

    def _advance(self, robot: Pose, sensors: list[Array], seconds: float) -> Decision:
        target = self._target
        if not self.enabled or target is None:
            return self._stop(State.WAITING, self._selector.why_no_one(self._tracks))
        if target.missing_over(self.control.resume_time):
            return self._stop(State.LOST, "the target is gone: enable again, or select a track")
        if target.missing_over(self.control.search_time):
            return self._stop(State.LOST, "waiting for the same person to come back")
        if not (sensors or self.safety.drive_blind):
            return self._stop(
                State.BLOCKED, "nothing senses obstacles: give a scan, or set drive_blind"
            )
        if not all(map(len, sensors)):
            return self._stop(
                State.BLOCKED, "depth has no floor or nothing ahead, or the scan has stopped"
            )

        linear, track_id = self._controller.command.linear, target.identity.track_id
        goal = target.pursuit.goal(robot, target.identity.missing_s, linear == 0)
        goal.speed = min(goal.speed, self.control.max_speed)
        if sensors:
            heading, limit, hindrance = self._navigator.way(
                robot, goal, self._tracks, track_id, linear
            )
        else:
            heading, limit, hindrance = goal.gaze, 0.0 if target.missing_over() else math.inf, ""
        limit = min(limit, stopping_speed(goal.room, self.safety))
        self._controller.drive(heading, goal.speed, limit, goal.gaze, seconds)
        if target.missing_over():
            return self._decide(State.SEARCHING, hindrance or "the target is out of sight")
        if hindrance and goal.speed:
            return self._decide(State.BLOCKED, hindrance)
        return self._decide(State.FOLLOWING, f"following track {track_id}")

    def _stop(self, state: State, reason: str) -> Decision:
        self._controller.stop()
        return self._decide(state, reason)

    def _decide(self, state: State, reason: str) -> Decision:
        if not self.enabled:
            state, reason = State.DISABLED, "call c4/enable to start"
        track_id = self._target.known_id if self._target else None
        self.decision = Decision(state, reason, self._controller.command, track_id)
        return self.decision
