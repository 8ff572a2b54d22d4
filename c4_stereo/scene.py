"""The stereo stage: finds the ground plane, person hypotheses and obstacles in a frame's depth."""

from dataclasses import dataclass, field
from enum import Enum, auto

from c4_core.arrays import Array
from c4_core.rows import HYPOTHESIS, OBSTACLE, rows
from c4_core.settings import Settings, setting
from c4_stereo.depth import Cloud, cloud_of
from c4_stereo.floor import FloorTracker
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground
from c4_stereo.hypotheses import find_hypotheses
from c4_stereo.obstacles import find_obstacles

ASSUMED_GROUND = Ground.below(0.8)  # for drawing, where no floor has been seen


@dataclass
class SceneSettings(Settings):
    max_range: float = setting(10.0, "The furthest that depth proposes a person.", "m", (2, 20))
    min_person_height: float = setting(
        1.1, "The shortest thing that depth proposes as a person.", "m", (0.5, 1.7)
    )
    missing_floor_is_drop: bool = setting(
        True, "Stop for floor that gives no depth. Turn off only where there is nowhere to fall."
    )


class SearchArea(Enum):
    """Where the detector must look for people."""

    HYPOTHESES = auto()
    WHOLE_FRAME = auto()  # there is no depth, or it has shown no floor


@dataclass(frozen=True)
class Scene:
    """What depth shows in one frame. The defaults describe a camera that has no depth."""

    has_depth: bool = False
    ground: Ground | None = None  # until a floor has been seen, there is none
    search_area: SearchArea = SearchArea.WHOLE_FRAME
    hypotheses: Array = field(default_factory=lambda: rows(HYPOTHESIS))
    obstacles: Array = field(default_factory=lambda: rows(OBSTACLE))  # no rows if depth is blind
    cloud: Cloud | None = None  # it does not travel between separate nodes


class SceneFinder:
    """Makes a `Scene` of each frame, and tracks the floor from one to the next."""

    def __init__(self, settings: SceneSettings) -> None:
        self.settings = settings
        self._floor = FloorTracker()

    def find(self, frame: Frame, enabled: bool = False, time_s: float | None = None) -> Scene:
        """Analyse one frame, taken at `time_s` or else at its stamp.

        While the robot is `enabled`, the floor's height is held, so that the foot of a staircase
        does not become the floor.
        """
        cloud = cloud_of(frame)
        if cloud is None:
            return Scene()
        ground = self._floor.update(
            cloud.points, frame.stamp if time_s is None else time_s, enabled
        )
        if ground is None:
            # Without a floor, neither a drop nor a wrong unit would show, so nothing is free.
            return Scene(has_depth=True, cloud=cloud)

        settings, points = self.settings, ground.from_optical(cloud.points)
        obstacles = find_obstacles(
            cloud, points, ground, frame.camera, settings.missing_floor_is_drop
        )
        if not cloud.points.size:
            return Scene(True, ground, obstacles=obstacles, cloud=cloud)
        hypotheses = find_hypotheses(
            cloud, points, ground, frame, settings.max_range, settings.min_person_height
        )
        return Scene(True, ground, SearchArea.HYPOTHESES, hypotheses, obstacles, cloud)
