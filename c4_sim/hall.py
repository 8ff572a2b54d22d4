"""The demo's scene: a hall with pillars, a person who walks laps of it, and two bystanders."""

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_sim.figures import draw_figure
from c4_sim.world import Robot, Walker, World

_ROOM_M = -6, -7, 13, 7  # least x and y, greatest x and y
_PILLARS_M, _PILLAR_SIDE_M = [(6.5, 2.6), (1, -4.4)], 0.4
_LAPS, _POINTS_PER_LAP = 200, 200
_LAP_HALF_LENGTH_M, _LAP_HALF_WIDTH_M = 6.5, 2.4
_HEAD_START_M = 3.2


def outline(left: float, bottom: float, right: float, top: float) -> Array:
    """Return the four walls of a rectangle, as (4, 2, 2): the two ends of each."""
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float)
    return np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)


def square(x: float, y: float, side: float) -> Array:
    """Return the four walls of a square, from its centre."""
    return outline(x - side / 2, y - side / 2, x + side / 2, y + side / 2)


def hall(rng: np.random.Generator) -> World:
    """Build the scene. The target starts ahead of the robot, and walks a figure of eight."""
    pillars = [square(x, y, _PILLAR_SIDE_M) for x, y in _PILLARS_M]
    walls = np.concatenate([outline(*_ROOM_M), *pillars])
    phases = np.linspace(0, 2 * np.pi * _LAPS, _POINTS_PER_LAP * _LAPS)
    laps = np.c_[_LAP_HALF_LENGTH_M * np.sin(phases), _LAP_HALF_WIDTH_M * np.sin(2 * phases)]
    # The laps are turned so that the target sets off straight away from the robot.
    first_heading = np.arctan2(2 * _LAP_HALF_WIDTH_M, _LAP_HALF_LENGTH_M)
    target_path = Pose(_HEAD_START_M, 0, -first_heading).apply(laps)
    standing, passing = np.array([[8.6, 1.9]]), np.array([[11.5, 3.5], [11.5, -5.5]])
    in_red = draw_figure(top=(50, 60, 200), trousers=(110, 75, 50), rng=rng)
    in_green = draw_figure(top=(70, 140, 60), trousers=(55, 55, 60), rng=rng)
    in_blue = draw_figure(top=(170, 120, 60), trousers=(90, 120, 140), rng=rng)
    walkers = [
        Walker.at_speed(in_red, target_path, speed=0.7),
        Walker.at_speed(in_green, standing, speed=1.0, height=1.68),
        Walker.at_speed(in_blue, passing, speed=0.4, height=1.82),
    ]
    return World(walls, walkers, Robot(Pose()))
