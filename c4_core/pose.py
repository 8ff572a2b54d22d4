"""Poses on the ground: x forward, y left, yaw anticlockwise (REP 103)."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array

Point = tuple[float, float]


def wrapped(angle: float) -> float:
    """The same direction as `angle`, between -pi and pi."""
    return math.remainder(angle, math.tau)


@dataclass(frozen=True)
class Pose:
    """A rigid transform in the plane.

    One that is named `a_from_b` is the pose of frame b in frame a, and takes b's points into a.
    Poses compose with `@`: `a_from_b @ b_from_c` is `a_from_c`.
    """

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def rotate(self, vectors: Array) -> Array:
        """Turn (N, 2) vectors by the yaw."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return vectors @ np.array([[cos, sin], [-sin, cos]])

    def apply(self, points: Array) -> Array:
        """Transform (N, 2) points."""
        return self.rotate(points) + np.array([self.x, self.y])

    def point(self, x: float, y: float) -> Point:
        """Transform one point, at a tenth of the cost of `apply`."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def distance_to(self, other: "Pose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def angle_to(self, other: "Pose") -> float:
        """The size of the turn from this yaw to the other's."""
        return abs(wrapped(other.yaw - self.yaw))

    def inverse(self) -> "Pose":
        return Pose(*Pose(yaw=-self.yaw).point(-self.x, -self.y), wrapped(-self.yaw))

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(*self.point(other.x, other.y), wrapped(self.yaw + other.yaw))
