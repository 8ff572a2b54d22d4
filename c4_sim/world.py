"""The simulated world: walls, walkers and the robot, and how they move. Lengths are in metres."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.command import Command
from c4_core.pose import Pose

PERSON_RADIUS_M = 0.22
PERSON_HEIGHT_M = 1.75
PERSONAL_SPACE_M = 0.6  # a walker steps no nearer than this to the centre of another or the robot
STRIDE_M = 1.2  # of one walking cycle
MAX_WALKING_SPEED = 1.5  # m/s
WALKER_LAG_S, BASE_LAG_S = 0.25, 0.1  # time constants of first-order lags
MAX_PAN_RATE = 3.0  # rad/s
DROP_M = 0.5  # how much lower the floor is beyond `World.drop_x`
_EPSILON = 1e-9  # guards a division


@dataclass
class Walker:
    """A person who follows a timed path as closely as they can, and stands at its end."""

    poses: list[Array]  # a figure, from `c4_sim.figures`
    path: Array  # (N, 2) waypoints
    times: Array  # when they are due at each, in seconds
    height: float = PERSON_HEIGHT_M
    walked: float = 0.0  # the distance so far
    speed: float = 0.0  # over the last step, in m/s

    def __post_init__(self) -> None:
        self.position = self._setpoint = self._scheduled_position(0.0)
        self._time_s = 0.0

    @classmethod
    def at_speed(
        cls, poses: list[Array], path: Array, speed: float, height: float = PERSON_HEIGHT_M
    ) -> "Walker":
        """Make a walker who covers the path at a constant speed."""
        lengths = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
        return cls(poses, path, lengths / speed, height)

    @property
    def picture(self) -> Array:
        """The pose that the walking cycle has reached."""
        return self.poses[int(self.walked / STRIDE_M * len(self.poses)) % len(self.poses)]

    def advance(self, seconds: float, others: list[Array]) -> None:
        """Walk for a time step, without stepping into the personal space of those at `others`."""
        self._time_s += seconds
        # Lagging behind the schedule rounds off its corners, starts and stops.
        # With two lags in a row, a walker reaches their pace in about a second, as people do.
        gain = 1 - math.exp(-seconds / WALKER_LAG_S)
        scheduled = self._scheduled_position(self._time_s)
        self._setpoint = self._setpoint + (scheduled - self._setpoint) * gain
        step = (self._setpoint - self.position) * gain
        step *= min(1, MAX_WALKING_SPEED * seconds / max(math.hypot(*step), _EPSILON))
        for other in others:
            offset = other - self.position
            distance = math.hypot(*offset)
            if 0 < distance < PERSONAL_SPACE_M + math.hypot(*step):
                # Only the approach is cut short: a walker slides past, but never backs away.
                approach, room = step @ offset / distance, max(distance - PERSONAL_SPACE_M, 0)
                step -= offset / distance * max(approach - room, 0)
        self.position = self.position + step
        self.walked += math.hypot(*step)
        self.speed = math.hypot(*step) / max(seconds, _EPSILON)

    def _scheduled_position(self, time_s: float) -> Array:
        return np.array([np.interp(time_s, self.times, axis) for axis in self.path.T])


@dataclass
class Robot:
    """A differential-drive base with a camera on a pan neck."""

    pose: Pose
    linear: float = 0.0  # m/s
    angular: float = 0.0  # rad/s
    pan: float = 0.0  # rad, to the left
    camera_place: tuple[float, float] = (0.0, 0.0)  # forward and left of the base's origin

    @property
    def world_from_camera(self) -> Pose:
        return self.pose @ Pose(*self.camera_place, self.pan)

    def advance(self, command: Command, seconds: float) -> None:
        """Obey a command for a time step. The speeds lag, and the neck's rate is limited."""
        gain = 1 - math.exp(-seconds / BASE_LAG_S)
        self.linear += gain * (command.linear - self.linear)
        self.angular += gain * (command.angular - self.angular)
        half_rotation = Pose(yaw=self.angular * seconds / 2)
        self.pose = self.pose @ half_rotation @ Pose(self.linear * seconds) @ half_rotation
        max_pan_step = MAX_PAN_RATE * seconds
        self.pan += min(max(command.pan - self.pan, -max_pan_step), max_pan_step)


@dataclass
class World:
    """Everything that is simulated, in the world frame."""

    walls: Array  # (N, 2, 2): the two ends of each
    walkers: list[Walker]  # the first is the target
    robot: Robot
    wall_heights: Array | float = math.inf  # a wall of finite height is the side of a box
    drop_x: float = math.inf  # beyond this, the floor is `DROP_M` lower
    light: tuple[float, float, float] = 1.0, 1.0, 1.0  # gains on blue, green and red

    def walk(self, seconds: float) -> None:
        """Advance the walkers. All avoid the robot, and the strangers avoid the target."""
        robot = self._robot_position
        target, *strangers = self.walkers
        target.advance(seconds, [robot])
        for stranger in strangers:
            stranger.advance(seconds, [target.position, robot])

    def touches(self, radius: float) -> bool:
        """Tell whether a round robot touches a wall, a person or the edge of the drop."""
        robot = self._robot_position
        starts, ends = self.walls.swapaxes(0, 1)
        spans = ends - starts
        fractions = ((robot - starts) * spans).sum(axis=1) / np.square(spans).sum(axis=1)
        nearest_points = starts + np.clip(fractions, 0, 1)[:, None] * spans
        to_wall = np.hypot(*(nearest_points - robot).T).min()
        to_walkers = [math.dist(walker.position, robot) for walker in self.walkers]
        to_person = min(to_walkers, default=math.inf) - PERSON_RADIUS_M
        return bool(min(to_wall, to_person, self.drop_x - robot[0]) < radius)

    @property
    def distance(self) -> float:
        """The distance from the robot to the target."""
        return math.dist(self.walkers[0].position, self._robot_position)

    @property
    def _robot_position(self) -> Array:
        return np.array([self.robot.pose.x, self.robot.pose.y])
