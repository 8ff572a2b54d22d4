"""The stereo stage: a frame in; the ground, hypotheses and obstacles out."""

from dataclasses import dataclass

from c4_core.arrays import Array
from c4_core.rows import OBSTACLE, rows
from c4_core.settings import Settings, setting
from c4_stereo.depth import cloud_of
from c4_stereo.floor import FloorTracker
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground
from c4_stereo.hypotheses import find_hypotheses
from c4_stereo.obstacles import find_obstacles

ASSUMED_GROUND = Ground.below(0.8)  # for drawing, where no floor has been seen


@dataclass
class SceneSettings(Settings):
    max_range: float = setting(10.0, "Depth beyond this proposes no one.", "m", (2, 20))
    min_person_height: float = setting(1.1, "Shorter things are not people.", "m", (0.5, 1.7))
    missing_floor_is_drop: bool = setting(
        True, "Stop for floor that gives no depth. Turn off only where there is nowhere to fall."
    )


@dataclass
class Scene:
    ground: Ground | None = None
    hypotheses: Array | None = None  # None if depth cannot say where to look
    obstacles: Array | None = None  # None if nothing senses them


class SceneFinder:
    def __init__(self, settings: SceneSettings) -> None:
        self.settings = settings
        self._floor = FloorTracker()

    def find(self, frame: Frame, driving: bool = False) -> Scene:
        cloud = cloud_of(frame)
        if cloud is None:
            return Scene()
        ground = self._floor.update(cloud.points, frame.stamp, driving)
        if ground is None:
            # Without a floor, neither a drop nor a wrong unit would show: nothing is free.
            return Scene(obstacles=rows(OBSTACLE))
        points, holes = ground.from_optical(cloud.points), self.settings.missing_floor_is_drop
        obstacles = find_obstacles(cloud, points, ground, frame.camera, holes)
        if not cloud.points.size:
            return Scene(ground, None, obstacles)
        limits = self.settings.max_range, self.settings.min_person_height
        return Scene(ground, find_hypotheses(cloud, points, ground, frame, *limits), obstacles)
