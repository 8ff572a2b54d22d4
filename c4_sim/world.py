"""What is in the rig, and how it moves."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import Command

STRIDE_M = 1.2  # one walking cycle
WALKER_LAG_S, HURRY = 0.25, 1.5
PERSONAL_M = 0.6
BODY_M = 0.22  # a person's radius
BASE_LAG_S = 0.1
PAN_RATE = 3.0


@dataclass
class Walker:
    """A person who keeps to a timetable as well as they can, and stands at its end."""

    poses: list[Array]  # from `figures`
    path: Array  # (N, 2) places
    times: Array  # when they are due at each
    height: float = 1.75
    walked: float = 0.0
    speed: float = 0.0

    def __post_init__(self) -> None:
        self.position = self._intent = self._due(0.0)
        self._clock = 0.0

    @classmethod
    def at_speed(
        cls, poses: list[Array], path: Array, speed: float, height: float = 1.75
    ) -> "Walker":
        lengths = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
        return cls(poses, path, lengths / speed, height)

    @property
    def picture(self) -> Array:
        return self.poses[int(self.walked / STRIDE_M * len(self.poses)) % len(self.poses)]

    def advance(self, seconds: float, others: list[Array]) -> None:
        """Take a step. No one steps into anyone, but nor do they jump out of the way."""
        self._clock += seconds
        # Lagging behind the timetable rounds off its corners, starts and stops.
        # With two lags in a row, they reach their pace in about a second, as people do.
        share = 1 - math.exp(-seconds / WALKER_LAG_S)
        self._intent = self._intent + (self._due(self._clock) - self._intent) * share
        step = (self._intent - self.position) * share
        step *= min(1, HURRY * seconds / max(math.hypot(*step), 1e-9))
        for other in others:
            toward = other - self.position
            if 0 < (gap := math.hypot(*toward)) < PERSONAL_M + math.hypot(*step):
                step -= toward / gap * max(step @ toward / gap - max(gap - PERSONAL_M, 0), 0)
        self.position = self.position + step
        self.walked += math.hypot(*step)
        self.speed = math.hypot(*step) / max(seconds, 1e-9)

    def _due(self, clock: float) -> Array:
        return np.array([np.interp(clock, self.times, axis) for axis in self.path.T])


@dataclass
class Robot:
    """A differential base that keeps its last command, under a camera on a pan neck."""

    pose: Pose
    linear: float = 0.0
    angular: float = 0.0
    pan: float = 0.0
    camera_place: tuple[float, float] = (0.0, 0.0)

    @property
    def world_from_camera(self) -> Pose:
        return self.pose @ Pose(*self.camera_place, self.pan)

    def advance(self, command: Command, seconds: float) -> None:
        response = 1 - math.exp(-seconds / BASE_LAG_S)
        self.linear += response * (command.linear - self.linear)
        self.angular += response * (command.angular - self.angular)
        half_turn = Pose(yaw=self.angular * seconds / 2)
        self.pose = self.pose @ half_turn @ Pose(self.linear * seconds) @ half_turn
        self.pan += min(max(command.pan - self.pan, -PAN_RATE * seconds), PAN_RATE * seconds)


@dataclass
class World:
    walls: Array  # (N, 2, 2): the two ends of each
    walkers: list[Walker]  # the first is the one to follow
    robot: Robot
    wall_heights: Array | float = math.inf  # those under the ceiling are the sides of boxes
    drop_x: float = math.inf  # beyond this, the floor is half a metre lower
    light: tuple[float, float, float] = 1.0, 1.0, 1.0  # on blue, green and red

    def walk(self, seconds: float) -> None:
        """Move the walkers on. The one who is followed pays no heed to the rest."""
        robot = np.array([self.robot.pose.x, self.robot.pose.y])
        self.walkers[0].advance(seconds, [robot])
        for stranger in self.walkers[1:]:
            stranger.advance(seconds, [self.walkers[0].position, robot])

    def touches(self, radius: float) -> bool:
        """Whether a round robot touches a wall, a person or the drop."""
        here, (starts, ends) = (
            np.array([self.robot.pose.x, self.robot.pose.y]),
            self.walls.swapaxes(0, 1),
        )
        runs = ends - starts
        shares = np.clip(((here - starts) * runs).sum(axis=1) / np.square(runs).sum(axis=1), 0, 1)
        to_wall = np.hypot(*(starts + shares[:, None] * runs - here).T).min()
        to_person = min((math.dist(each.position, here) for each in self.walkers), default=math.inf)
        return bool(min(to_wall, to_person - BODY_M, self.drop_x - here[0]) < radius)

    @property
    def distance(self) -> float:
        """From the robot to the person whom it should follow."""
        return math.dist(self.walkers[0].position, (self.robot.pose.x, self.robot.pose.y))
