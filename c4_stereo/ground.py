"""The ground plane, and the frame that it gives: forward along the view, left, and up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from c4_core.arrays import Array
from c4_stereo import _loops  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False)
class Ground:
    """The ground plane: the points p of the optical frame with `down @ p == height`."""

    down: Array  # unit vector
    height: float  # of the camera, in metres

    @classmethod
    def below(cls, height: float, pitch: float = 0.0) -> "Ground":
        """The ground under a camera with no roll."""
        return cls(np.array([0.0, math.cos(pitch), math.sin(pitch)]), height)

    @property
    def pitch(self) -> float:
        """The angle by which the camera looks down, in radians."""
        return math.asin(self.down[2])

    @cached_property
    def axes(self) -> Array:
        """The ground frame's axes in the optical frame, as rows: forward, left and up."""
        x, y, z = self.down.tolist()
        level = math.hypot(x, y) or math.nan  # a camera that looks straight down has no forward
        return np.array(
            [[-z * x / level, -z * y / level, level], [-y / level, x / level, 0], [-x, -y, -z]]
        )

    def from_optical(self, points: Array) -> Array:
        """Transforms (3, N) optical points into rows of forward, left and height."""
        points = np.ascontiguousarray(points, np.float32)
        result = np.empty_like(points)
        _loops.to_ground_frame(points, self.axes, self.height, result)
        return result

    def to_optical(self, positions: Array, heights: Array | float = 0.0) -> Array:
        """The (N, 3) optical points at `heights` above (N, 2) ground positions."""
        return positions @ self.axes[:2] + np.multiply.outer(self.height - heights, self.down)
