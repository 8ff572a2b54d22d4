"""The stereo stage: a frame in; the ground, hypotheses and obstacles out."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.settings import Settings, setting
from c4_stereo.depth import cloud_of
from c4_stereo.floor import FloorTracker
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground
from c4_stereo.hypotheses import find_hypotheses
from c4_stereo.obstacles import find_obstacles

ASSUMED_GROUND = Ground.below(0.8)  # a camera that has never seen the floor is about level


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
        reference = ground or ASSUMED_GROUND
        points = reference.from_optical(cloud.points)
        if ground is None:
            np.maximum(points[2], 0, out=points[2])  # a guessed floor cannot tell a drop
        holes = bool(ground) and self.settings.missing_floor_is_drop
        obstacles = find_obstacles(cloud, points, reference, frame.camera, holes)
        if ground is None or not cloud.points.size:
            return Scene(ground, None, obstacles)
        limits = self.settings.max_range, self.settings.min_person_height
        return Scene(ground, find_hypotheses(cloud, points, ground, frame, *limits), obstacles)
