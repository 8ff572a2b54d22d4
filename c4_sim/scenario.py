"""Scenarios: YAML files that, with a seed, give a world. `docs/simulator.md` has the format."""

import math
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_core.settings import read_yaml, refuse_unknown
from c4_sim.figures import dressed_like, random_figure
from c4_sim.hall import outline, square
from c4_sim.render import DEFAULT_FOCAL_PX, DEFAULT_SIZE
from c4_sim.world import Robot, Walker, World

_SHIPPED = Path(str(resources.files("c4_config"))) / "scenarios"
_START_DELAY_S = 3.0  # before the walkers set off
_END_DELAY_S = 4.0  # after the target's last waypoint
_MIN_DURATION_S, _MAX_DURATION_S = 20.0, 600.0
_MAX_WALKERS = 60
_MIN_DRAWN, _MAX_DRAWN = 0.1, 2.4  # of speeds in m/s, and of camera heights in metres
_MIN_FIELD_OF_VIEW, _MAX_FIELD_OF_VIEW = 0.5, 2  # rad
_MAX_CAMERA_OFFSET_M = 1
_PERSON_HEIGHTS_M = 1.55, 1.9
_PLAIN_WALLS_PROBABILITY = 0.5
_HALF_WIDTH_PX = DEFAULT_SIZE[0] / 2
_CONSTANT_LIGHT = [(0, 1, 1, 1)]


@dataclass
class Trial:
    """One seed of a scenario: the world, the camera, and the events in time."""

    world: World
    seconds: float
    speed: float  # of the walkers who have none of their own, in m/s
    camera_height: float
    focal: float  # pixels
    pan: bool  # whether the robot has a pan neck
    plain_walls: bool
    lights: Array  # rows of a time and the gains on blue, green and red
    dropouts: Array  # rows of a start and a length, in seconds


@dataclass
class Scenario:
    """The keys of a scenario file, as they were written. `trial` checks them."""

    name: str
    target: Any
    strangers: Any = ()
    room: Any = (-5, -9, 20, 9)
    walls: Any = ()
    boxes: Any = ()
    drop_x: float = math.inf
    speed: Any = (0.6, 1.2)
    camera_height: Any = (0.4, 1.3)
    camera_place: Any = (0, 0)
    field_of_view: float = 2 * math.atan(_HALF_WIDTH_PX / DEFAULT_FOCAL_PX)
    jitter: float = 0.25
    lights: Any = ()
    dropouts: Any = ()

    @classmethod
    def load(cls, name: str) -> "Scenario":
        """Read and check a shipped scenario by its name, or a file by its path."""
        path = _SHIPPED / f"{name}.yaml" if name in names() else Path(name)
        if not path.is_file():
            raise InputError(f"{name} is neither a file nor one of {', '.join(names())}")
        content = read_yaml(path)
        try:
            refuse_unknown(content, [field.name for field in fields(cls) if field.name != "name"])
            # A key whose entries are all commented out reads as None.
            given = {key: value for key, value in content.items() if value is not None}
            if "target" not in given:
                raise ValueError("it has no `target`")
            scenario = cls(path.stem, **given)
            blank_figure = [np.full((9, 3, 4), 255, np.uint8)]  # quicker than drawing people
            scenario.trial(0, [blank_figure])
        except (TypeError, ValueError, KeyError, IndexError, OverflowError) as error:
            raise InputError(f"{path} is not a usable scenario: {error}") from None
        return scenario

    def trial(self, seed: int, people: list[list[Array]]) -> Trial:
        """Build the trial of one seed, with figures from `people` or, if it is empty, drawn."""
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        mirror = np.array([1, rng.choice([-1, 1])])  # half the seeds swap left and right
        speed = _draw(self.speed, rng)
        camera_height = _draw(self.camera_height, rng)
        plain_walls = bool(rng.random() < _PLAIN_WALLS_PROBABILITY)
        walkers = self._walkers(people, speed, mirror, rng)
        walls, wall_heights = self._walls()
        robot, focal = self._robot_and_focal()
        seconds = max(walkers[0].times[-1] + _END_DELAY_S, _MIN_DURATION_S)
        if seconds > _MAX_DURATION_S:
            raise ValueError(f"it would last over {_MAX_DURATION_S:g} s")
        return Trial(
            World(walls * mirror, walkers, robot, wall_heights, _number(self.drop_x, "drop_x")),
            seconds,
            speed,
            camera_height,
            focal,
            pan=seed % 2 == 1,
            plain_walls=plain_walls,
            lights=_table(self.lights or _CONSTANT_LIGHT, 4, "lights"),
            dropouts=_table(self.dropouts, 2, "dropouts"),
        )

    def _walkers(
        self, people: list[list[Array]], speed: float, mirror: Array, rng: np.random.Generator
    ) -> list[Walker]:
        """Build the target, then the strangers."""
        if len(self.strangers) >= _MAX_WALKERS:
            raise ValueError(f"it has more than {_MAX_WALKERS} people")
        order = rng.permutation(len(people))
        walkers: list[Walker] = []
        schedules: list[_Schedule] = []
        for index, entry in enumerate([self.target, *self.strangers]):
            _check_walker(entry, is_target=index == 0)
            poses = people[order[index % len(order)]] if people else random_figure(rng)
            if entry.get("dressed_alike"):
                poses = dressed_like(poses, walkers[0].poses, rng)
            schedule = self._schedule(entry, _draw(entry.get("speed", speed), rng), rng)
            if "meets" in entry:
                schedule.meet(schedules[0], entry["meets"], speed)
            schedules.append(schedule)
            path = schedule.positions.repeat(2, axis=0) * mirror  # on arriving and on leaving
            height = rng.uniform(*_PERSON_HEIGHTS_M)
            walkers.append(Walker(poses, path, schedule.times.ravel(), height))
        return walkers

    def _schedule(
        self, entry: Mapping[str, Any], speed: float, rng: np.random.Generator
    ) -> "_Schedule":
        """Jitter a walker's waypoints, and time them."""
        rows = [[*point, 0] if len(point) == 2 else point for point in entry["path"]]
        table = _table(rows, 3, "path")
        waypoints, waits_s = table[:, :2], table[:, 2]
        if "meets" not in entry:
            waits_s[0] += _START_DELAY_S
        jitter = _number(self.jitter, "jitter")
        positions = waypoints + rng.uniform(-jitter, jitter, waypoints.shape)
        walks_s = np.r_[0, np.hypot(*np.diff(positions, axis=0).T)] / speed
        times = np.cumsum(np.column_stack([walks_s, waits_s])).reshape(-1, 2)
        return _Schedule(waypoints, positions, times)

    def _walls(self) -> tuple[Array, Array]:
        """Return the room's walls and the boxes' sides, and the height of each."""
        walls = [outline(*_table([self.room], 4, "room")[0])]
        for line in self.walls:
            points = _table(line, 2, "walls")
            walls.append(np.stack([points[:-1], points[1:]], axis=1))
        heights = [math.inf] * sum(map(len, walls))
        for x, y, side, height in _table(self.boxes, 4, "boxes"):
            walls.append(square(x, y, side))
            heights += [height] * 4
        return np.concatenate(walls), np.array(heights)

    def _robot_and_focal(self) -> tuple[Robot, float]:
        """Return the robot at the origin, and its camera's focal length in pixels."""
        forward, left = _table([self.camera_place], 2, "camera_place")[0].tolist()
        field_of_view = _number(self.field_of_view, "field_of_view")
        is_near = math.hypot(forward, left) <= _MAX_CAMERA_OFFSET_M
        if not (is_near and _MIN_FIELD_OF_VIEW <= field_of_view <= _MAX_FIELD_OF_VIEW):
            raise ValueError(
                f"field_of_view must be {_MIN_FIELD_OF_VIEW} to {_MAX_FIELD_OF_VIEW} rad, "
                f"and camera_place within {_MAX_CAMERA_OFFSET_M} m"
            )
        focal = round(_HALF_WIDTH_PX / math.tan(field_of_view / 2), 3)
        return Robot(Pose(), camera_place=(forward, left)), focal


@dataclass
class _Schedule:
    """Where and when a walker goes, with one row for each waypoint."""

    waypoints: Array  # as the file gives them
    positions: Array  # with the seed's jitter
    times: Array  # of arriving and of leaving, in seconds

    def meet(self, target: "_Schedule", meets: Any, speed: float) -> None:
        """Shift a stranger in space and time, as their `meets` asks.

        They reach their waypoint when the target, at `speed`, is so many metres past the target's.
        The two waypoints get the same jitter, so that they lie as they do in the file.
        """
        own_number, target_number, past_m = _table([meets], 3, "meets")[0]
        for number, schedule in (own_number, self), (target_number, target):
            if number not in range(-len(schedule.times), len(schedule.times)):
                raise ValueError(f"`meets` names waypoint {number:g}, which its path does not have")
        own, theirs = int(own_number), int(target_number)
        target_jitter = target.positions[theirs] - target.waypoints[theirs]
        own_jitter = self.positions[own] - self.waypoints[own]
        self.positions = self.positions + (target_jitter - own_jitter)
        meeting_s = target.times[theirs, 0] + past_m / speed
        self.times = self.times + meeting_s - self.times[own, 0]


def names() -> list[str]:
    """List the shipped scenarios."""
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def _check_walker(entry: Any, is_target: bool) -> None:
    """Check the keys of the target's or a stranger's entry."""
    if not isinstance(entry, Mapping) or not entry.get("path"):
        raise ValueError("the target and each stranger need a `path`")
    refuse_unknown(entry, ["path", "speed", "meets", "dressed_alike"])
    if isinstance(entry.get("dressed_alike"), str):
        raise ValueError("`dressed_alike` must be true or false, without quotes")
    if is_target and ("meets" in entry or entry.get("dressed_alike")):
        raise ValueError("only a stranger can have `meets` or `dressed_alike`")


def _draw(span: Any, rng: np.random.Generator) -> float:
    """Draw a speed or a camera height from [least, most]. A single number stands for both."""
    least, most = np.broadcast_to(np.array(span, float), 2)
    if not _MIN_DRAWN <= least <= most <= _MAX_DRAWN:
        limits = f"{_MIN_DRAWN} to {_MAX_DRAWN}"
        raise ValueError(f"speeds and camera heights must be {limits}, not {span}")
    return float(rng.uniform(least, most))


def _number(value: Any, key: str) -> float:
    """Read a key's value as a number. YAML gives text for a quoted one, and for `5e-2`."""
    with suppress(TypeError, ValueError):
        if not math.isnan(float(value)):
            return float(value)
    raise ValueError(f"`{key}` must be a number, not {value!r}")


def _table(rows: Any, width: int, key: str) -> Array:
    """Read a key's value as rows of `width` finite numbers."""
    for row in rows:
        if np.shape(row) != (width,) or not np.isfinite(np.array(row, float)).all():
            raise ValueError(f"each entry of `{key}` must be {width} numbers")
    return np.array(rows, float).reshape(-1, width)
