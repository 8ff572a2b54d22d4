"""Obstacles and drops from depth: how far the ground is free in each direction, and why."""

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import OBSTACLE, rows
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.camera import Camera
from c4_stereo.depth import BOTTOM_MARGIN, Cloud
from c4_stereo.ground import Ground
from c4_stereo.height_map import MIN_OBJECT_HEIGHT_M

RAYS, SLOPE_STEP = 128, 0.025  # a ray's slope is its y over x: 58 degrees to either side
RINGS, RANGE_STEP_M = 80, 0.05
MIN_OBSTACLE_AREA_M2 = 0.001  # 5 cm of a chair leg
MAX_SAMPLE_AREA_M2 = MIN_OBSTACLE_AREA_M2 / 2.5  # so an obstacle takes three, however far away
DROP_RINGS, MIN_DROP_AREA_M2 = 6, 0.0024  # a drop has this much area within so many rings
HOLE_RINGS = 60  # floor beyond these often gives no depth, so a hole there is no drop
# The floor counts as in view from this share of the image above its bottom. That is a little under
# the lowest row that can report a hole, so that floor which is seen there clears one.
FLOOR_VIEW_MARGIN = 0.7 * BOTTOM_MARGIN


def find_obstacles(
    cloud: Cloud, points: Array, ground: Ground, camera: Camera, holes_are_drops: bool
) -> Array:
    """One `OBSTACLE` row for each ray along the ground that saw anything; none if depth is blind.

    `points` are the cloud's, in the ground frame. The robot is taken to be as tall as its camera.
    With `holes_are_drops`, floor that gives no depth is a drop.
    """
    if cloud.blind:
        return rows(OBSTACLE)
    sensor_height = ground.height
    obstacle_area, tops, drop_area = np.zeros((3, RAYS, RINGS), np.float32)
    seen_range = np.zeros(RAYS, np.float32)
    grid = obstacle_area, tops, drop_area, seen_range
    steps = SLOPE_STEP, RANGE_STEP_M
    _loops.bin_polar(
        points,
        cloud.points[2],
        cloud.spacing_rad,
        sensor_height,
        MIN_OBJECT_HEIGHT_M,
        *steps,
        MAX_SAMPLE_AREA_M2,
        *grid,
    )
    if holes_are_drops and cloud.holes.size:
        hole_area = MIN_OBSTACLE_AREA_M2
        _loops.mark_holes(
            cloud.holes, ground.axes, sensor_height, *steps, hole_area, drop_area, HOLE_RINGS
        )
    ends = np.empty((RAYS, _loops.RAY_END_COLUMNS), np.float32)
    blind_range = _blind_range_ahead(ground, camera)
    count = _loops.find_ray_ends(
        *grid, *steps, MIN_OBSTACLE_AREA_M2, DROP_RINGS, MIN_DROP_AREA_M2, blind_range, ends
    )
    return rows(
        OBSTACLE,
        count,
        position=ends[:count, :2],
        top=ends[:count, 2],
        eye=sensor_height,
        floor_from=ends[:count, 3],
    )


def _blind_range_ahead(ground: Ground, camera: Camera) -> float:
    """The distance straight ahead at which the floor comes into view."""
    _, focal_y, centre_y = camera.matrix[1].tolist()
    ray_y = ((1 - FLOOR_VIEW_MARGIN) * camera.height - centre_y) / focal_y
    # The optical ray (0, ray_y, 1), in the ground frame.
    forward, _, up = (y * ray_y + z for _, y, z in ground.axes.tolist())
    return max(forward, 0) * ground.height / max(-up, _loops.MIN_SIGHT_DESCENT)
