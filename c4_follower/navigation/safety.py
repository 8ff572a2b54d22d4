"""Which way the robot may steer, and how fast it may go."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Place, Pose
from c4_core.settings import Settings, setting
from c4_follower.navigation.costmap import BODY_M, LocalCostmap, Runs
from c4_follower.navigation.pursuit import Goal

REACTION_S = 0.25  # from exposure until the base begins to brake
BESIDE_M = 0.15  # no forward sensor sees this close beside the robot, so it counts as free
FORESIGHT_S = 1.2
IN_VIEW = 0.25  # a fixed camera keeps the person within this angle if it can
_DETOURS = np.linspace(-1.1, 1.1, 23)
_STRAIGHT = len(_DETOURS) // 2


@dataclass
class SafetySettings(Settings):
    robot_radius: float = setting(0.25, "Of a circle that holds the robot.", "m", (0.05, 1.5))
    stop_margin: float = setting(0.2, "The gap left in front of an obstacle.", "m", (0.05, 2))
    braking: float = setting(1.5, "What the base can be trusted to brake at.", "m/s²", (0.1, 10))
    input_timeout: float = setting(0.24, "Stop after this long with no frame.", "s", (0.05, 1))
    drive_blind: bool = setting(False, "Drive with one camera and no `scan`, sensing no obstacles.")


def choose_heading(
    surroundings: LocalCostmap,
    robot: Pose,
    goal: Goal,
    standing: list[Place],
    fixed_camera: bool,
    settings: SafetySettings,
) -> float:
    """Steer for the goal, or round something small if that way is seen to be free.

    Walkers are waited for, not dodged: of people, only those `standing` count here.
    """
    view = IN_VIEW if fixed_camera else math.pi
    watchful = min(max(goal.heading, goal.gaze - view), goal.gaze + view)
    if not goal.reach:
        return watchful

    def runs(headings: Array) -> Runs:
        return surroundings.runs(
            robot, headings, settings.robot_radius, goal.reach + 0.8, standing, False
        )

    if runs(np.array([watchful])).roomy[0] >= goal.reach:
        return watchful
    headings = goal.heading + _DETOURS
    tight, roomy, known = runs(headings)
    cost = np.abs(_DETOURS) + 1.3 * np.maximum(np.abs(headings - goal.gaze) - view, 0)
    cost += np.maximum(1 - roomy / goal.reach, 0) * 2.5 + np.maximum(1 - tight / goal.reach, 0) * 4
    cost += 0.2 * np.abs(headings)  # keeps a detour from flipping between the two sides
    # A wide detour must get past the obstacle, and not merely slide along it.
    progress = np.minimum(tight, known) * np.cos(_DETOURS)
    cost[(np.abs(_DETOURS) > 0.45) & (progress < min(tight[_STRAIGHT] + 0.2, goal.reach))] = np.inf
    return float(headings[cost.argmin()])


def safe_speed(
    surroundings: LocalCostmap,
    robot: Pose,
    heading: float,
    speed: float,
    people: list[Place],
    settings: SafetySettings,
) -> tuple[float, str]:
    """The speed from which the robot can stop in time; if that is zero, also why.

    Nothing beyond the stopping distance from `speed` is looked at. `people` are more places.
    """
    reach = speed * REACTION_S + speed**2 / (2 * settings.braking) + settings.stop_margin + 0.25
    # The robot does not turn at once: it must be able to stop on the heading that it has.
    headings = np.array([0, heading / 2])
    runs = surroundings.runs(robot, headings, settings.robot_radius, min(reach, 4), people, True)
    room, sight = min(runs.tight.tolist()) - settings.stop_margin, min(runs.known.tolist())
    sight -= BESIDE_M  # or the robot would creep on through the space that it vouches for itself
    if room < 0.03:
        return 0.0, "an obstacle or a drop is in the way"
    if sight < 0.03:
        return 0.0, "the way ahead is not seen to be free"
    return stopping_speed(min(room, sight), settings), ""


def stopping_speed(room: float, settings: SafetySettings) -> float:
    reaction = settings.braking * REACTION_S
    return math.sqrt(reaction**2 + 2 * settings.braking * max(room, 0)) - reaction


def meetings(
    people: list[tuple[Place, Place]], speed: float, radius: float
) -> list[tuple[float, float]]:
    """Of (place, velocity) in the base frame: where those will be who would meet the robot."""
    places = []
    for (x, y), (vx, vy) in people:
        closing = (speed - vx) * x - vy * y
        when = min(max(closing / ((speed - vx) ** 2 + vy * vy + 1e-6), 0), FORESIGHT_S)
        if math.hypot(x + (vx - speed) * when, y + vy * when) < radius + BODY_M + 0.1:
            places.append((x + vx * when, y + vy * when))
    return places
