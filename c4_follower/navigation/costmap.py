"""The local costmap: a grid of obstacles and free space that moves with the robot."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.laser import LaserRays
from c4_core.pose import Point, Pose
from c4_follower import _loops  # type: ignore[attr-defined]

CELL_M, CELLS = 0.05, 220
RECENTRE_CELLS = 20  # the grid moves when the robot is this far from its middle
START_TIME_S, LATEST_TIME_S = 1.0, 1000.0  # its own clock restarts, to stay exact in float32
FREE_LIFETIME_S = 6.0

# A mark this near a track is the person, who will move on unseen. Other marks stay until cleared.
PERSON_MARK_RADIUS_M, TRANSIENT_LIFETIME_S = 0.55, 0.5
BEYOND_TRANSIENT_S = 2 * TRANSIENT_LIFETIME_S  # a mark that lasts this long is a lasting one
PERSON_RADIUS_M = 0.22
# The robot is a circle. Its inscribed and inflated radii are its own radius plus these.
INSCRIBED_MARGIN_M, INFLATION_M = 0.05, 0.17

# Black things, and things at close range, give a laser no return. So a ray with no return clears a
# mark only if it has not been seen for some time. That time is longer if the mark is near the
# laser or was seen steadily, and a mark that is both is never cleared so.
NO_RETURN_HOLDS_S = np.array([5.0, 30.0, np.inf], np.float32)
NEAR_LASER_M, STEADY_S = 1.5, 1.0
SCAN_MARK_HEIGHT_M = 1.0  # a laser does not measure height, so its marks count as tall

# The camera's view to each side, as the tangent of its bearing. Only a share of it is relied on,
# which leaves room to steer.
NARROWEST_VIEW, RELIED_VIEW_SHARE = 0.25, 0.75

# Each sensor has its own layer, since a laser passes over low things and must not clear them.
DEPTH_LAYER, SCAN_LAYER = 0, 1
_TIME_PLANES = _loops.FREE_UNTIL, _loops.MARKED_UNTIL, _loops.FIRST_SEEN, _loops.LAST_SEEN


class FreeDistances(NamedTuple):
    """For each heading, the metres that the robot could drive straight on."""

    inscribed: Array  # before it would touch an obstacle
    inflated: Array  # before it would come close to one
    known: Array  # before it would enter space that is not known to be free


class LocalCostmap:
    """Marks and free space for depth and for the laser, in one layer each.

    Poses and points are in the fixed frame. `_costmap_loops.pxi` describes a layer's planes.

    A free cell in the depth layer means that there is floor. In the scan layer it means only that
    there is no obstacle, so the robot relies on that only if it has no depth camera at all.
    """

    def __init__(self) -> None:
        self._layers = np.zeros((2, _loops.PLANES, CELLS, CELLS), np.float32)
        self._corner = -CELLS // 2, -CELLS // 2  # in cells of the fixed frame
        self._now = START_TIME_S
        self._has_depth = self._has_scan = False
        self._base_from_camera = Pose()
        self._half_view = NARROWEST_VIEW

    def advance(self, robot: Pose, seconds: float) -> None:
        """Let time pass, and keep the grid around the robot."""
        self._now += seconds
        x, y = self._to_cells(robot.x, robot.y)
        i, j = round(x) - CELLS // 2, round(y) - CELLS // 2
        if max(abs(i), abs(j)) < RECENTRE_CELLS and self._now <= LATEST_TIME_S:
            return
        for layer in self._used_layers:
            layer[:] = _shifted(layer, i, j)
            for plane in _TIME_PLANES:
                layer[plane] -= self._now - START_TIME_S
        self._corner, self._now = (self._corner[0] + i, self._corner[1] + j), START_TIME_S

    def add_depth(
        self, fixed_from_camera: Pose, base_from_camera: Pose, rays: Array, people: list[Point]
    ) -> None:
        """Mark the floor and clear obstacles along `OBSTACLE` rows, and mark their ends."""
        self._has_depth, self._base_from_camera = True, base_from_camera
        if len(rays):
            (right_x, right_y), (left_x, left_y) = rays["position"][[0, -1]].tolist()
            half_view = min(-right_y / max(right_x, 1e-3), left_y / max(left_x, 1e-3))
            self._half_view = max(self._half_view, half_view)
        layer = self._layers[DEPTH_LAYER]
        origin, ends = self._rays_in_cells(fixed_from_camera, rays["position"])
        blind_ranges = np.maximum(rays["floor_from"], 1e-3, dtype=float) / CELL_M
        free_until = self._now + FREE_LIFETIME_S
        _loops.raytrace_depth(
            *origin, ends, rays["top"], rays["eye"], blind_ranges, free_until, layer
        )
        self._mark(layer, ends, rays["top"], people)

    def add_scan(self, fixed_from_sensor: Pose, rays: LaserRays, people: list[Point]) -> None:
        """Clear obstacles along a scan's rays, and mark its hits."""
        self._has_scan = True
        layer = self._layers[SCAN_LAYER]
        origin, ends = self._rays_in_cells(fixed_from_sensor, rays.ends)
        _loops.raytrace_scan(
            *origin,
            ends,
            rays.returned.view(np.uint8),
            rays.range_min / CELL_M,
            NEAR_LASER_M / CELL_M,
            STEADY_S,
            np.float32(self._now) - NO_RETURN_HOLDS_S,
            self._now + FREE_LIFETIME_S,
            layer,
        )
        hits = ends[rays.hit]
        self._mark(layer, hits, np.full(len(hits), SCAN_MARK_HEIGHT_M, np.float32), people)

    def mark_free(self, centre: Point, radius: float) -> None:
        """Mark a disc as free, since the robot or the target is on it. Obstacles stay marked."""
        i, j = self._to_cells(*centre)
        if 0 <= i < CELLS and 0 <= j < CELLS:
            until = (self._now + FREE_LIFETIME_S,)
            cv2.circle(
                self._free_until, (int(j), int(i)), round(radius / CELL_M), until, cv2.FILLED
            )

    def free_distances(
        self,
        robot: Pose,
        headings: Array,
        radius: float,
        lookahead_m: float,
        people: list[Point],
        include_transient: bool,
    ) -> FreeDistances:
        """Measure how far a round robot can drive on each of `headings`, from its own heading.

        `people` are further obstacles. Transient marks are those that tracked people have left.
        """
        x, y = self._to_cells(robot.x, robot.y)
        directions = np.empty((len(headings), 2))
        distances = np.full((3, len(headings)), lookahead_m / CELL_M)
        inscribed, inflated, known = distances
        inscribed_radius = (radius + INSCRIBED_MARGIN_M) / CELL_M
        _loops.unit_vectors(headings + robot.yaw, directions)
        _loops.distances_to_obstacles(
            x,
            y,
            directions,
            inscribed_radius,
            (radius + INFLATION_M) / CELL_M,
            lookahead_m / CELL_M,
            self._used_layers,
            self._now if include_transient else self._now + BEYOND_TRANSIENT_S,
            self._points_in_cells(people),
            PERSON_RADIUS_M / CELL_M,
            inscribed,
            inflated,
        )
        _loops.distances_to_unknown(
            x,
            y,
            directions,
            inscribed_radius,
            self._free_until,
            self._now,
            self._base_from_camera.x / CELL_M,
            self._base_from_camera.y / CELL_M,
            RELIED_VIEW_SHARE * self._half_view if self._has_depth else math.inf,
            known,
        )
        distances *= CELL_M
        return FreeDistances(inscribed, inflated, known)

    @property
    def _free_until(self) -> Array:
        """The plane that says where the robot may drive."""
        return self._layers[DEPTH_LAYER if self._has_depth else SCAN_LAYER, _loops.FREE_UNTIL]

    @property
    def _used_layers(self) -> Array:
        return self._layers if self._has_scan or not self._has_depth else self._layers[:SCAN_LAYER]

    def _mark(self, layer: Array, ends: Array, heights: Array, people: list[Point]) -> None:
        _loops.mark_obstacles(
            ends,
            heights,
            self._points_in_cells(people),
            PERSON_MARK_RADIUS_M / CELL_M,
            self._now,
            self._now + TRANSIENT_LIFETIME_S,
            layer,
        )

    def _to_cells(self, x: float, y: float) -> Point:
        return x / CELL_M - self._corner[0], y / CELL_M - self._corner[1]

    def _points_in_cells(self, points: list[Point]) -> Array:
        return np.array([self._to_cells(*point) for point in points]).reshape(-1, 2)

    def _rays_in_cells(self, fixed_from_sensor: Pose, ends: Array) -> tuple[Point, Array]:
        """The sensor's position, and the ends of its rays, in cells."""
        origin = self._to_cells(fixed_from_sensor.x, fixed_from_sensor.y)
        return origin, Pose(*origin, fixed_from_sensor.yaw).apply(ends * np.float32(1 / CELL_M))


def _shifted(planes: Array, i: int, j: int) -> Array:
    """Move the planes so that what was at (i, j) comes to (0, 0). New cells are zero."""
    result, height, width = np.zeros_like(planes), CELLS - abs(i), CELLS - abs(j)
    if height > 0 and width > 0:
        kept = planes[:, max(i, 0) :, max(j, 0) :][:, :height, :width]
        result[:, max(-i, 0) :, max(-j, 0) :][:, :height, :width] = kept
    return result
