"""Where to drive and where to look: along the target's trail, and after them when they vanish."""

import math
from collections import deque
from dataclasses import dataclass

from c4_core.pose import Place, Pose, wrapped
from c4_follower.navigation.controller import ControlSettings

SPACING_M, TRAIL_POINTS = 0.15, 200
LOOKAHEAD_M = 0.8
DISTANCE_GAIN = 2.2  # m/s for each metre
START_GAP_M = 0.15  # a standing robot ignores less than this, so that it does not creep
PREDICT_S = 1.0  # for this long, someone out of sight is taken to walk on
LEAD_S = 0.25  # the gaze leads a walker by the time that turning takes
ARRIVED_M = 0.45
SEARCH_SPEED = 0.6
SWEEP, SWEEP_S = 1.5, 4.5
WALKING = 0.3  # m/s
NEAREST = 0.65  # of the following distance: the robot brakes hard rather than come closer
HALTING = 2.0  # m/s², of a walker who stops dead


@dataclass
class Goal:
    """Angles are from the robot's heading."""

    heading: float
    speed: float
    reach: float  # how far along the heading the way must be clear
    gaze: float  # where the person is, or is thought to be
    room: float = math.inf  # within which the robot must be able to stop, should they halt


class Pursuit:
    """All places are in the fixed frame."""

    def __init__(self, settings: ControlSettings, place: Place) -> None:
        self._settings = settings
        self.place, self._velocity = place, (0.0, 0.0)
        self._trail: deque[Place] = deque([place], TRAIL_POINTS)
        self._onward, self._side = 0.0, 1.0  # the direction in which they went; left or right
        self._sweep_from = math.inf
        self._arrived = False

    def saw(self, place: Place, velocity: Place, robot: Pose, standing: bool) -> None:
        # The particles' mean velocity jitters, which would be felt in the base.
        (vx, vy), (last_x, last_y) = velocity, self._velocity
        share = min(0.35 + math.dist(velocity, self._velocity) * 2, 1)
        velocity = last_x + share * (vx - last_x), last_y + share * (vy - last_y)
        self.place, self._velocity, self._arrived = place, velocity, False
        x, y = place[0] - robot.x, place[1] - robot.y
        walking = math.hypot(*velocity) > WALKING
        self._onward = math.atan2(velocity[1], velocity[0]) if walking else math.atan2(y, x)
        round_us = (
            x * velocity[1] - y * velocity[0] if walking else wrapped(self._onward - robot.yaw)
        )
        self._side, self._sweep_from = math.copysign(1, round_us), math.inf
        distance = math.dist(place, (robot.x, robot.y))
        if standing and distance < self._settings.follow_distance + START_GAP_M:
            self._trail.clear()  # there is no need to retrace their pacing about
        if not self._trail or math.dist(place, self._trail[-1]) >= SPACING_M:
            # Nor a loop, or a way that they came back along.
            again = next(
                (i for i, p in enumerate(self._trail) if math.dist(p, place) < SPACING_M), None
            )
            while again is not None and len(self._trail) > again:
                self._trail.pop()
            self._trail.append(place)

    def expected(self, missing_s: float) -> Place:
        seconds = min(missing_s, PREDICT_S)
        return self.place[0] + self._velocity[0] * seconds, self.place[1] + self._velocity[
            1
        ] * seconds

    def goal(self, robot: Pose, missing_s: float, standing: bool) -> Goal:
        distance, bearing = _polar(robot, self.expected(missing_s))
        walking = math.hypot(*self._velocity)
        gaze = _polar(robot, self.expected(missing_s + LEAD_S * (walking > WALKING)))[1]
        reach, heading = _polar(robot, self._carrot(robot))
        left_m = math.dist(self.place, (robot.x, robot.y))
        if missing_s <= PREDICT_S:
            away = robot.yaw + bearing
            receding = self._velocity[0] * math.cos(away) + self._velocity[1] * math.sin(away)
            speed = self._speed(distance, receding, standing)
            room = distance - NEAREST * self._settings.follow_distance
            room += max(receding, 0) ** 2 / (2 * HALTING)
            if speed == 0 or left_m < ARRIVED_M:
                return Goal(gaze, 0.0, 0.0, gaze, room)
            return Goal(heading, speed, min(reach + 0.3, max(distance - 0.7, 0.3)), gaze, room)

        # Someone who stood still is hidden, not gone: wait at the usual distance.
        stop_m = ARRIVED_M if walking > WALKING else self._settings.follow_distance + START_GAP_M
        self._arrived |= left_m < stop_m
        if self._arrived:
            # Face the way that they went, then sweep on round to that side and back.
            onward = wrapped(self._onward - robot.yaw)
            if abs(onward) < 0.3:
                self._sweep_from = min(self._sweep_from, missing_s)
            phase = max(missing_s - self._sweep_from, 0) * math.tau / SWEEP_S
            look = wrapped(onward + self._side * SWEEP * (1 - math.cos(phase)) / 2)
            return Goal(look, 0.0, 0.0, look)
        return Goal(heading, max(walking, SEARCH_SPEED), min(reach + 0.3, left_m), gaze)

    def _carrot(self, robot: Pose) -> Place:
        """The first point of the trail past all those that the robot has as good as reached."""
        here = robot.x, robot.y
        reached = [i for i, p in enumerate(self._trail) if math.dist(p, here) < LOOKAHEAD_M]
        for _ in range(reached[-1] + 1 if reached else 0):
            self._trail.popleft()
        # A detour can leave points behind without coming near them.
        while len(self._trail) > 1 and math.dist(self._trail[1], here) < math.dist(
            self._trail[0], here
        ):
            self._trail.popleft()
        return self._trail[0] if self._trail else self.place

    def _speed(self, distance: float, receding: float, standing: bool) -> float:
        """Close the gap, with their own speed fed forward. That fades inside the distance."""
        gap = distance - self._settings.follow_distance
        walking = receding * min(max(abs(receding) / 0.15 - 1, 0), 1)  # under 0.15 m/s is noise
        closing = DISTANCE_GAIN * gap
        if gap > 0:  # no faster than the acceleration limit can undo on arriving
            braking = 0.9 * self._settings.max_acceleration
            closing = (
                math.sqrt(2 * braking * gap + (braking / DISTANCE_GAIN) ** 2)
                - braking / DISTANCE_GAIN
            )
        speed = closing + walking * min(max(1 + gap / 0.25, 0), 1)
        resting = standing and gap < START_GAP_M and (receding < 0.25 or gap < -0.1)
        return 0.0 if resting or speed < 0.03 else speed


def _polar(robot: Pose, place: Place) -> tuple[float, float]:
    x, y = place[0] - robot.x, place[1] - robot.y
    return math.hypot(x, y), wrapped(math.atan2(y, x) - robot.yaw)
