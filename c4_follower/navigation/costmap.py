"""A map of what is free and what is not, kept around the robot in its fixed frame."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Place, Pose
from c4_follower import _loops  # type: ignore[attr-defined]

CELL_M, CELLS = 0.05, 220
SHIFT_CELLS = 20  # the map moves when the robot is this far from its middle
FREE_S = 6.0
# What is this near a track is the person, who moves on unseen. All else stays until seen gone.
PERSON_M, PERSON_S = 0.55, 0.5
TIGHT_M, ROOMY_M = 0.05, 0.17  # beyond the robot's radius
BODY_M = 0.22
NARROWEST_VIEW, SURE_VIEW = 0.25, 0.75  # the latter is a share, which leaves room to steer
DEPTH, SCAN = 0, 1  # layers: a laser passes over low things, so it must not clear the camera's


class Runs(NamedTuple):
    """For each heading, the metres that the robot could drive."""

    tight: Array  # before it would touch something
    roomy: Array  # before it would come close
    known: Array  # before it would enter space that was not seen to be free


class LocalCostmap:
    def __init__(self) -> None:
        self._free_until = np.zeros((CELLS, CELLS), np.float32)
        self._layers = np.zeros((2, CELLS, CELLS, 3), np.float32)
        self._corner = -CELLS // 2, -CELLS // 2  # in cells of the fixed frame
        self._now, self._layers_used = 1.0, 1
        self.lens = Pose()  # the depth camera's place in the base frame
        self._spread = 0.0  # its view to each side, in left over forward; 0 if there is none

    def advance(self, robot: Pose, seconds: float) -> None:
        self._now += seconds
        x, y = self._cell(robot.x, robot.y)
        i, j = round(x) - CELLS // 2, round(y) - CELLS // 2
        if max(abs(i), abs(j)) >= SHIFT_CELLS or self._now > 1000:
            # Times are rebased too, to stay exact in float32.
            self._free_until = _shifted(self._free_until, i, j)
            self._free_until -= self._now - 1
            for layer in self._layers[: self._layers_used]:
                layer[:] = _shifted(layer, i, j)
                layer[..., 0] -= self._now - 1
                layer[..., 2] -= self._now - 1
            self._corner, self._now = (self._corner[0] + i, self._corner[1] + j), 1.0

    def add_rays(self, layer: int, sensor: Pose, rays: Array, people: list[Place]) -> None:
        """Take in `OBSTACLE` rows from a sensor at that pose. `people` are places."""
        self._layers_used = max(self._layers_used, layer + 1)
        if layer == DEPTH and len(rays):
            (ahead, right), (forward, left) = rays["position"][[0, -1]].tolist()
            sides = -right / max(ahead, 1e-3), left / max(forward, 1e-3)
            self._spread = max(self._spread, min(sides), NARROWEST_VIEW)
        origin = self._cell(sensor.x, sensor.y)
        _loops.trace(
            *origin,
            Pose(*origin, sensor.yaw).apply(rays["position"] * np.float32(1 / CELL_M)),
            rays["top"],
            rays["eye"],
            np.maximum(rays["floor_from"], 1e-3, dtype=float) / CELL_M,
            self._cells(people),
            PERSON_M / CELL_M,
            self._now,
            self._now + FREE_S,
            self._now + PERSON_S,
            self._free_until,
            self._layers[layer],
        )

    def vouch(self, x: float, y: float, radius: float) -> None:
        """Count a disc as free, since the robot or the target is there. Obstacles still stand."""
        i, j = self._cell(x, y)
        if 0 <= i < CELLS and 0 <= j < CELLS:
            until = (self._now + FREE_S,)
            cv2.circle(self._free_until, (int(j), int(i)), round(radius / CELL_M), until, -1)

    def runs(
        self,
        robot: Pose,
        headings: Array,
        radius: float,
        reach: float,
        people: list[Place],
        walkers: bool,
    ) -> Runs:
        """`headings` are from the robot's own, and `people` are more places to avoid.

        Without `walkers`, what the map holds only because someone was there is left out.
        """
        out = np.empty((3, len(headings)))
        _loops.runs(
            *self._cell(robot.x, robot.y),
            headings + robot.yaw,
            (radius + TIGHT_M) / CELL_M,
            (radius + ROOMY_M) / CELL_M,
            BODY_M / CELL_M,
            reach / CELL_M,
            self._now,
            self._now + (0 if walkers else 2 * PERSON_S),
            self._free_until,
            self._layers[: self._layers_used],
            self._cells(people),
            self.lens.x / CELL_M,
            self.lens.y / CELL_M,
            SURE_VIEW * self._spread or math.inf,
            np.empty((len(headings), 2)),
            *out,
        )
        return Runs(*(out * CELL_M))

    def _cell(self, x: float, y: float) -> tuple[float, float]:
        return x / CELL_M - self._corner[0], y / CELL_M - self._corner[1]

    def _cells(self, places: list[Place]) -> Array:
        return np.array([self._cell(*place) for place in places]).reshape(-1, 2)


def _shifted(grid: Array, i: int, j: int) -> Array:
    """What was at (i, j) comes to (0, 0), and zeros come in."""
    result, height, width = np.zeros_like(grid), CELLS - abs(i), CELLS - abs(j)
    if height > 0 and width > 0:
        kept = grid[max(i, 0) :, max(j, 0) :][:height, :width]
        result[max(-i, 0) :, max(-j, 0) :][:height, :width] = kept
    return result
