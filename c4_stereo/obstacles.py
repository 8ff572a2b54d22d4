"""How far the ground is free in each direction, and what ends it."""

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import OBSTACLE, rows
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.camera import Camera
from c4_stereo.depth import MARGIN, Cloud
from c4_stereo.ground import Ground
from c4_stereo.height_map import LOWEST_M

RAYS, SLOPE_STEP = 128, 0.025  # in left over forward: 58 degrees to either side
RINGS, RANGE_STEP_M = 80, 0.05
SOLID_M2 = 0.001  # 5 cm of a chair leg
DROP_RINGS, DROP_M2 = 6, 0.0024
HOLE_RINGS = 60  # far floor is often lost


def find_obstacles(
    cloud: Cloud, points: Array, ground: Ground, camera: Camera, holes: bool
) -> Array:
    """`OBSTACLE` rows from the cloud's `points` in the ground frame. The robot is as tall as its
    camera. With `holes`, floor that gives no depth is a drop. Blind depth gives no rows."""
    if cloud.blind:
        return rows(OBSTACLE)
    solid, tops, sunken = np.zeros((3, RAYS, RINGS), np.float32)
    reach = np.zeros(RAYS, np.float32)
    # Capping a sample's area means that it takes three to make an obstacle, however far away.
    shape = LOWEST_M, SLOPE_STEP, RANGE_STEP_M, SOLID_M2 / 2.5
    _loops.polar_sums(
        points, cloud.points[2], cloud.spacing, ground.height, *shape, solid, tops, sunken, reach
    )
    steps = SLOPE_STEP, RANGE_STEP_M
    if holes and cloud.holes.size:
        _loops.sink_holes(
            cloud.holes, ground.axes, ground.height, *steps, SOLID_M2, sunken, HOLE_RINGS
        )
    ends = np.empty((RAYS, 4), np.float32)
    rules = SOLID_M2, DROP_RINGS, DROP_M2, _floor_ahead(ground, camera)
    ends = ends[: _loops.end_rays(solid, tops, sunken, reach, *steps, *rules, ends)]
    columns = {"position": ends[:, :2], "top": ends[:, 2], "floor_from": ends[:, 3]}
    return rows(OBSTACLE, len(ends), eye=ground.height, **columns)


def _floor_ahead(ground: Ground, camera: Camera) -> float:
    """How far ahead the floor comes into view."""
    # A little under the lowest row that can report a hole, so that floor seen there clears one.
    _, focal, centre = camera.matrix[1].tolist()
    slope = ((1 - 0.7 * MARGIN) * camera.height - centre) / focal
    ahead, _, up = (y * slope + z for _, y, z in ground.axes.tolist())
    return max(ahead, 0) * ground.height / max(-up, 1e-3)
