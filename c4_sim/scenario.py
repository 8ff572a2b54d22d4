"""Scenarios: YAML files that, with a seed, give a world. `docs/simulator.md` has the format."""

import math
import zlib
from collections.abc import Mapping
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
from c4_sim.hall import outline
from c4_sim.world import Robot, Walker, World

SHIPPED = Path(str(resources.files("c4_config"))) / "scenarios"
START_S, END_S, SHORTEST_S, LONGEST_S = 3.0, 4.0, 20.0, 600.0
MOST_WALKERS = 60


@dataclass
class Trial:
    """One seed of a scenario."""

    world: World
    seconds: float
    speed: float  # the target's
    camera_height: float
    focal: float
    pan: bool
    plain_walls: bool
    lights: Array  # rows of a time and the gains on blue, green and red
    dropouts: Array  # rows of a start and a length, in seconds


@dataclass
class Scenario:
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
    field_of_view: float = 2 * math.atan(320 / 500)
    jitter: float = 0.25
    lights: Any = ()
    dropouts: Any = ()

    @classmethod
    def load(cls, name: str) -> "Scenario":
        """A shipped scenario's name, or a file."""
        path = SHIPPED / f"{name}.yaml" if name in names() else Path(name)
        if not path.is_file():
            raise InputError(f"{name} is neither a file nor one of {', '.join(names())}")
        content = read_yaml(path)
        try:
            refuse_unknown(content, [each.name for each in fields(cls)][1:])
            scenario = cls(path.stem, **content)
            scenario.trial(0, [[np.full((9, 3, 4), 255, np.uint8)]])
        except (TypeError, ValueError, KeyError, IndexError, OverflowError) as error:
            raise InputError(f"{path} is not a usable scenario: {error}") from None
        return scenario

    def trial(self, seed: int, people: list[list[Array]]) -> Trial:
        """`people` are the poses of each person who may be cast. With none, they are drawn."""
        random = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        if len(self.strangers) >= MOST_WALKERS:
            raise ValueError(f"it has more than {MOST_WALKERS} people")
        flip, speed = np.array([1, random.choice([-1, 1])]), _drawn(self.speed, random)
        camera_height, plain = _drawn(self.camera_height, random), bool(random.random() < 0.5)
        order = random.permutation(len(people))
        walkers: list[Walker] = []
        for index, part in enumerate([self.target, *self.strangers]):
            if not isinstance(part, Mapping) or "path" not in part:
                raise ValueError("the target and each stranger need a `path`")
            refuse_unknown(part, ["path", "speed", "meets", "dressed_alike"])
            poses = people[order[index % len(order)]] if people else random_figure(random)
            if part.get("dressed_alike"):
                poses = dressed_like(poses, walkers[0].poses, random)
            path, times = self._timetable(part, _drawn(part.get("speed", speed), random), random)
            if "meets" in part:
                # Be at our waypoint when the target has gone so many metres past one of theirs.
                own, theirs, past = part["meets"]
                moment = walkers[0].times[2 * theirs] + past / speed
                shift = (walkers[0].path[2 * theirs] * flip - self.target["path"][theirs][:2]) - (
                    path[2 * own] - part["path"][own][:2]
                )
                path, times = path + shift, times + moment - times[2 * own]
            walkers.append(Walker(poses, path * flip, times, random.uniform(1.55, 1.9)))

        boxes = _table(self.boxes, 4, "boxes")
        tall = [outline(*_table([self.room], 4, "room")[0])]
        for line in (_table(each, 2, "walls") for each in self.walls):
            tall.append(np.stack([line[:-1], line[1:]], axis=1))
        low = [
            outline(x - side / 2, y - side / 2, x + side / 2, y + side / 2)
            for x, y, side, _ in boxes
        ]
        heights = np.r_[np.full(sum(map(len, tall)), np.inf), boxes[:, 3].repeat(4)]
        ahead, left = _table([self.camera_place], 2, "camera_place")[0].tolist()
        if not (0.5 <= self.field_of_view <= 2 and math.hypot(ahead, left) <= 1):
            raise ValueError("field_of_view must be 0.5 to 2 rad, and camera_place within 1 m")
        robot = Robot(Pose(), camera_place=(ahead, left))
        focal = round(320 / math.tan(self.field_of_view / 2), 3)
        world = World(
            np.concatenate(tall + low) * flip, walkers, robot, heights, float(self.drop_x)
        )
        seconds = max(walkers[0].times[-1] + END_S, SHORTEST_S)
        if seconds > LONGEST_S:
            raise ValueError(f"it would last over {LONGEST_S:g} s")
        events = (
            _table(self.lights or [(0, 1, 1, 1)], 4, "lights"),
            _table(self.dropouts, 2, "dropouts"),
        )
        return Trial(world, seconds, speed, camera_height, focal, seed % 2 == 1, plain, *events)

    def _timetable(
        self, part: Mapping[str, Any], speed: float, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Each waypoint twice: on arriving and on leaving."""
        stops = _table(
            [[*point, 0][:3] if len(point) == 2 else point for point in part["path"]], 3, "path"
        )
        places = stops[:, :2] + random.uniform(-self.jitter, self.jitter, (len(stops), 2))
        waits = stops[:, 2] + np.r_[START_S, np.zeros(len(stops) - 1)] * ("meets" not in part)
        walks = np.r_[0, np.hypot(*np.diff(places, axis=0).T)] / speed
        return places.repeat(2, axis=0), np.cumsum(np.column_stack([walks, waits]))


def names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def _drawn(span: Any, random: np.random.Generator) -> float:
    """A number, or one drawn from [least, most]."""
    least, most = np.broadcast_to(np.array(span, float), 2)
    if not 0.1 <= least <= most <= 2.4:
        raise ValueError(f"speeds and camera heights must be 0.1 to 2.4, not {span}")
    return float(random.uniform(least, most))


def _table(values: Any, width: int, name: str) -> Array:
    if any(
        np.shape(row) != (width,) or not np.isfinite(np.array(row, float)).all() for row in values
    ):
        raise ValueError(f"each entry of `{name}` must be {width} numbers")
    return np.array(values, float).reshape(-1, width)
