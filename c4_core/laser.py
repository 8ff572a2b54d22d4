"""A laser scan, and the rays that it stands for."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import Pose

USED_RANGE_M = 4.0  # rays are cut to this length
SMALLEST_RANGE_M = 0.01


@dataclass(frozen=True)
class LaserRays:
    """The usable rays of one scan, in the sensor's frame."""

    ends: Array  # (N, 2)
    hit: Array  # (N,) whether an obstacle is at the ray's end
    returned: Array  # (N,) whether any light came back, from there or from further off
    range_min: float


@dataclass(frozen=True)
class Scan:
    """One sweep of a level laser scanner, with the fields of a `LaserScan`."""

    stamp: float  # seconds
    ranges: Array  # metres. As in REP 117, -Inf is too close, +Inf no return and NaN invalid
    angle_min: float
    angle_increment: float
    range_min: float = 0.0
    range_max: float = math.inf
    frame_id: str = ""  # tells several lasers apart
    base_from_sensor: Pose | None = None  # if not given, the `scan_*` settings place the sensor

    def __post_init__(self) -> None:
        if not math.isfinite(self.stamp + self.angle_min + self.angle_increment + self.range_min):
            raise InputError("the scan's stamp, angles and range_min must be finite")

    def rays(self) -> LaserRays:
        """Turn the ranges into rays."""
        range_min = max(self.range_min, SMALLEST_RANGE_M)
        range_max = self.range_max if self.range_max > range_min else math.inf
        ranges = np.asarray(self.ranges, float)
        ranges = np.where(ranges == -np.inf, range_min, ranges)
        angles = self.angle_min + self.angle_increment * np.arange(len(ranges))

        usable = ranges >= range_min  # which leaves out NaN, and the 0 that some drivers send
        ranges, angles = ranges[usable], angles[usable]
        longest = min(USED_RANGE_M, range_max)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        ends = np.minimum(ranges, longest)[:, None] * directions
        return LaserRays(ends, ranges < longest, ranges < range_max, range_min)
