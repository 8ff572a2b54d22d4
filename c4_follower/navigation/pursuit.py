"""Chooses the goal for each frame: along the target's trail, or a search when they vanish."""

import math
from dataclasses import dataclass

from c4_core.pose import Point, Pose, wrapped
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.trail import Trail

# The target's motion.
WALKING_SPEED = 0.3  # m/s; anyone slower is standing
VELOCITY_NOISE = 0.15  # m/s; a smaller speed is not fed forward
MIN_SMOOTHING, SMOOTHING_PER_MPS = 0.35, 2.0  # a large change of velocity is adopted sooner
PREDICT_S = 1.0  # for this long, someone out of sight is taken to walk on
LOOK_LEAD_S = 0.25  # the look angle leads a walker by the time that turning takes
WALKER_BRAKING = 2.0  # m/s², of someone who stops dead

# Keeping the distance.
DISTANCE_GAIN = 2.2  # m/s for each metre of error
APPROACH_BRAKING_SHARE = 0.9  # of `max_acceleration`
FEEDFORWARD_FADE_M = 0.25  # inside the following distance, over which their speed ceases to count
MIN_DISTANCE_SHARE = 0.65  # of the following distance: the robot brakes hard rather than be nearer
MIN_SPEED = 0.03
# A standing robot sets off only for a larger error than this, so that it does not creep...
START_ERROR_M = 0.15
# ...or for someone who walks away faster than this, unless they are still this much too near.
START_SPEED, TOO_NEAR_M = 0.25, 0.1

# The length of the path that must be clear.
PATH_MARGIN_M = 0.3  # beyond the lookahead point
TARGET_CLEARANCE_M = 0.7  # it ends this far before the target, who is no obstacle
SHORTEST_PATH_M = 0.3

# Searching.
ARRIVED_M = 0.45
SEARCH_SPEED = 0.6
FACING_ANGLE = 0.3  # the sweep starts once the robot faces the way that they went, to within this
SWEEP_ANGLE, SWEEP_PERIOD_S = 1.5, 4.5


@dataclass
class Goal:
    """Where to drive and where to look. Angles are from the robot's own heading."""

    heading: float
    speed: float
    path_m: float  # how far along the heading the way must be clear
    look_angle: float  # the bearing of the person, or of where they are thought to be
    stop_within_m: float = math.inf  # the room that the robot would have if they stopped dead


class Pursuit:
    """Remembers where the target went. Positions, and `robot` poses, are in the fixed frame."""

    def __init__(self, settings: ControlSettings, position: Point) -> None:
        self._settings = settings
        self.position = position  # where they were last seen
        self._velocity = 0.0, 0.0
        self._trail = Trail(position)
        self._departure_yaw = 0.0  # the direction in which they were last going
        self._sweep_side = 1.0  # +1 if they were passing to the left, and -1 to the right
        self._sweep_start_s: float | None = None
        self._arrived = False

    def add_sighting(
        self, position: Point, velocity: Point, robot: Pose, robot_standing: bool
    ) -> None:
        """Record where the target is now, which ends any search."""
        # The particles' mean velocity jitters, which would be felt in the base.
        share = min(MIN_SMOOTHING + math.dist(velocity, self._velocity) * SMOOTHING_PER_MPS, 1)
        vx, vy = self._velocity
        vx, vy = vx + share * (velocity[0] - vx), vy + share * (velocity[1] - vy)
        self.position, self._velocity = position, (vx, vy)
        self._arrived, self._sweep_start_s = False, None

        x, y = position[0] - robot.x, position[1] - robot.y
        if math.hypot(vx, vy) > WALKING_SPEED:
            self._departure_yaw = math.atan2(vy, vx)
            self._sweep_side = math.copysign(1, x * vy - y * vx)
        else:
            self._departure_yaw = math.atan2(y, x)
            self._sweep_side = math.copysign(1, wrapped(self._departure_yaw - robot.yaw))

        if robot_standing and math.hypot(x, y) < self._settings.follow_distance + START_ERROR_M:
            self._trail.clear()  # there is no need to retrace their pacing about
        self._trail.add(position)

    def predict(self, missing_s: float) -> Point:
        """Where they would be, `missing_s` after they were last seen."""
        seconds = min(missing_s, PREDICT_S)
        (x, y), (vx, vy) = self.position, self._velocity
        return x + vx * seconds, y + vy * seconds

    def goal(self, robot: Pose, missing_s: float, robot_standing: bool) -> Goal:
        """Follow the trail; or, once they are out of sight, drive to its end and look around."""
        target_speed = math.hypot(*self._velocity)
        walking = target_speed > WALKING_SPEED
        lead_s = LOOK_LEAD_S if walking else 0.0
        _, look_angle = _polar(robot, self.predict(missing_s + lead_s))
        lookahead = self._trail.lookahead_point((robot.x, robot.y)) or self.position
        lookahead_m, heading = _polar(robot, lookahead)
        path_m = lookahead_m + PATH_MARGIN_M
        to_last_seen_m = math.dist(self.position, (robot.x, robot.y))

        if missing_s <= PREDICT_S:
            distance, bearing = _polar(robot, self.predict(missing_s))
            away = robot.yaw + bearing
            receding = self._velocity[0] * math.cos(away) + self._velocity[1] * math.sin(away)
            speed = self._following_speed(distance, receding, robot_standing)
            stop_within_m = distance - MIN_DISTANCE_SHARE * self._settings.follow_distance
            stop_within_m += max(receding, 0) ** 2 / (2 * WALKER_BRAKING)
            if speed <= 0 or to_last_seen_m < ARRIVED_M:
                return Goal(look_angle, 0.0, 0.0, look_angle, stop_within_m)
            path_m = min(path_m, max(distance - TARGET_CLEARANCE_M, SHORTEST_PATH_M))
            return Goal(heading, speed, path_m, look_angle, stop_within_m)

        # Someone who was standing still is probably only hidden, so wait at the usual distance.
        stop_at_m = ARRIVED_M if walking else self._settings.follow_distance + START_ERROR_M
        self._arrived |= to_last_seen_m < stop_at_m
        if self._arrived:
            return self._sweep(robot, missing_s)
        return Goal(
            heading, max(target_speed, SEARCH_SPEED), min(path_m, to_last_seen_m), look_angle
        )

    def _sweep(self, robot: Pose, missing_s: float) -> Goal:
        """Turn to face the way that they went, and then sweep further to that side and back."""
        departure = wrapped(self._departure_yaw - robot.yaw)
        if self._sweep_start_s is None and abs(departure) < FACING_ANGLE:
            self._sweep_start_s = missing_s
        swept_s = 0.0 if self._sweep_start_s is None else missing_s - self._sweep_start_s
        phase = swept_s * math.tau / SWEEP_PERIOD_S
        look_angle = wrapped(departure + self._sweep_side * SWEEP_ANGLE * (1 - math.cos(phase)) / 2)
        return Goal(look_angle, 0.0, 0.0, look_angle)

    def _following_speed(self, distance: float, receding: float, robot_standing: bool) -> float:
        """Proportional control of the distance, with the target's own speed fed forward."""
        error_m = distance - self._settings.follow_distance
        if error_m > 0:
            # Close in no faster than the acceleration limit can undo on arriving.
            braking = APPROACH_BRAKING_SHARE * self._settings.max_acceleration
            knee = braking / DISTANCE_GAIN
            correction = math.sqrt(2 * braking * error_m + knee**2) - knee
        else:
            correction = DISTANCE_GAIN * error_m
        feedforward = receding * _ramp(abs(receding) / VELOCITY_NOISE - 1)
        speed = correction + feedforward * _ramp(1 + error_m / FEEDFORWARD_FADE_M)

        walking_away = receding >= START_SPEED and error_m >= -TOO_NEAR_M
        stay = robot_standing and error_m < START_ERROR_M and not walking_away
        return 0.0 if stay or speed < MIN_SPEED else speed


def _ramp(value: float) -> float:
    """Clamp to between 0 and 1."""
    return min(max(value, 0), 1)


def _polar(robot: Pose, point: Point) -> tuple[float, float]:
    """The range and bearing of a point from the robot."""
    x, y = point[0] - robot.x, point[1] - robot.y
    return math.hypot(x, y), wrapped(math.atan2(y, x) - robot.yaw)
