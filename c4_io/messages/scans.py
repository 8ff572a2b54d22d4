"""Reading `LaserScan`."""

import math
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.rows import OBSTACLE, rows
from c4_io.messages.frames import frame_of

REACH_M = 4.0
STALE_S = 0.5


class ScanLog:
    """The latest scan. It is timed by the camera's frames, so the two clocks need not agree."""

    def __init__(self) -> None:
        self._message: Any = None
        self._first_used: float | None = None
        self.frame_id = ""

    def add(self, message: Any) -> None:
        if not math.isfinite(message.angle_min + message.angle_increment + message.range_min):
            self._message, self._first_used = message, math.inf
            raise InputError("the scan's angles and range_min must be finite")
        self._message, self._first_used, self.frame_id = message, None, frame_of(message)

    def at(self, stamp: float, upside_down: bool = False) -> Array | None:
        """`OBSTACLE` rows; none if scans have stopped; None if there has never been one."""
        if self._message is None:
            return None
        self._first_used = stamp if self._first_used is None else self._first_used
        if abs(stamp - self._first_used) > STALE_S:
            return rows(OBSTACLE)
        return _rays(self._message, -1 if upside_down else 1)


def _rays(message: Any, sense: int) -> Array:
    ranges, nearest = np.asarray(message.ranges, float), max(message.range_min, 0.01)
    angles = sense * (message.angle_min + message.angle_increment * np.arange(len(ranges)))
    # REP 117: -Inf is too close and +Inf is no return. NaN, and a 0, say nothing.
    ranges = np.where(ranges == -np.inf, nearest, ranges)
    usable = ranges >= nearest
    ranges, angles, reach = ranges[usable], angles[usable], min(REACH_M, message.range_max)
    ends = np.minimum(ranges, reach)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    top = np.where(ranges < reach, 1.0, np.nan)
    return rows(OBSTACLE, len(ends), position=ends, top=top, eye=0.2)
