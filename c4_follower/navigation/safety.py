"""The speed limit: the robot must always be able to stop within what it knows to be free."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4_core.pose import Point, Pose
from c4_core.settings import Settings, setting
from c4_follower.navigation.costmap import PERSON_RADIUS_M, LocalCostmap
from c4_follower.states import Reason

REACTION_S = 0.25  # from a frame's exposure until the base begins to brake
USUAL_DELAY_S = 0.1  # the part of that which is allowed for the frame to reach us
UNSEEN_MARGIN_M = 0.15  # no forward sensor sees this close around the robot, so it counts as free
EXTRA_LOOKAHEAD_M, MAX_LOOKAHEAD_M = 0.25, 4.0
MIN_ROOM_M = 0.03  # with less than this to drive, the robot is blocked
PREDICTION_HORIZON_S = 1.2
PASSING_MARGIN_M = 0.1


@dataclass
class SafetySettings(Settings):
    robot_radius: float = setting(
        0.25, "The radius of a circle that holds the robot.", "m", (0.05, 1.5)
    )
    stop_margin: float = setting(0.2, "The gap left in front of an obstacle.", "m", (0.05, 2))
    braking: float = setting(1.5, "The base's guaranteed deceleration.", "m/s²", (0.1, 10))
    # With one frame's processing, the default still gives a zero within 0.3 s.
    input_timeout: float = setting(
        0.24,
        "Stop after this long with no frame, or when frames have become this much later.",
        "s",
        (0.05, 1),
    )
    drive_blind: bool = setting(False, "Drive with one camera and no `scan`, sensing no obstacles.")


class Pedestrian(NamedTuple):
    """A person's position and velocity over the ground, in the base frame."""

    position: Point
    velocity: Point


def stopping_distance(speed: float, settings: SafetySettings) -> float:
    """How far the robot drives from a frame's exposure until it has come to rest."""
    return speed * REACTION_S + speed**2 / (2 * settings.braking)


def stopping_speed(distance: float, settings: SafetySettings) -> float:
    """The speed whose `stopping_distance` is `distance`."""
    lost_speed = settings.braking * REACTION_S
    return math.sqrt(lost_speed**2 + 2 * settings.braking * max(distance, 0)) - lost_speed


def speed_limit(
    costmap: LocalCostmap,
    robot: Pose,
    heading: float,
    speed: float,
    people: list[Point],
    settings: SafetySettings,
    driven_m: float,
) -> tuple[float, Reason | None]:
    """The highest safe speed on a heading and, if that is zero, the reason.

    It looks little further than the stopping distance from `speed`. `people` are obstacles too.
    `driven_m` is how far the robot has gone since it was at `robot`, if the frame came late.
    """
    lookahead_m = driven_m + stopping_distance(speed, settings) + settings.stop_margin
    lookahead_m = min(lookahead_m + EXTRA_LOOKAHEAD_M, MAX_LOOKAHEAD_M)
    # The robot does not turn at once, so it must be able to stop on the heading that it has,
    # and on the one half way to the new heading.
    headings = np.array([0, heading / 2])
    free = costmap.free_distances(
        robot, headings, settings.robot_radius, lookahead_m, people, include_transient=True
    )
    to_obstacle_m = min(free.inscribed.tolist()) - driven_m - settings.stop_margin
    # The disc around the robot is always marked free. Without the margin, it would creep into that.
    to_unknown_m = min(free.known.tolist()) - driven_m - UNSEEN_MARGIN_M
    if to_obstacle_m < MIN_ROOM_M:
        return 0.0, Reason.OBSTACLE
    if to_unknown_m < MIN_ROOM_M:
        return 0.0, Reason.UNKNOWN_SPACE
    return stopping_speed(min(to_obstacle_m, to_unknown_m), settings), None


def predicted_collisions(pedestrians: list[Pedestrian], speed: float, radius: float) -> list[Point]:
    """Where each walker will be who would meet a robot that drives straight on at `speed`."""
    collisions = []
    for (x, y), (vx, vy) in pedestrians:
        relative_vx = vx - speed
        closest_s = -(relative_vx * x + vy * y) / (relative_vx**2 + vy * vy + 1e-6)
        closest_s = min(max(closest_s, 0), PREDICTION_HORIZON_S)
        closest_m = math.hypot(x + relative_vx * closest_s, y + vy * closest_s)
        if closest_m < radius + PERSON_RADIUS_M + PASSING_MARGIN_M:
            collisions.append((x + vx * closest_s, y + vy * closest_s))
    return collisions
