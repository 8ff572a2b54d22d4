"""The choice of a heading: toward the goal, or round a small obstacle."""

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Point, Pose
from c4_follower.navigation.controller import clamp_around
from c4_follower.navigation.costmap import FreeDistances, LocalCostmap
from c4_follower.navigation.pursuit import Goal

EXTRA_LOOKAHEAD_M = 0.8
DETOURS = np.linspace(-1.1, 1.1, 23)  # the candidate headings, as angles from the goal's
STRAIGHT = len(DETOURS) // 2

# The cost of a candidate, beside 1 for each radian of detour.
OUT_OF_VIEW_COST = 1.3  # for each radian by which it puts the person out of view
INFLATED_COST, INSCRIBED_COST = 2.5, 4.0  # if the whole path is obstructed at that radius
TURN_COST = 0.2  # for each radian of turn, which keeps a detour from flipping between the sides

# A detour wider than this must get this much further than the straight way, or it would merely
# slide along the obstacle.
WIDE_DETOUR, MIN_PROGRESS_M = 0.45, 0.2


def choose_heading(
    costmap: LocalCostmap,
    robot: Pose,
    goal: Goal,
    standing_people: list[Point],
    radius: float,
    view_angle: float,
) -> float:
    """Return the heading to steer for, from the robot's own.

    It keeps the person within `view_angle` of the heading if it can. It steers round people who
    stand, and not round pedestrians, for whom the speed limit waits.
    """
    direct = clamp_around(goal.heading, goal.look_angle, view_angle)
    if goal.path_m <= 0:
        return direct

    def free_distances(headings: Array) -> FreeDistances:
        lookahead_m = goal.path_m + EXTRA_LOOKAHEAD_M
        return costmap.free_distances(
            robot, headings, radius, lookahead_m, standing_people, include_transient=False
        )

    if free_distances(np.array([direct])).inflated[0] >= goal.path_m:
        return direct

    headings = goal.heading + DETOURS
    free = free_distances(headings)
    out_of_view = np.maximum(np.abs(headings - goal.look_angle) - view_angle, 0)
    cost = np.abs(DETOURS) + OUT_OF_VIEW_COST * out_of_view
    cost += INFLATED_COST * np.maximum(1 - free.inflated / goal.path_m, 0)
    cost += INSCRIBED_COST * np.maximum(1 - free.inscribed / goal.path_m, 0)
    cost += TURN_COST * np.abs(headings)

    progress_m = np.minimum(free.inscribed, free.known) * np.cos(DETOURS)
    needed_m = min(free.inscribed[STRAIGHT] + MIN_PROGRESS_M, goal.path_m)
    cost[(np.abs(DETOURS) > WIDE_DETOUR) & (progress_m < needed_m)] = np.inf
    return float(headings[cost.argmin()])
